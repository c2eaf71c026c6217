"""Forms that validate the parameters of the desktop's requests."""

from typing import Any
from uuid import UUID

from django import forms

from conversations.web.sidebar import MOST_ROWS
from pippa.accounts.models import Account
from pippa.accounts.preferences import MEMORY_SWITCHES
from pippa.base.text import storable


class Count(forms.IntegerField):
    def __init__(self, *, required: bool = False) -> None:
        super().__init__(required=required, min_value=0, max_value=2**53)


class Text(forms.Field):
    """A person's text as typed. What cannot be stored is replaced, not refused."""

    def to_python(self, value: Any) -> str:
        return storable(value or "")


class Ids(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[UUID]:
        return [forms.UUIDField().clean(each) for each in value or ()]


class TurnsForm(forms.Form):
    turn = Ids()


class StartsForm(forms.Form):
    """What can be chosen for a new conversation, named as in `POST /api/conversations`."""

    model = forms.CharField(required=False, max_length=200)
    temporary = forms.BooleanField(required=False)
    project_id = forms.UUIDField(required=False)


class OpeningForm(forms.Form):
    restored = forms.BooleanField(required=False)
    turn = Count()
    date = forms.DateField(required=False)


class StretchForm(forms.Form):
    before = Count()
    after = Count()


class ChangesForm(forms.Form):
    since = Count(required=True)
    first = Count(required=True)
    last = Count()


class ListingForm(forms.Form):
    archived = forms.BooleanField(required=False)
    cursor = forms.CharField(required=False)
    under = forms.CharField(required=False)
    rows = forms.IntegerField(required=False, min_value=0, max_value=MOST_ROWS)


class ConversationForm(forms.Form):
    title = Text(required=False)
    model = forms.CharField(required=False, max_length=200)
    starred = forms.BooleanField(required=False)
    archived = forms.BooleanField(required=False)
    kept_apart = forms.BooleanField(required=False)
    temporary = forms.BooleanField(required=False)
    confirm = forms.BooleanField(required=False)


class DeletionForm(forms.Form):
    family = forms.BooleanField(required=False)


class AttemptForm(forms.Form):
    attempt = Count(required=True)


class PinForm(forms.Form):
    pinned = forms.BooleanField(required=False)


class MemorySwitchesForm(forms.ModelForm[Account]):
    class Meta:
        model = Account
        fields: tuple[str, ...] = MEMORY_SWITCHES

    @property
    def switches(self) -> list[forms.BoundField]:
        return [self[name] for name in MEMORY_SWITCHES]


class MemoryOfferForm(MemorySwitchesForm):
    accepted = forms.BooleanField(required=False)


class ForkForm(forms.Form):
    fork_id = forms.UUIDField()
    request_id = forms.UUIDField()
    separate = forms.BooleanField(required=False)
    text = Text(required=False)
