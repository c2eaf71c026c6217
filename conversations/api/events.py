"""API views for the event streams of one turn and of a whole account."""

from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from conversations import reading
from conversations.streams.followers import AccountFollower, TurnFollower
from conversations.streams.sse import event_stream
from conversations.streams.watching import WatchingFollower
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import TextField, parsed_query
from pippa.base.api.schema import refusals

STREAM = (200, "text/event-stream")
LAST_EVENT_ID = OpenApiParameter("Last-Event-ID", location="header", description="Resume after this event.")

TURN_EVENTS = """\
An event's id names the attempt and the offset in its text. A finished turn replays its text and ends.

* `activity` `{"sentence"}`: what Pippa is doing, in the reader's language. While a step runs or waits,
  `beside_steps` is the sentence for a client that draws the steps.
* `delta` `{"text"}`: more of the answer, already stored.
* `step`: a step, as in the turn's `steps`, when it is new or has changed. A new stream sends them all.
* `restart` `{}`: a new attempt began, so drop the text and the steps so far.
* `done`: the turn. It is the last event."""

ACCOUNT_EVENTS = """\
The stream ends every few minutes. Open it again from the last id.

* `ready` `{}`: the stream is open.
* `conversation`: a conversation that changed.
* `turn` `{"conversation_id", "request_id", "seq", "status"}`: a turn that changed.
* `reload` `{}`: too much has changed to list."""


class EventSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(required=False)
    event = serializers.CharField()
    data = serializers.CharField(help_text="JSON.")  # type: ignore[assignment]


class ResumeSerializer(serializers.Serializer[Any]):
    after = TextField(default="", help_text="The last event's id. `Last-Event-ID` takes precedence.")


class TurnEventsQuerySerializer(ResumeSerializer):
    html = serializers.BooleanField(default=False, help_text="Add sanitised HTML to each `delta`.")
    watching = serializers.BooleanField(default=True, help_text="Reaching `done` marks the turn as seen.")


def _resumed(serializer: type[ResumeSerializer], request: Request) -> dict[str, Any]:
    query = parsed_query(serializer, request)
    # A browser reconnects to the address that it began with, so only the header is up to date.
    return query | {"after": request.headers.get("Last-Event-ID") or query["after"]}


class TurnEvents(APIView):
    @extend_schema(
        parameters=[TurnEventsQuerySerializer, LAST_EVENT_ID],
        responses={STREAM: OpenApiResponse(EventSerializer, TURN_EVENTS)},
        extensions=refusals("too_many_streams"),
    )
    def get(self, request: Request, request_id: UUID) -> StreamingHttpResponse:
        """Follow one answer as it is written."""
        turn = reading.turn(account_of(request), request_id)
        query = _resumed(TurnEventsQuerySerializer, request)
        follower = WatchingFollower if query.pop("watching") else TurnFollower
        return event_stream(follower(turn, **query), request)


class AccountEvents(APIView):
    @extend_schema(
        parameters=[ResumeSerializer, LAST_EVENT_ID],
        responses={STREAM: OpenApiResponse(EventSerializer, ACCOUNT_EVENTS)},
        extensions=refusals("too_many_streams"),
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """Follow everything that changes in the account."""
        follower = AccountFollower(account_of(request), **_resumed(ResumeSerializer, request))
        return event_stream(follower, request)
