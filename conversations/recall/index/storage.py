"""Write passages, with their terms and their counts."""

from collections.abc import Iterable, Mapping, Sequence

from django.db.models import QuerySet

from conversations.recall.index import embeddings, fulltext, keys, volumes
from conversations.recall.languages import english, words
from conversations.recall.models import Passage, Terms
from pippa.base.prepared import among, prepared


def held(first: int, last: int, most: int) -> dict[int, Passage]:
    """Return the first passages that are stored between two keys, hidden or not."""
    return {passage.pk: passage for passage in _between(first, last, most=most)}


@prepared
def _between(first: int, last: int, *, most: int) -> QuerySet[Passage]:
    return Passage.stored.filter(pk__gte=first, pk__lte=last).only("file_name", "text").order_by("pk")[:most]


def difference(wanted: Iterable[Passage], held: Mapping[int, Passage]) -> tuple[list[Passage], list[Passage]]:
    """Return the passages to add and those to remove. Unchanged ones stay, and so keep their vectors."""
    added, removed = [], dict(held)
    for passage in wanted:
        if (old := held.get(passage.pk)) and (old.file_name, old.text) == (passage.file_name, passage.text):
            del removed[passage.pk]
        else:
            added.append(passage)
    return added, list(removed.values())


def terms(passages: Iterable[Passage], account_id: int) -> list[Terms]:
    return [_terms(passage, account_id) for passage in passages]


def save(
    account_id: int, added: Sequence[Passage], terms: Sequence[Terms], removed: Sequence[Passage]
) -> None:
    """Store a change to one conversation's passages, inside a write."""
    if not (added or removed):
        return
    conversation_id = keys.conversation_id((added or removed)[0].pk)
    if removed:
        Passage.stored.filter(pk__in=among(each.pk for each in removed)).only("pk").delete()
    Passage.stored.bulk_create(added)
    Terms.objects.bulk_create(terms)
    volumes.update(account_id, conversation_id, added=added, removed=removed)
    if added:
        embeddings.request(conversation_id)


def _terms(passage: Passage, account_id: int) -> Terms:
    scopes = [
        fulltext.account_scope(account_id),
        fulltext.conversation_scope(keys.conversation_id(passage.pk)),
    ]
    terms = [words.fingerprints(f"{passage.file_name} {passage.text}"), *scopes]
    if keys.is_typed(passage.pk, passage.file_name):
        terms += map(fulltext.typed_scope, scopes)
        terms += [words.fingerprints("name")] if english.INTRODUCTION.search(passage.text) else []
    return Terms(passage_id=passage.pk, terms=" ".join(terms))
