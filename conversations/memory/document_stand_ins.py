"""Write what stands in for a long attachment: its summaries, excerpts of what has none, or a table's sample.

The text depends only on the room and on the summaries written so far, so it is the same from turn to turn.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Q, Window
from django.db.models.functions import RowNumber

from conversations.llm import tokens
from conversations.memory.document_outline import spread
from conversations.models import Conversation, Document, DocumentSummary

EXCERPT_TOKENS = 70
"""The least that is worth quoting from one place, where the room allows."""
SHORT_SUMMARY = 30
MOST_UNMERGED = 32
MOST_REFUSED_PLACES = 8


@dataclass(frozen=True)
class StandIn:
    document: Document
    """Unsaved until its summaries are first requested."""
    seq: int
    note: str
    """What the text is, and what has not been read, as sentences for the model."""
    text: str
    room: int
    newest_summary_id: int
    summarised: int
    """How many of the document's characters have summaries."""

    @property
    def is_behind(self) -> bool:
        """Whether part of what may be summarised has no summary yet."""
        return not self.document.rows and self.summarised < self.document.allowed

    def describe(self) -> dict[str, int]:
        """Return what `text_of` needs to write the text again. It holds none of the file's words."""
        return {
            "seq": self.seq,
            "attachment_id": self.document.pk,
            "room": self.room,
            "summary_id": self.newest_summary_id,
        }


def write(
    document: Document, seq: int, room: int, summaries: Sequence[DocumentSummary] | None = None
) -> StandIn:
    """Return a stand-in whose note and text take at most `room`, unless the note alone takes more."""
    if summaries is None:
        summaries = [] if document._state.adding else widest_summaries([document.pk], room)[document.pk]
    for summary in summaries:
        summary.document = document
    last = max(summaries, key=lambda summary: summary.end, default=None)
    note = _note(document, last)
    room = max(room - tokens.estimate(note), 0)
    newest = max((summary.pk for summary in summaries), default=0)
    return StandIn(
        document, seq, note, _text(document, summaries, room), room, newest, last.end if last else 0
    )


def text_of(conversation: Conversation, described: dict[str, Any]) -> tuple[str, str | None]:
    """Return the file's name and a stand-in as it was sent. The text is None if the file has been erased."""
    enclosed = Document.objects.filter(attachment__enclosures__turn__conversation=conversation)
    document = enclosed.filter(pk=described["attachment_id"]).annotate(name=F("attachment__name")).first()
    if document is None:
        return "", None
    return document.name, text_as_of(document, described["summary_id"], described["room"])


def text_as_of(document: Document, summary_id: int, room: int) -> str:
    """Write a stand-in's text again, from the summaries that there were then."""
    return _text(document, list(document.summaries.filter(pk__lte=summary_id)), room)


def widest_summaries(document_ids: Iterable[int], room: int) -> defaultdict[int, list[DocumentSummary]]:
    """Load each document's unmerged summaries, then no more of their parts than could fit."""
    order = ("is_merged", "-level", "start")
    summaries = DocumentSummary.objects.filter(document__in=list(document_ids))
    summaries = summaries.annotate(is_merged=Q(merged_into__isnull=False))
    ranked = summaries.annotate(rank=Window(RowNumber(), partition_by="document", order_by=order))
    found: defaultdict[int, list[DocumentSummary]] = defaultdict(list)
    for summary in ranked.filter(rank__lte=MOST_UNMERGED + room // SHORT_SUMMARY).order_by("rank"):
        found[summary.document_id].append(summary)
    return found


def _note(document: Document, last: DocumentSummary | None) -> str:
    if document.rows:
        return (
            f"It is a table of {document.rows} rows. You have only its header and a sample, "
            "so say that you cannot count or total the rest."
        )
    unread = list(document.refused[:MOST_REFUSED_PLACES])
    if last and last.end < document.length:
        unread.append(document.place(last.end, document.length, last.last_page + 1, document.last_page))
    size = f"It has {document.last_page} pages" if document.last_page else "It is long"
    if last is None:
        return f"{size}, and you have not read it: these are only excerpts. Say so."
    if unread:
        return f"{size}, so these are summaries. You have not read {', '.join(unread)}. Say so."
    return f"{size}, so these are summaries of all of it."


def _text(document: Document, summaries: Sequence[DocumentSummary], room: int) -> str:
    if document.rows:
        header = tokens.head(": ".join(document.excerpts[0][1:]), room // 2 - 1) + "\n"
        return (header + _excerpts(document.excerpts[1:], room - tokens.estimate(header))).rstrip()
    summarised = max((summary.end for summary in summaries), default=0)
    if summarised == document.length:
        return _summaries(summaries, room).rstrip()
    text = _summaries(summaries, int(room * min(max(summarised / document.length, 0.4), 0.8)))
    rest = [excerpt for excerpt in document.excerpts if excerpt[0] >= summarised] or document.excerpts[-1:]
    return (text + _excerpts(rest, room - tokens.estimate(text), to_the_end=True)).rstrip()


def _summaries(summaries: Sequence[DocumentSummary], room: int) -> str:
    """Begin with the widest summaries, and replace each with its parts for as long as they fit."""
    known = {summary.pk for summary in summaries}
    parts: defaultdict[int | None, list[DocumentSummary]] = defaultdict(list)
    for summary in summaries:
        parts[summary.merged_into_id if summary.merged_into_id in known else None].append(summary)
    chosen = set(parts[None])
    spare = room - _size(parts[None])
    for summary in sorted(summaries, key=lambda summary: (-summary.level, summary.start)):
        finer = parts[summary.pk]
        extra = _size(finer) - _size([summary])
        is_complete = sum(part.end - part.start for part in finer) == summary.end - summary.start
        if summary in chosen and is_complete and extra <= spare:
            chosen, spare = (chosen - {summary}) | set(finer), spare - extra
    lines = [summary.line for summary in sorted(chosen, key=lambda summary: summary.start)]
    if spare < 0:
        lines = [f"{tokens.excerpts(line.rstrip(), room // len(lines) - 1)}\n" for line in lines]
    return "".join(line for line in lines if line.strip())


def _size(summaries: Sequence[DocumentSummary]) -> int:
    return sum(tokens.estimate(summary.line) for summary in summaries)


def _excerpts(excerpts: Sequence[list[Any]], room: int, *, to_the_end: bool = False) -> str:
    chosen = spread(excerpts, max(room // EXCERPT_TOKENS, 2))
    lines = []
    for excerpt in chosen:
        _, place, text = excerpt
        each = room // len(chosen) - tokens.estimate(f"{place}: \n")
        is_ending = to_the_end and excerpt is chosen[-1]
        if quoted := tokens.head(text[::-1], each)[::-1] if is_ending else tokens.head(text, each):
            lines.append(f"{place}: {quoted}\n")
    return "".join(lines)
