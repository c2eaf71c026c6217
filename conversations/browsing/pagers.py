"""Find the versions of an edited question.

Versions hold copies of the turns before an edit, so they diverge where their `copy_key`s first differ.
That holds whichever was made from which, and whichever have been deleted. An import can also bring
versions that go on from different answers to one question, and those diverge there.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models.functions import MD5

from conversations import reading
from conversations.models import Conversation, Turn


@dataclass(frozen=True)
class Pager:
    ids: Sequence[UUID]
    """For each wording of the question, oldest first, the conversation that holds it and was used last."""
    place: int
    """This wording's, counted from 1."""

    @property
    def earlier(self) -> UUID | None:
        return self.ids[self.place - 2] if self.place > 1 else None

    @property
    def later(self) -> UUID | None:
        return self.ids[self.place] if self.place < len(self.ids) else None


class _Question(NamedTuple):
    asked_at: datetime
    answered_at: datetime
    key: tuple[UUID, str]
    """Its `copy_key`, and a digest of the answer on show."""


def for_turns(turns: Sequence[Turn]) -> dict[int, Pager]:
    """Return the pagers of those of one conversation's turns that have one, by primary key."""
    if not turns or not turns[0].conversation.has_versions:
        return {}
    own = turns[0].conversation
    versions = _questions_by_version(own, {seq for turn in turns for seq in (turn.seq - 1, turn.seq)})
    pagers = {turn.pk: _pager(own.public_id, turn.seq, versions) for turn in turns}
    return {pk: pager for pk, pager in pagers.items() if pager}


def _questions_by_version(of: Conversation, seqs: Iterable[int]) -> dict[UUID, dict[int, _Question]]:
    """Return each version's questions by seq. The version that was used last comes last."""
    rows = Turn.objects.filter(conversation__in=reading.versions(of).visible(), seq__in=seqs)
    found: dict[UUID, dict[int, _Question]] = defaultdict(dict)
    for version, seq, asked_at, answered_at, copy_key, answer in rows.order_by(
        "-conversation__superseded", "conversation__updated_at", "conversation_id"
    ).values_list(
        "conversation__public_id", "seq", "created_at", "reply__started_at", "copy_key", MD5("reply__text")
    ):
        found[version][seq] = _Question(asked_at, answered_at or asked_at, (copy_key, answer or ""))
    return dict(found)


def _pager(own: UUID, seq: int, versions: dict[UUID, dict[int, _Question]]) -> Pager | None:
    mine = versions.get(own, {})
    if seq not in mine:
        return None
    holders = {
        questions[seq].key: version
        for version, questions in versions.items()
        if seq in questions and _key(questions, seq - 1) == _key(mine, seq - 1)
    } | {mine[seq].key: own}
    ids = sorted(holders.values(), key=lambda version: versions[version][seq])
    return Pager(ids, ids.index(own) + 1) if len(ids) > 1 else None


def _key(questions: dict[int, _Question], seq: int) -> tuple[UUID, str] | None:
    return questions[seq].key if seq in questions else None
