"""The desktop page on which a person accepts or declines imported memories, and pastes more."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from conversations import limits
from conversations.facts import suggestions
from conversations.facts.suggestions import Offered
from conversations.models import Suggestion
from conversations.web.access import cleaned, desktop_view
from conversations.web.forms import Ids, Text
from pippa.accounts.models import Account
from pippa.errors import Refusal


class PasteForm(forms.Form):
    text = Text(required=False)


class DecisionForm(forms.Form):
    listed = Ids(required=False)
    ticked = Ids(required=False)
    accept = forms.BooleanField(required=False)


@desktop_view("GET", "POST")
def page(request: HttpRequest, account: Account) -> HttpResponse:
    if request.method == "POST":
        try:
            messages.success(request, (_paste if "text" in request.POST else _decide)(account, request.POST))
        except Refusal as refusal:
            messages.error(request, refusal.message)
        else:
            return redirect("suggestions")
    waiting = suggestions.waiting(account)
    listed = list(waiting[: limits.PAGE_SIZE])
    context = {
        "instructions": [each for each in listed if each.kind == Suggestion.Kind.INSTRUCTIONS],
        "memories": [each for each in listed if each.kind == Suggestion.Kind.FACT],
        "more": waiting.count() - len(listed),
        "pasted": cleaned(PasteForm, request.POST)["text"],
    }
    return render(request, "settings/suggestions.html", context)


def _paste(account: Account, data: QueryDict) -> str:
    counts = suggestions.paste(account, **cleaned(PasteForm, data))
    new, known, left = counts[Offered.NEW], counts[Offered.KNOWN], counts[Offered.TOO_MANY]
    sentences = [
        (new, ngettext("%s memory is ready to review.", "%s memories are ready to review.", new)),
        (known, ngettext("%s has been offered before.", "%s have been offered before.", known)),
        (left, _("Too many are waiting, so %s did not fit. Review these, then paste the list again.")),
    ]
    return " ".join(sentence % f"{count:,}" for count, sentence in sentences if count)


def _decide(account: Account, data: QueryDict) -> str:
    """Accept those that are ticked, and decline the rest of those that the form listed."""
    form = cleaned(DecisionForm, data)
    accepted = set(form["ticked"] if form["accept"] else ())
    suggestions.decide(account, accept=accepted, decline=set(form["listed"]) - accepted)
    return _("Saved.")
