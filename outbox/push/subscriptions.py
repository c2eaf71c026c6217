"""Store and find the subscription of a device or a signed-in browser."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.http import HttpRequest
from rest_framework.request import Request

from outbox.push.models import Push, Subscription, SubscriptionQuerySet
from pippa.accounts.authentication import account_of, device_of
from pippa.accounts.models import Account, fingerprint
from pippa.base.database import sqlite_write_lock


def own(request: HttpRequest | Request) -> SubscriptionQuerySet:
    """Return the caller's subscription, in a query of one row or none."""
    return Subscription.objects.filter(**_holder(request))


def subscribe(
    request: Request, *, endpoint: str, p256dh: bytes, auth: bytes, language: str, show_text: bool | None
) -> Subscription:
    """Store the caller's subscription in place of its last. Without `show_text`, its choice stands."""
    account = account_of(request)
    address = {"endpoint": endpoint, "p256dh": p256dh, "auth": auth}
    values: dict[str, object] = {
        **address,
        "account": account,
        "language": language,
        "password_fingerprint": "" if device_of(request) else fingerprint(account.password),
    }
    if show_text is not None:
        values["show_text"] = show_text
    # Every launch sends it, and it is nearly always the same.
    if (stored := own(request).filter(**values).first()) and not stored.retired:
        return stored
    with sqlite_write_lock(), transaction.atomic():
        # A browser that was paired or signed in anew must not get its former holder's pushes too.
        Subscription.objects.filter(**address).exclude(pk__in=own(request)).delete()
        values |= {"problem": "", "http_status": None}
        return Subscription.objects.update_or_create(**_holder(request), defaults=values)[0]


def unsubscribe(request: Request) -> None:
    with sqlite_write_lock(), transaction.atomic():
        # Locked first, so that a push being written for it is committed, and deleted with it.
        for subscription in own(request).select_for_update():
            subscription.delete()


def of_account(account_id: int) -> list[Subscription]:
    """Return the subscriptions whose holders still have access, retired ones too."""
    in_use = Subscription.objects.in_use().filter(account_id=account_id).order_by("pk")
    return [subscription for subscription in in_use if not subscription.signed_out]


@dataclass(frozen=True)
class Health:
    subscription: Subscription
    waiting: int


def health(account: Account) -> list[Health]:
    return [
        Health(subscription, subscription.pushes.filter(status=Push.Status.WAITING).count())
        for subscription in of_account(account.pk)
    ]


def _holder(request: HttpRequest | Request) -> dict[str, Any]:
    device = device_of(request)
    return {"device": device} if device else {"session_id": request.session.session_key}
