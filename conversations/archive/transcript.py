"""One conversation as a Markdown document, for people to read. The zip is what imports again."""

import re
from collections.abc import Iterator
from itertools import chain

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from conversations import reading
from conversations.archive.export import every_turn
from conversations.models import Conversation, Turn
from pippa.database import release_connection

_PUNCTUATION = re.compile(r"[\\`*_\[\]<>#|~$&]")
_FENCE = re.compile(r"^(`{3,}(?=[^`\n]*$)|~{3,})(.*)$", re.MULTILINE)


def file_name(conversation: Conversation) -> str:
    name = " ".join(re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', " ", conversation.title).split())
    return f"{name[:80].strip('. ') or 'conversation'}.md"


def markdown(conversation: Conversation) -> Iterator[bytes]:
    """The reader's language and time zone are taken now, since it is read after the view has returned."""
    zone, language = timezone.get_current_timezone(), translation.get_language()

    def pages() -> Iterator[bytes]:
        turns = reading.for_display(conversation.turns.exclude(status=Turn.Status.ERASED))
        for turn in every_turn(conversation, turns):
            with timezone.override(zone), translation.override(language):
                blocks = "".join(f"\n{block}\n" for block in _blocks(turn))
            release_connection()
            yield blocks.encode()

    title = _literal(conversation.title or _("Untitled conversation"))
    return chain([f"# {title}\n".encode()], pages())


def _blocks(turn: Turn) -> Iterator[str]:
    if turn.text or turn.attachments:
        yield _heading(_("You"), f"{timezone.localtime(turn.created_at):%Y-%m-%d %H:%M}")
    for attachment in turn.attachments:
        yield _remark(_("Attached: %(name)s") % {"name": _literal(attachment.name)})
    if turn.text:
        yield _closed(turn.text)
    if turn.reply and turn.answer:
        yield _heading(_("Pippa"), _literal(turn.reply.model))
        yield _closed(turn.answer)
    if turn.status != Turn.Status.ANSWERED:
        yield _remark(_("This answer is unfinished.") if turn.answer else _("No answer."))


def _heading(speaker: str, detail: str) -> str:
    return f"## {speaker} · {detail}" if detail else f"## {speaker}"


def _remark(text: str) -> str:
    return f"*{text}*"


def _literal(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _closed(text: str) -> str:
    """A message that stops inside a code block would turn the rest of the document into code."""
    open_fence = ""
    for fence, rest in _FENCE.findall(text):
        if not open_fence:
            open_fence = fence
        elif fence.startswith(open_fence) and not rest.strip():
            open_fence = ""
    return "\n".join(filter(None, [text.rstrip("\n"), open_fence]))
