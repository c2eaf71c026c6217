"""Desktop views for the Reminders page, its dialog, and the buttons under a reminder's turn."""

from collections.abc import Callable
from typing import Any
from uuid import UUID, uuid4

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import reswap, retarget

from conversations import limits, reminders
from conversations.models import Reminder
from conversations.reminders import listing
from conversations.web.access import cleaned, desktop_view
from conversations.web.reminder_form import ReminderForm
from pippa.accounts.models import Account
from pippa.errors import Refusal


class PlaceForm(forms.Form):
    conversation_id = forms.UUIDField(required=False)


class NewIdForm(forms.Form):
    public_id = forms.UUIDField()


class SnoozeForm(NewIdForm):
    minutes = forms.IntegerField(min_value=1, max_value=limits.SNOOZE_MINUTES)


class PauseForm(forms.Form):
    paused = forms.BooleanField(required=False)


@desktop_view("GET")
def page(request: HttpRequest, account: Account) -> HttpResponse:
    return render(request, "reminders/page.html", {"reminders": listing.standing(account)})


@desktop_view("GET", "POST")
def add(request: HttpRequest, account: Account) -> HttpResponse:
    """The dialog carries the new reminder's id, so submitting it twice sets one."""
    place = cleaned(PlaceForm, request.GET)
    new = cleaned(NewIdForm, request.POST) if request.method == "POST" else {"public_id": uuid4()}
    return _dialog(
        request, account, None, lambda values: reminders.set_reminder(account, **new, **place, **values), new
    )


@desktop_view("GET", "POST")
def edit(request: HttpRequest, account: Account, reminder_id: UUID) -> HttpResponse:
    reminder = listing.reminder(account, reminder_id)
    return _dialog(
        request,
        account,
        reminder,
        lambda values: reminders.change_reminder(account, reminder_id, **values),
        {},
    )


@desktop_view("POST")
def pause(request: HttpRequest, account: Account, reminder_id: UUID) -> HttpResponse:
    reminders.change_reminder(account, reminder_id, **cleaned(PauseForm, request.POST))
    return HttpResponse(status=204)


@desktop_view("POST")
def end(request: HttpRequest, account: Account, reminder_id: UUID) -> HttpResponse:
    reminders.end_reminder(account, reminder_id)
    return HttpResponse(status=204)


@desktop_view("GET", "POST")
def snooze(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    if request.method == "GET":
        return render(request, "reminders/dialog_snooze.html", {"public_id": uuid4()})
    reminders.snooze(account, request_id, **cleaned(SnoozeForm, request.POST))
    return HttpResponse(status=204)


def _dialog(
    request: HttpRequest,
    account: Account,
    reminder: Reminder | None,
    save: Callable[[dict[str, Any]], object],
    context: dict[str, Any],
) -> HttpResponse:
    """Draw the form, or save it. One that is refused comes back as it was typed, with the reason."""
    form = ReminderForm(account, reminder, request.POST or None)
    context = {**context, "form": form, "reminder": reminder}
    if not form.is_bound:
        return render(request, "reminders/dialog.html", context)
    if form.is_valid():
        try:
            save(form.values)
        except Refusal as refusal:
            form.add_error(None, refusal.message)
        else:
            return HttpResponse(status=204)
    return reswap(retarget(render(request, "reminders/form.html", context), "#reminder-form"), "outerHTML")
