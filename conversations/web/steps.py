"""Prepare steps and sources for the desktop's templates, and serve a step's whole result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse

from conversations import reading
from conversations.models import Step
from conversations.tools import lines, results
from conversations.tools.serializers import StepSerializer, sources_of
from conversations.web.access import desktop_view
from pippa.accounts.models import Account
from pippa.base import hidden_characters


@dataclass(frozen=True)
class ShownSteps:
    steps: Sequence[Step]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return [StepSerializer(step).data for step in self.steps if not _asks(step)]

    @cached_property
    def requests(self) -> list[dict[str, Any]]:
        """Those that await consent, which are drawn under the answer so far, where the reader is."""
        return [StepSerializer(step).data for step in self.steps if _asks(step)]

    @cached_property
    def sources(self) -> list[dict[str, str]]:
        return [{**source, "site": _site(source["url"])} for source in sources_of(self.steps)]


def _site(url: str) -> str:
    # A browser takes a backslash for a slash, so the host ends there.
    return hidden_characters.escaped(lines.host(url.replace("\\", "/")))


def _asks(step: Step) -> bool:
    return step.status == Step.Status.AWAITING_APPROVAL


@desktop_view("GET")
def result(request: HttpRequest, account: Account, request_id: UUID, step_id: UUID) -> HttpResponse:
    turn = reading.turn(account, request_id)
    text = results.text_of(turn, reading.step(turn, step_id))
    return HttpResponse(text, content_type="text/plain; charset=utf-8")
