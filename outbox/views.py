"""The desktop's outbox health page and its fragments."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from conversations.web.access import desktop_view
from conversations.workers.health import backlog
from outbox import health
from outbox.push import queueing, subscriptions
from pippa.accounts.models import Account


@desktop_view("GET", "HEAD")
def page(request: HttpRequest, account: Account) -> HttpResponse:
    return render(request, "outbox/page.html", _health(account))


@desktop_view("GET")
def refresh(request: HttpRequest, account: Account) -> HttpResponse:
    return render(request, "outbox/refresh.html", _health(account))


@desktop_view("GET")
def notice(request: HttpRequest, account: Account) -> HttpResponse:
    return render(request, "outbox/notice_lines.html")


@desktop_view("POST")
def test_push(request: HttpRequest, account: Account, subscription_id: UUID) -> HttpResponse:
    for subscription in subscriptions.of_account(account.pk):
        if subscription.public_id == subscription_id:
            queueing.queue_test(subscription)
    return render(request, "outbox/health.html", _health(account))


def _health(account: Account) -> dict[str, object]:
    return {
        "devices": health.devices_of(account),
        "pushes": subscriptions.health(account),
        "backlog": backlog(account),
    }
