"""Record and report each account's tokens, by model and month."""

import logging

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from conversations.models import Usage
from conversations.providers import Address
from pippa.accounts.models import Account
from pippa.base.database import sqlite_write_lock
from pippa.errors import DATABASE_TROUBLE

logger = logging.getLogger(__name__)


def record(account_id: int, model: Address, *, prompt: int, reply: int = 0, estimated: int = 0) -> None:
    """Add one request. A busy database loses the count, and not the answer that has been paid for."""
    key = {"account_id": account_id, "month": timezone.now().date().replace(day=1), "model": str(model)}
    added = {"requests": 1, "prompt_tokens": prompt, "reply_tokens": reply, "estimated_tokens": estimated}
    sums = {name: F(name) + count for name, count in added.items()}
    try:
        with sqlite_write_lock(account_id), transaction.atomic():
            if not Usage.objects.filter(**key).update(**sums):
                Usage.objects.bulk_create([Usage(**key)], ignore_conflicts=True)
                Usage.objects.filter(**key).update(**sums)
    except DATABASE_TROUBLE as trouble:
        logger.warning("A request's tokens were not recorded: %s", trouble)


def visible_to(account: Account) -> QuerySet[Usage]:
    """Return a member's own rows, or everyone's for an owner. The latest month comes first."""
    rows = Usage.objects.all() if account.is_superuser else account.usage.all()
    return rows.select_related("account").order_by("-month", "account__username", "model")
