"""Repeat erasures in the copies of a SQLite database that upgrades keep in the data folder.

A copy has the tables of an earlier release, which today's models do not fit, so this is SQL.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection

from conversations.log import signals
from conversations.workers.jobs import RetryLater

_FIND = """
CREATE TEMP TABLE turns AS
    SELECT old.id FROM live.conversations_turn new
    JOIN main.conversations_turn old USING (account_id, request_id)
    WHERE new.status = 'erased' AND old.status != 'erased';
CREATE TEMP TABLE enclosures AS
    SELECT place.id, turn_id, attachment_id FROM main.conversations_enclosure place
    JOIN main.conversations_turn old ON old.id = turn_id
    JOIN live.conversations_turn new USING (account_id, request_id)
    JOIN main.conversations_attachment file ON file.id = attachment_id
    WHERE old.id IN turns OR file_key NOT IN (SELECT file_key FROM live.conversations_attachment);
CREATE TEMP TABLE titles AS
    SELECT old.id, new.state = 'deleted' AS deleted FROM main.conversations_conversation old
    JOIN live.conversations_conversation new USING (account_id, public_id)
    WHERE new.state = 'deleted' AND old.state != 'deleted' OR old.title NOT IN ('', new.title) AND EXISTS (
        SELECT 1 FROM live.conversations_conversation member
        JOIN live.conversations_turn turn ON turn.conversation_id = member.id AND turn.status = 'erased'
        WHERE member.account_id = new.account_id AND member.family = new.family
    );
CREATE TEMP TABLE changed AS SELECT id FROM turns UNION SELECT turn_id FROM enclosures;
"""

_ERASE = """
DELETE FROM conversations_enclosure WHERE id IN (SELECT id FROM enclosures);
DELETE FROM conversations_attachment WHERE id IN (
    SELECT attachment_id FROM enclosures EXCEPT SELECT attachment_id FROM conversations_enclosure
);
DELETE FROM conversations_reply WHERE turn_id IN turns;
UPDATE conversations_turn SET status = 'erased', text = '', pinned = 0, reply_id = NULL WHERE id IN turns;
UPDATE conversations_conversation SET title = '', title_seq = NULL WHERE id IN (SELECT id FROM titles);
UPDATE conversations_conversation SET state = 'deleted' WHERE id IN (SELECT id FROM titles WHERE deleted);
"""

_ERASE_STEPS = """
DELETE FROM conversations_step WHERE turn_id IN turns;
UPDATE conversations_turn SET pause = '', step_count = 0 WHERE id IN turns;
"""

_FIND_PAGES = """
CREATE TEMP TABLE pages AS
    SELECT file.id FROM main.conversations_attachment file JOIN main.conversations_step ON page_id = file.id
    WHERE file_key NOT IN (SELECT file_key FROM live.conversations_attachment);
"""

_ERASE_PAGES = """
UPDATE conversations_step SET page_id = NULL WHERE page_id IN pages;
DELETE FROM conversations_documentsummary WHERE document_id IN pages;
DELETE FROM conversations_document WHERE attachment_id IN pages;
DELETE FROM conversations_attachment WHERE id IN pages;
"""

_FIND_PROJECTS = """
CREATE TEMP TABLE projects AS
    SELECT old.id, new.name, new.instructions, new.deleted FROM main.conversations_project old
    JOIN live.conversations_project new USING (account_id, public_id)
    WHERE new.deleted != old.deleted OR new.instructions != old.instructions;
"""

_ERASE_PROJECTS = """
DELETE FROM conversations_projectfile WHERE turn_id IN changed;
UPDATE conversations_project SET (name, instructions, deleted) = (
    SELECT name, instructions, deleted FROM projects WHERE projects.id = conversations_project.id
) WHERE id IN (SELECT id FROM projects);
UPDATE conversations_conversation SET project_id = NULL, apart_by_project = 0
    WHERE state = 'open' AND project_id IN (SELECT id FROM projects WHERE deleted);
"""


def repeat_erasures() -> None:
    """Erase from each copy what has been erased since it was made. The copy can still be restored."""
    errors = []
    for path in sorted(Path(settings.PIPPA_DATA_DIR).glob("before-migration-*.sqlite3")):
        try:
            _repeat_in(path)
        except sqlite3.Error as error:
            errors.append(f"Erased words may remain in {path.name}: {error}. Move or delete that file.")
    if errors:
        raise RetryLater(" ".join(errors))


def _repeat_in(path: Path) -> None:
    scripts: list[str] = []
    with closing(sqlite3.connect(path, isolation_level=None)) as copy:
        copy.execute("PRAGMA secure_delete=ON")
        copy.execute("ATTACH ? AS live", [str(connection.settings_dict["NAME"])])
        copy.executescript(_FIND)
        tables = {name for (name,) in copy.execute("SELECT name FROM main.sqlite_master")}
        scripts += [_ERASE_STEPS] if "conversations_step" in tables else []
        if any(
            column[1] == "page_id" for column in copy.execute("PRAGMA main.table_info(conversations_step)")
        ):
            copy.executescript(_FIND_PAGES)
            scripts.append(_ERASE_PAGES)
        if "conversations_project" in tables:
            copy.execute(_FIND_PROJECTS)
            scripts.append(_ERASE_PROJECTS)
        signals.erasing_in_copy.send(None, copy=copy, tables=tables, scripts=scripts)
        copy.execute("DETACH live")
        copy.executescript("\n".join(["BEGIN;", *scripts, _ERASE, "COMMIT;"]))
        if copy.total_changes:
            signals.vacuuming.send(None, cursor=copy.cursor())
            copy.execute("VACUUM")
