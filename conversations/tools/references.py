"""Name the passages, files and facts that a result quotes, and read their words anew at each use.

A step stores only these names, so whatever is erased, forgotten or kept apart is gone from it too. They
are public ids, which survive an export. An import can bring any JSON here, so all of it is checked.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Substr
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from conversations.facts import listing
from conversations.log import files
from conversations.memory import document_stand_ins, facts, quoting
from conversations.memory.exchanges import File
from conversations.memory.wording import STANDARD
from conversations.models import Attachment, Conversation, Document, Enclosure, Fact, Turn
from conversations.models.steps import RECALL_PAGES
from conversations.providers import Image
from conversations.reading import content_refused
from conversations.recall.index import keys
from conversations.recall.retrieval.sources import drawn_on, draws_on_others
from conversations.reminders.quoting import lines as reminder_lines
from conversations.tools import long_pages

TOOLS = ("search_memory", "read_attachment", "remember", "list_reminders", RECALL_PAGES)
"""The tools whose results have references."""
MOST = 200
"""More references than any result has."""
FACTS_HEADING = "[What the user has told you about themselves]\n"
LEFT_OUT = "[Part of this result has since been erased, forgotten or kept apart]"

Offset = Annotated[int, Field(ge=0, lt=2**30)]


class OfTurn(BaseModel):
    request_id: UUID
    copy_key: UUID
    """Finds a fork's own copy, where the turn itself is deleted or kept apart."""


class Passages(OfTurn):
    places: list[Annotated[int, Field(ge=0, lt=keys.TURN)]] = Field(max_length=MOST)


class FilePart(OfTurn):
    """The characters of a file from `start` up to `end`, or a picture."""

    attachment_id: UUID
    start: Offset = 0
    end: Offset = 0


class PagePart(OfTurn):
    """A web page that the turn read: all of it as one span, or its stand-in and some passages."""

    page_id: UUID
    spans: list[tuple[Offset, Offset, Offset]] = Field(default_factory=list, max_length=MOST)
    stand_in: tuple[Offset, Offset] | None = None
    """Its newest summary's id, and its room."""
    note: str = ""
    """What had been read of it then. It has none of the page's words."""


class Facts(BaseModel):
    facts: list[UUID] = Field(max_length=MOST)


class Reminders(BaseModel):
    reminders: list[UUID] = Field(max_length=MOST)


Reference = Passages | FilePart | PagePart | Facts | Reminders
_REFERENCE: TypeAdapter[Reference] = TypeAdapter(Reference)


def stored(*references: Reference) -> list[dict[str, Any]]:
    return [reference.model_dump(mode="json") for reference in references]


def parsed(references: Sequence[Mapping[str, Any]]) -> Iterator[Reference]:
    for each in references[:MOST] if isinstance(references, list | tuple) else ():
        with suppress(ValidationError):
            yield _REFERENCE.validate_python(each)


def readable_turns(reader: Conversation) -> QuerySet[Turn]:
    """Return the turns that may be quoted in a conversation: its own, and those that recall may draw on."""
    readable = Q(conversation=reader)
    if draws_on_others(reader):
        forgotten = listing.forgotten_sources().filter(turn=OuterRef("pk"))
        readable |= Q(~Exists(forgotten), conversation__in=drawn_on(reader))
    turns = Turn.objects.filter(readable, account=reader.account_id)
    return turns.exclude(status=Turn.Status.ERASED).exclude(content_refused())


def readable_facts(reader: Conversation) -> QuerySet[Fact]:
    known = listing.for_models(reader.account_id, private=reader.private)
    return known.none() if reader.kept_apart else known


