"""Export one conversation as a Markdown document for people to read. Only the zip can be imported."""

import re
from collections.abc import Iterator
from itertools import chain
from urllib.parse import quote

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from conversations import reading
from conversations.archive import message_markdown
from conversations.archive.export import every_turn
from conversations.archive.message_markdown import literal
from conversations.models import Conversation, Turn
from conversations.tools import lines
from conversations.tools.serializers import sources_of
from pippa.base.database import release_connection


def file_name(conversation: Conversation) -> str:
    name = " ".join(re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', " ", conversation.title).split())
    return f"{name[:80].strip('. ') or 'conversation'}.md"


def markdown(conversation: Conversation) -> Iterator[bytes]:
    """Stream the document. The language and zone are captured first, as it runs after the view returns."""
    zone, language = timezone.get_current_timezone(), translation.get_language()

    def pages() -> Iterator[bytes]:
        turns = reading.for_display(conversation.turns.exclude(status=Turn.Status.ERASED))
        for turn in every_turn(conversation, turns):
            with timezone.override(zone), translation.override(language):
                blocks = "".join(f"\n{block}\n" for block in _blocks(turn))
            release_connection()
            yield blocks.encode()

    title = literal(conversation.title or _("Untitled conversation"))
    return chain([f"# {title}\n".encode()], pages())


def _blocks(turn: Turn) -> Iterator[str]:
    if turn.text or turn.attachments or turn.by_pippa:
        speaker = _("Reminder") if turn.by_pippa else _("You")
        yield _heading(speaker, f"{timezone.localtime(turn.created_at):%Y-%m-%d %H:%M}")
    for attachment in turn.attachments:
        yield _remark(_("Attached: %(name)s") % {"name": literal(attachment.name)})
    if turn.text:
        yield message_markdown.question(turn.text)
    steps = reading.steps(turn)
    if turn.reply and (turn.answer or steps):
        yield _heading(_("Pippa"), literal(turn.reply.model))
    yield from (_remark(literal(lines.line(step))) for step in steps)
    if turn.answer:
        yield message_markdown.answer(turn.answer, label_prefix=f"{turn.seq}-")
    if sources := sources_of(steps):
        yield _remark(_("Sources"))
        yield "\n".join(f"- {_link(**source)}" for source in sources)
    if turn.status != Turn.Status.ANSWERED:
        yield _remark(_("This answer is unfinished.") if turn.answer else _("No answer."))


def _heading(speaker: str, detail: str) -> str:
    return f"## {speaker} · {detail}" if detail else f"## {speaker}"


def _link(title: str, url: str) -> str:
    return f"[{literal(title or url)}](<{quote(url, safe='%/:?#&=+,;@')}>)"


def _remark(text: str) -> str:
    return f"*{text}*"
