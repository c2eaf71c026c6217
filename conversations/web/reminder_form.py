"""The form that sets or edits a reminder, with no model and no cron."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext_lazy as _

from conversations import limits
from conversations.models import Reminder
from conversations.reminders import wording
from conversations.reminders.repeats import Every, Repeat
from conversations.web.forms import Text
from pippa.accounts.models import Account
from pippa.errors import Refusal

ONCE, UNCHANGED = "once", "unchanged"
NEEDED = {
    ONCE: ("date", "time"),
    Every.DAY: ("time",),
    Every.WEEKDAY: ("time",),
    Every.WEEK: ("weekdays", "time"),
    Every.MONTH: ("day", "time"),
    UNCHANGED: (),
}


class ReminderForm(forms.Form):
    text = Text(
        label=_("What"),
        widget=forms.Textarea(
            {"rows": 2, "dir": "auto", "maxlength": limits.REMINDER_CHARACTERS, "autofocus": True}
        ),
    )
    kind = forms.ChoiceField(label=_("When it is due"), choices=Reminder.Kind.choices)
    every = forms.ChoiceField(label=_("Repeat"))
    date = forms.DateField(
        label=_("Date"), required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )
    weekdays = forms.TypedMultipleChoiceField(
        label=_("Days"),
        required=False,
        coerce=int,
        choices=[(number + 1, name) for number, name in WEEKDAYS_ABBR.items()],
        widget=forms.CheckboxSelectMultiple,
    )
    day = forms.TypedChoiceField(
        label=_("Day of the month"),
        required=False,
        coerce=int,
        choices=[(number, number) for number in range(1, 32)],
        help_text=_("A shorter month uses its last day."),
    )
    time = forms.TimeField(label=_("Time"), required=False, widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    time_zone = forms.ChoiceField(label=_("Time zone"))

    def __init__(self, account: Account, reminder: Reminder | None = None, data: Any = None) -> None:
        super().__init__(data, initial=_initial(account, reminder), auto_id="reminder-%s")
        repeats: list[tuple[str, Any]] = [(ONCE, _("Once")), *Every.choices]
        if reminder and self.initial["every"] == UNCHANGED:
            repeats.append((UNCHANGED, wording.when(reminder)))
        self.zones = list(dict.fromkeys([self.initial["time_zone"], account.time_zone]))
        self.fields["every"].choices = repeats  # type: ignore[attr-defined]
        self.fields["time_zone"].choices = [(zone, zone) for zone in self.zones]  # type: ignore[attr-defined]

    def clean(self) -> None:
        """Require only the fields that the chosen repeat shows."""
        for name in NEEDED.get(self.cleaned_data.get("every", ""), ()):
            if name not in self.errors and self.cleaned_data.get(name) in self.fields[name].empty_values:
                self.add_error(name, self.fields[name].error_messages["required"])

    def save_with(self, save: Callable[[dict[str, Any]], Reminder]) -> Reminder | None:
        """Pass on the reminder's fields. If that cannot be done, the form holds the reason."""
        try:
            return save(self._values()) if self.is_valid() else None
        except Refusal as refusal:
            self.add_error(None, refusal.message)
            return None

    def _values(self) -> dict[str, Any]:
        given = self.cleaned_data
        values = {name: given[name] for name in ("text", "kind", "time_zone")}
        if given["every"] == ONCE:
            values["at"] = datetime.combine(given["date"], given["time"])
        elif given["every"] != UNCHANGED:
            repeat = Repeat(Every(given["every"]), given["time"], tuple(given["weekdays"]), given["day"])
            values["cron"] = repeat.cron
        return values


def _initial(account: Account, reminder: Reminder | None) -> dict[str, Any]:
    next_hour = timezone.now().astimezone(account.zone).replace(minute=0) + timedelta(hours=1)
    start = reminder.at.astimezone(account.zone) if reminder and reminder.at else next_hour
    initial = {
        "every": ONCE,
        "date": start.date(),
        "time": start.time(),
        "weekdays": [start.isoweekday()],
        "day": start.day,
        "time_zone": account.time_zone,
    }
    if reminder:
        initial |= {"text": reminder.text, "kind": reminder.kind}
    if reminder and reminder.cron:
        initial |= {"every": UNCHANGED, "time_zone": reminder.time_zone}
        if repeat := Repeat.of(reminder.cron):
            initial |= {name: value for name, value in vars(repeat).items() if value}
    return initial
