"""Detect that words were erased, forgotten or kept apart after being read, so that they reach no model."""

from django.db.models import QuerySet

from conversations.models import LogHead, Turn
from pippa.base.database import release_connection
from pippa.base.prepared import prepared


class Erased(Exception):
    """Something was erased after the log was read. Read it again before asking a model anything."""


class ErasureWatch:
    """A check for erasures. Create it before reading turns, and call it before each request with them."""

    def __init__(self, account_id: int) -> None:
        self._account_id = account_id
        self._revision = revision_of(account_id)

    def check(self) -> None:
        """Raise `Erased` if what was read is stale."""
        stale = self.is_stale()
        release_connection()
        if stale:
            raise Erased

    def is_stale(self) -> bool:
        """Say whether anything in the account was erased or withdrawn: a prompt can quote all of it."""
        [(revision, withdrawn_at)] = _head(self._account_id)
        if revision == self._revision:
            return False
        return withdrawn_at > self._revision or Turn.Status.ERASED in _statuses(
            self._account_id, self._revision
        )


def revision_of(account_id: int) -> int:
    [(revision, _)] = _head(account_id)
    return revision


@prepared
def _head(account_id: int) -> QuerySet[LogHead, tuple[int, int]]:
    return LogHead.objects.filter(account=account_id).values_list("revision", "withdrawn_at")


@prepared
def _statuses(account_id: int, since: int) -> QuerySet[Turn, str]:
    return Turn.objects.filter(account=account_id, revision__gt=since).values_list("status", flat=True)
