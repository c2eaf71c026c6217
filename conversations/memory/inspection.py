"""Load the text behind a stored list of prompt parts, for "What Pippa saw".

A reply keeps none of those words, so whatever has been erased since is gone from here too.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from conversations.memory import document_stand_ins, exchanges, facts, project, quoting, said, summaries
from conversations.models import Conversation, PartKind, Summary, Turn
from conversations.recall.index import keys
from pippa.errors import NotFound

Stored = dict[str, Any]


@dataclass(frozen=True)
class SeenFile:
    name: str
    page: int | None = None


@dataclass(frozen=True)
class SeenPart:
    kind: PartKind
    first_seq: int
    last_seq: int
    tokens: int
    text: str | None
    conversation_id: UUID | None
    title: str
    elsewhere: bool
    request_id: UUID | None
    created_at: datetime | None
    not_exported: bool
    """The answer was imported, and an export does not say which summary or conversation this was."""
    files: list[SeenFile]
    project_id: UUID | None
    """Set in place of `conversation_id` if it came from a project's files. The title is then its name."""


@dataclass(frozen=True)
class SeenDocument:
    """What stood in for a long file."""

    seq: int
    tokens: int
    name: str
    text: str | None


@dataclass(frozen=True)
class Seen:
    budget_tokens: int
    used_tokens: int
    turn_count: int
    yielded: list[str]
    parts: list[SeenPart]
    documents: list[SeenDocument] = field(default_factory=list)
    tools: Stored | None = None


def for_turn(turn: Turn, attempt: int | None = None) -> Seen:
    """Describe the prompt of one attempt, by default the one that is shown."""
    reply = turn.reply if attempt is None else turn.replies.filter(attempt=attempt).first()
    if reply is None or not reply.context:
        raise NotFound("context_not_found", _("Pippa has built no prompt for this message."))
    return load_texts(turn.conversation, turn.seq, reply.context)


def load_texts(conversation: Conversation, question_seq: int, context: Stored) -> Seen:
    lookup = _Lookup(conversation, context["parts"])
    parts = [lookup.part(stored) for stored in context["parts"]]
    documents = [
        SeenDocument(each["seq"], each["tokens"], *document_stand_ins.text_of(conversation, each))
        for each in context.get("documents", [])
    ]
    return Seen(
        context["budget_tokens"],
        context["used_tokens"],
        question_seq - 1,
        context["yielded"],
        parts,
        documents,
        context.get("tools"),
    )


class _Lookup:
    """Read what all the parts need in a few queries."""

    def __init__(self, conversation: Conversation, parts: list[Stored]) -> None:
        self._conversation = conversation
        own = Conversation.objects.with_files().filter(account=conversation.account_id)
        shared = own.filter(Q(pk=conversation.pk) | Q(kept_apart=False)) | own.in_project_with(conversation)
        self._sources = shared.select_related("project").in_bulk({self._source(part) for part in parts})
        summaries = Summary.objects.filter(
            conversation__in=own, pk__in=[part.get("summary_id", 0) for part in parts]
        )
        self._summaries = dict(summaries.values_list("pk", "text"))
        self._quotes = quoting.read(conversation, [key for part in parts for key in self._keys(part)])
        places = Q(pk__in=[])
        for part in parts:
            if part["kind"] in (PartKind.RECALLED, PartKind.PINNED) and self._source(part) in self._sources:
                places |= Q(conversation=self._source(part), seq=part["first_seq"])
        turns = Turn.objects.filter(places).defer("text")
        self._turns = {(turn.conversation_id, turn.seq): turn for turn in turns}

    def part(self, stored: Stored) -> SeenPart:
        kind, source = PartKind(stored["kind"]), self._sources.get(self._source(stored))
        is_one_turn = kind in (PartKind.RECALLED, PartKind.PINNED)
        turn = self._turns.get((self._source(stored), stored["first_seq"])) if is_one_turn else None
        owner = source.project if source and source.state == Conversation.State.FILES else None
        text, files = self._text(kind, stored), self._files(stored)
        if owner and kind is PartKind.PROJECT:
            names, text = project.text_of(owner, stored)
            files = [SeenFile(name) for name in names]
        return SeenPart(
            kind,
            stored["first_seq"],
            stored["last_seq"],
            stored["tokens"],
            text=text,
            files=files,
            conversation_id=source.public_id if source and not owner else None,
            project_id=owner.public_id if owner else None,
            title=owner.name if owner else source.title if source else "",
            elsewhere="source" in stored,
            request_id=turn.request_id if turn and not owner else None,
            created_at=turn.created_at if turn else None,
            not_exported=0 in (stored.get("summary_id"), stored.get("source"))
            or (kind is PartKind.FACTS and "facts" not in stored),
        )

    def _text(self, kind: PartKind, stored: Stored) -> str | None:
        seqs = range(stored["first_seq"], stored["last_seq"] + 1)
        match kind:
            case PartKind.VERBATIM:
                return ""
            case PartKind.PROJECT:
                return None
            case PartKind.SUMMARY:
                return self._summaries.get(stored["summary_id"])
            case PartKind.DIGEST:
                return (
                    summaries.digest(self._conversation, seqs, stored["room"]).text.partition("\n")[2].strip()
                )
            case PartKind.SAID:
                return said.text_of(self._conversation, seqs, stored["room"]) or None
            case PartKind.FACTS:
                return facts.text_of(self._conversation, stored.get("facts", [])) or None
            case PartKind.PINNED:
                found = exchanges.read(
                    self._conversation.turns.filter(seq=seqs[0]), self._conversation.account.zone
                )
                return "".join(exchange.quoted() for exchange in found) or None
            case PartKind.RECALLED:
                quotes = [self._quotes[key] for key in self._keys(stored) if key in self._quotes]
                return quoting.written(quotes).strip() if quotes else None

    def _files(self, stored: Stored) -> list[SeenFile]:
        quotes = (self._quotes[key] for key in self._keys(stored) if key in self._quotes)
        return list(
            dict.fromkeys(SeenFile(each.file_name, each.page or None) for each in quotes if each.file_name)
        )

    def _source(self, stored: Stored) -> int:
        return int(stored.get("source", self._conversation.pk))

    def _keys(self, stored: Stored) -> list[int]:
        start = keys.of_turn(self._source(stored), stored["first_seq"])
        return [start + place for place in stored.get("places", [])]
