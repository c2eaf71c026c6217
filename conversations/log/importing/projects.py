"""Import a project and its files. Nothing stored is overwritten, and nothing erased comes back."""

from collections.abc import Mapping
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field

from conversations import limits
from conversations.log import privacy, projects
from conversations.log.importing import attachments
from conversations.log.importing.records import AttachmentRecord, ModelName, Moment, Record, Text
from conversations.log.importing.types import Contents, Outcome
from conversations.log.writing import writing
from conversations.models import Conversation, Project
from pippa.accounts.models import Account, Surface
from pippa.base.text import one_line
from pippa.errors import Gone


class ProjectRecord(Record):
    id: UUID
    name: Annotated[Text, AfterValidator(lambda name: one_line(name, limits.PROJECT_NAME_CHARACTERS) or "…")]
    instructions: Text = Field("", max_length=limits.PROJECT_INSTRUCTIONS_CHARACTERS)
    replaces_persona: bool = False
    model: ModelName = ""
    private: bool = False
    kept_apart: bool = False
    created_at: Moment | None = None
    attachments: list[AttachmentRecord] = Field(default_factory=list)
    conversation_ids: list[UUID] = Field(default_factory=list)
    """Those that are here already, in no project, move in when it is new. Others name it themselves."""


def import_project(account: Account, record: ProjectRecord, files: Mapping[UUID, Contents]) -> Outcome:
    outcome = Outcome()
    fields = record.model_dump(exclude={"id", "attachments", "conversation_ids"})
    try:
        with writing(account.pk):
            project, outcome.created = projects.create_project(account, record.id, **fields)
            if outcome.created:
                loose = Conversation.objects.visible().filter(account=account, project=None)
                here = set(loose.values_list("public_id", flat=True)).intersection(record.conversation_ids)
                projects.move_conversations(account, list(here), record.id)
        for attachment in _new_files(project, record, outcome):
            attachments.store_missing(account, [attachment], files, outcome)
            if attachment.id not in outcome.files_left_out:
                _add_file(account, record, attachment.id)
    except Gone:
        outcome.deleted = True
    return outcome


def _add_file(account: Account, record: ProjectRecord, attachment_id: UUID) -> None:
    """Add a file, and keep it as private and as far apart as the record has it, whatever was set here."""
    with writing(account.pk) as write:
        project = projects.add_files(account, record.id, [attachment_id], surface=Surface.IMPORT)
        if record.private and not project.private:
            privacy.mark(write, project.file_log)
        if record.kept_apart and not project.kept_apart:
            projects.update_project(account, record.id, kept_apart=True)


def _new_files(project: Project, record: ProjectRecord, outcome: Outcome) -> list[AttachmentRecord]:
    held = set(project.files.values_list("attachment__public_id", flat=True))
    removed = {
        UUID(each) for ids in project.file_log.turns.values_list("forgotten_files", flat=True) for each in ids
    }
    new = [each for each in record.attachments if each.id not in held and each.id not in removed]
    room = limits.PROJECT_FILES - len(held)
    outcome.files_left_out |= {each.id: (each.name, "project_full") for each in new[room:]}
    return new[:room]
