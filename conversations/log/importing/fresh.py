"""Import several short conversations in one write, with as many queries as one would take.

This is only for those that are new here and have nothing to do with any other, as most of an export are.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from uuid import UUID

from conversations.log import membership, signals
from conversations.log.importing import attachments, turns
from conversations.log.importing.records import TurnRecord
from conversations.log.importing.rows import new_conversation
from conversations.log.importing.types import Arrival, Outcome
from conversations.log.writing import Write, writing
from conversations.models import Conversation, Turn
from pippa.accounts.models import Account

Item = tuple[Arrival, Outcome]


def stands_alone(arrival: Arrival) -> bool:
    record = arrival.conversation
    related = (
        record.fork_of or record.version_of or record.superseded or record.family not in (None, record.id)
    )
    return not (related or record.private or record.model or any(map(_is_related, arrival.turns())))


def _is_related(record: TurnRecord) -> bool:
    return bool(record.copied_from) or record.status == Turn.Status.ERASED


def add(account: Account, items: Sequence[Item]) -> None:
    """Add those that share no id with the log or with each other, and mark their outcomes as `created`."""
    for arrival, outcome in items:
        attachments.store_files(account, arrival.conversation.id, [*arrival.turns()], arrival.files, outcome)
    with writing(account.pk) as write:
        ids = [_ids(arrival) for arrival, _outcome in items]
        uses = Counter(each for own in ids for each in own)
        taken = _taken(account, [arrival for arrival, _outcome in items])
        taken |= {each for each, count in uses.items() if count > 1}
        if new := [item for item, own in zip(items, ids, strict=True) if not own & taken]:
            _insert(write, account, new)


def _ids(arrival: Arrival) -> set[UUID]:
    return {
        arrival.conversation.id,
        *(key for each in arrival.turns() for key in (each.request_id, each.copy_key) if key),
    }


def _taken(account: Account, arrivals: Sequence[Arrival]) -> set[UUID]:
    """Return the ids that the log has. Each part of a union can use its own index."""
    own = [arrival.conversation.id for arrival in arrivals]
    records = [record for arrival in arrivals for record in arrival.turns()]
    keys = [record.copy_key or record.request_id for record in records]
    return set(
        account.conversations.filter(public_id__in=own)
        .values_list("public_id", flat=True)
        .union(
            account.conversations.filter(family__in=own).values_list("family"),
            account.conversations.versions_of(*own).exclude(version_of=None).values_list("version_of"),
            account.turns.filter(request_id__in=[each.request_id for each in records]).values_list(
                "request_id"
            ),
            account.turns.filter(copy_key__in=keys).values_list("copy_key"),
        )
    )


def _insert(write: Write, account: Account, items: Sequence[Item]) -> None:
    placing, rows = cache(partial(membership.imported_fields, account)), []
    for arrival, outcome in items:
        record = arrival.conversation
        row = new_conversation(
            account, record, placing(record.project_id, record.kept_apart, record.apart_by_project)
        )
        row.revision = write.revision
        turns.count_in(row, [*arrival.turns()])
        rows.append(row)
        outcome.created, outcome.turns = True, row.turn_count
    Conversation.objects.bulk_create(rows)
    added, records = [], list[TurnRecord]()
    for row, (arrival, outcome) in zip(rows, items, strict=True):
        for seq, each in enumerate(arrival.turns(), start=1):
            added.append(turns.new_turn(row, each, seq=seq))
            records.append(each)
            outcome.attempts += turns.other_attempts(each)
    turns.insert(added, records)
    attachments.enclose(added, records)
    signals.conversations_added.send(Turn, write=write, turns=added)
