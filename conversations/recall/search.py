"""Finding turns for a person, in all of their conversations."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from conversations.models import Conversation
from conversations.recall import fulltext
from conversations.recall.models import Passage
from conversations.recall.snippets import Snippet
from conversations.recall.wanted import Wanted
from pippa.accounts.models import Account

PAGE = 20
LONGEST_QUERY = 500
MOST_MATCHES = 1000
READ_PER_RESULT = 5


@dataclass(frozen=True)
class Result:
    conversation_id: UUID
    title: str
    request_id: UUID
    seq: int
    created_at: datetime
    snippet: Snippet


def search(
    account: Account, query: str, *, limit: int = PAGE, within: Conversation | None = None
) -> list[Result]:
    """Turns with a passage that holds every word: the phrase as typed first, and otherwise the newest."""
    wanted = Wanted(query)
    scope = fulltext.conversation_scope(within.pk) if within else fulltext.account_scope(account.pk)
    found: dict[UUID, Result] = {}
    for terms in wanted.attempts():
        matches = fulltext.newest_holding(scope, terms, most=MOST_MATCHES)
        for result in _read(account, matches, wanted, limit):
            found.setdefault(result.request_id, result)
        if len(found) >= limit:
            break
    return list(found.values())[:limit]


def turn_ids(account_id: int, query: str, limit: int) -> list[int]:
    """For the admin: the newest turns that hold the words, without reading any text."""
    scope = fulltext.account_scope(account_id)
    matches = [
        key
        for terms in Wanted(query).attempts()[:1]
        for key in fulltext.newest_holding(scope, terms, most=limit)
    ]
    return list(dict.fromkeys(_newest(matches).values_list("turn_id", flat=True)))


def _newest(matches: list[int]) -> QuerySet[Passage]:
    return Passage.objects.filter(pk__in=matches).order_by("-said_at", "-turn_id", "pk")


def _read(account: Account, matches: list[int], wanted: Wanted, limit: int) -> list[Result]:
    newest = _newest(matches).values_list("pk", flat=True)[: max(limit, PAGE) * READ_PER_RESULT]
    rows = _newest(list(newest)).values_list(
        *("turn__account_id", "turn__conversation__state", "file_name", "text"),
        *("turn__conversation__public_id", "turn__conversation__title"),
        *("turn__request_id", "turn__seq", "said_at"),
    )
    results = []
    for account_id, state, file_name, text, conversation_id, title, request_id, seq, said_at in rows:
        shown = text if file_name in ("", text) else f"{file_name}: {text}"
        if (account_id, state) == (account.pk, Conversation.State.OPEN) and (spans := wanted.spans(shown)):
            result = Result(conversation_id, title, request_id, seq, said_at, Snippet.around(shown, spans))
            results.append((not wanted.is_phrase_in(shown), result))
    return [result for _, result in sorted(results, key=lambda pair: pair[0])]
