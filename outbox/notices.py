from functools import partial

from django.http import HttpRequest

from outbox import health
from pippa.accounts.models import Account


def notices(request: HttpRequest) -> dict[str, object]:
    """A callable, so that only a template which draws the notice pays for its query."""
    return {"outbox_notices": partial(_in_trouble, request)}


def _in_trouble(request: HttpRequest) -> object:
    return health.in_trouble(request.user) if isinstance(request.user, Account) else []