def quote(turn: Turn, references: Sequence[Mapping[str, Any]]) -> str:
    """Return the words that the references of one of this turn's steps name today."""
    reader, named = turn.conversation, list(parsed(references))
    turns = _turns(reader, named)
    wanted = [key for each in named if isinstance(each, Passages) for key in _keys(each, turns)]
    quotes = quoting.read(reader, wanted) if wanted else {}
    texts, heading, is_whole = [], "", len(named) == len(references)
    for each in named:
        text = ""
        if isinstance(each, Facts):
            text = _facts(reader, each)
        elif isinstance(each, Reminders):
            text = reminder_lines(reader, each.reminders)
        elif isinstance(each, FilePart):
            text = _file(each, turns)
        elif isinstance(each, PagePart):
            text = _page(each, turns)
        elif found := [quotes[key] for key in _keys(each, turns) if key in quotes]:
            text = ("" if found[0].heading == heading else found[0].heading) + quoting.written(found)
            heading = found[0].heading
        is_whole &= bool(text)
        texts.append(text.rstrip())
    return "\n".join(filter(None, texts if is_whole else [*texts, LEFT_OUT]))


def pictures(turn: Turn, references: Sequence[Mapping[str, Any]]) -> list[Image]:
    """Return the photos that the references name."""
    named = [each for each in parsed(references) if isinstance(each, FilePart) and not each.end]
    turns = _turns(turn.conversation, named)
    photos = (_enclosed(each, turns).filter(attachment__reading=Attachment.Reading.PICTURE) for each in named)
    file_keys = [key for each in photos for key in each.values_list("attachment__file_key", flat=True)[:1]]
    return [
        Image("image/jpeg", path.read_bytes()) for path in map(files.picture_path, file_keys) if path.exists()
    ]


def _turns(reader: Conversation, named: Sequence[Reference]) -> dict[UUID, Turn]:
    """Find each named turn that may still be quoted, or else the reader's own copy of it, by request id."""
    copy_keys = {each.request_id: each.copy_key for each in named if isinstance(each, OfTurn)}
    if not copy_keys:
        return {}
    wanted = Q(request_id__in=copy_keys) | Q(copy_key__in=copy_keys.values())
    found = list(readable_turns(reader).filter(wanted).only("request_id", "copy_key", "conversation", "seq"))
    own = {turn.copy_key: turn for turn in found if turn.conversation_id == reader.pk}
    copies = {request_id: own[key] for request_id, key in copy_keys.items() if key in own}
    return copies | {turn.request_id: turn for turn in found}


def _keys(passages: Passages, turns: dict[UUID, Turn]) -> list[int]:
    turn = turns.get(passages.request_id)
    return [keys.of_turn(turn.conversation_id, turn.seq) + place for place in passages.places] if turn else []


def _enclosed(part: FilePart, turns: dict[UUID, Turn]) -> QuerySet[Enclosure]:
    if part.request_id not in turns:
        return Enclosure.objects.none()
    return Enclosure.objects.filter(turn=turns[part.request_id], attachment__public_id=part.attachment_id)


def _file(part: FilePart, turns: dict[UUID, Turn]) -> str:
    text = Substr("attachment__text", part.start + 1, max(part.end - part.start, 0))
    row = _enclosed(part, turns).values_list("attachment__name", "attachment__reading", text).first()
    if row is None:
        return ""
    name, reading, words = row
    return File(name, reading, words, unread="").written(STANDARD)


def page_heading(title: str, notes: Mapping[str, Any]) -> str:
    return f"A web page from earlier: {title} ({notes['url']}). {notes['note']}".strip()


def _page(part: PagePart, turns: dict[UUID, Turn]) -> str:
    if part.request_id not in turns:
        return ""
    pages = Attachment.objects.filter(steps__turn=turns[part.request_id], public_id=part.page_id)
    spans = (Substr("text", start + 1, max(end - start, 0)) for start, end, _ in part.spans)
    if (row := pages.values_list("pk", "name", "notes", *spans).first()) is None:
        return ""
    key, title, notes, *texts = row
    heading = f"{page_heading(title, notes)} {part.note}".strip()
    if not (part.stand_in and (document := Document.objects.filter(pk=key).first())):
        return f"{heading}\n{''.join(texts)}"
    stand_in = document_stand_ins.text_as_of(document, *part.stand_in)
    return f"{heading}\n{stand_in}{long_pages.passages(part.spans, texts)}"


def _facts(reader: Conversation, named: Facts) -> str:
    found = readable_facts(reader).filter(public_id__in=named.facts).values_list("pk", flat=True)
    return FACTS_HEADING + facts.text_of(reader, list(found)) if found else ""
