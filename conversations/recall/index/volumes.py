"""Keep count of the indexed passages, and of how much each side has written."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import BigIntegerField, F, Q, QuerySet, Value
from django.db.models.functions import Greatest

from conversations.llm import tokens
from conversations.recall.index import keys
from conversations.recall.models import Passage, Volume
from pippa.base.prepared import prepared

_AMOUNTS = ("turn_count", "passage_count", "typed_tokens", "answer_tokens")


def of(account_id: int, conversation_id: int) -> QuerySet[Volume]:
    """Return the rows of a conversation and of its account."""
    return Volume.objects.filter(Q(conversation=conversation_id) | Q(account=account_id, conversation=None))


def update(
    account_id: int, conversation_id: int, *, added: Iterable[Passage], removed: Iterable[Passage]
) -> None:
    """Count a change to one conversation's passages, inside a write."""
    rows = of(account_id, conversation_id)
    outdated = dict(_outdated(account_id, conversation_id))
    Volume.objects.bulk_create(
        Volume(account_id=account_id, conversation_id=each)
        for each in {conversation_id, None} - outdated.keys()
    )
    below = outdated.get(conversation_id, 0)
    change = _amounts(each for each in added if each.pk >= below)
    change.subtract(_amounts(each for each in removed if each.pk >= below))
    _add(rows, conversation_id, change)


@prepared
def _outdated(account_id: int, conversation_id: int) -> QuerySet[Volume, tuple[int | None, int]]:
    return of(account_id, conversation_id).values_list("conversation_id", "outdated_below")


def create(account_id: int, passages: Sequence[Passage]) -> None:
    """Count the passages of conversations that had none, inside a write."""
    by_conversation = defaultdict(list)
    for passage in passages:
        by_conversation[keys.conversation_id(passage.pk)].append(passage)
    rows = [
        Volume(account_id=account_id, conversation_id=key, newest_conversation_id=key, **_amounts(own))
        for key, own in by_conversation.items()
    ]
    Volume.objects.bulk_create([Volume(account_id=account_id), *rows], ignore_conflicts=True)
    total = {name: sum(getattr(row, name) for row in rows) for name in _AMOUNTS}
    _add(Volume.objects.filter(account=account_id, conversation=None), max(by_conversation, default=0), total)


def _amounts(passages: Iterable[Passage]) -> Counter[str]:
    amounts: Counter[str] = Counter()
    for passage in passages:
        amounts["passage_count"] += 1
        amounts["turn_count"] += passage.pk == keys.turn_start(passage.pk)
        if not passage.file_name:
            side = "answer_tokens" if keys.is_answer(passage.pk) else "typed_tokens"
            amounts[side] += tokens.estimate(passage.text)
    return amounts


def _add(rows: QuerySet[Volume], conversation_id: int, change: Mapping[str, int]) -> None:
    newest = Greatest("newest_conversation_id", Value(conversation_id, BigIntegerField()))
    rows.update(newest_conversation_id=newest, **{name: F(name) + amount for name, amount in change.items()})
