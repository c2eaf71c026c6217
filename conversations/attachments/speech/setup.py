"""Tell a client whether speech is set up, and otherwise what to set up."""

from typing import TypedDict

from django.urls import reverse

from conversations import limits
from conversations.attachments.speech import transcription, wording
from pippa.accounts.models import Account


class Description(TypedDict):
    available: bool
    message: str | None
    settings_url: str | None
    recording_seconds: int
    dictation_seconds: int


def describe(account: Account) -> Description:
    """Read the settings only: no server is asked."""
    message = None
    try:
        transcription.model()
    except transcription.NotTranscribed as failure:
        message = wording.failure(failure.problem, for_owner=account.is_superuser)
    return Description(
        available=message is None,
        message=message,
        settings_url=f"{reverse('settings-model')}?open=speech#speech" if account.is_superuser else None,
        recording_seconds=limits.RECORDING_SECONDS,
        dictation_seconds=limits.DICTATION_SECONDS,
    )
