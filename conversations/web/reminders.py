"""Desktop views for the Reminders page, its dialog, and the buttons under a reminder's turn."""

from uuid import UUID, uuid4

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import reswap, retarget

from conversations import limits, reminders
from conversations.reminders import listing
from conversations.web.access import cleaned, desktop_view
from conversations.web.reminder_form import ReminderForm
from pippa.accounts.models import Account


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
    if request.method == "GET":
        return render(request, "reminders/dialog.html", {"form": ReminderForm(account), "public_id": uuid4()})
    new, place = cleaned(NewIdForm, request.POST), cleaned(PlaceForm, request.GET)
    form = ReminderForm(account, data=request.POST)
    reminder = form.save_with(lambda values: reminders.set_reminder(account, **new, **place, **values)[0])
    if reminder is None:
        return _refused(request, form=form, **new)
    if place["conversation_id"] is None:
        return HttpResponse(status=204)
    confirmation = render(request, "reminders/dialog_set.html", {"reminder": reminder})
    return reswap(retarget(confirmation, "#offer"), "innerHTML")


@desktop_view("GET", "POST")
def edit(request: HttpRequest, account: Account, reminder_id: UUID) -> HttpResponse:
    reminder = listing.reminder(account, reminder_id)
    if request.method == "GET":
        return render(request, "reminders/dialog.html", {"form": ReminderForm(account, reminder)})
    form = ReminderForm(account, reminder, request.POST)
    if form.save_with(lambda values: reminders.change_reminder(account, reminder_id, **values)):
        return HttpResponse(status=204)
    return _refused(request, form=form)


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


def _refused(request: HttpRequest, **context: object) -> HttpResponse:
    """Send the form back as it was typed, with the reason."""
    return reswap(retarget(render(request, "reminders/form.html", context), "#reminder-form"), "outerHTML")
