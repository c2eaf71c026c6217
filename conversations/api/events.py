from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from conversations import reading
from conversations.streams.followers import AccountFollower, TurnFollower
from conversations.streams.sse import event_stream
from pippa.accounts.authentication import account_of
from pippa.api.parsing import TextField, parsed

STREAM = {(200, "text/event-stream"): str}


class ResumeSerializer(serializers.Serializer[Any]):
    after = TextField(default="", help_text="The last event's id. `Last-Event-ID` takes precedence.")


class TurnEventsQuerySerializer(ResumeSerializer):
    html = serializers.BooleanField(default=False, help_text="Add sanitised HTML to each `delta`.")


def _resumed(serializer: type[ResumeSerializer], request: Request) -> dict[str, Any]:
    query = parsed(serializer, request.query_params.dict())
    # A browser reconnects to the address that it began with, so only the header is up to date.
    return query | {"after": request.headers.get("Last-Event-ID") or query["after"]}


class TurnEvents(APIView):
    @extend_schema(parameters=[TurnEventsQuerySerializer], responses=STREAM)
    def get(self, request: Request, request_id: UUID) -> StreamingHttpResponse:
        """`activity`, `delta`, `restart` and, last, `done`."""
        turn = reading.turn(account_of(request), request_id)
        return event_stream(TurnFollower(turn, **_resumed(TurnEventsQuerySerializer, request)))


class AccountEvents(APIView):
    @extend_schema(parameters=[ResumeSerializer], responses=STREAM)
    def get(self, request: Request) -> StreamingHttpResponse:
        """`ready`, then `conversation` and `turn` for each change, or `reload` when there are too many."""
        return event_stream(AccountFollower(account_of(request), **_resumed(ResumeSerializer, request)))
