"""API views that submit, list, pin, cancel, retry and erase turns."""

from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits, log, reading
from conversations.browsing import days, pagers
from conversations.serializers import AttemptSerializer, TurnSerializer
from pippa.accounts import time_zone
from pippa.accounts.authentication import account_of, surface_of
from pippa.base.api.parsing import IdField, TextField, parsed, parsed_query
from pippa.base.api.schema import refusals
from pippa.errors import Refusal


class QuestionSerializer(serializers.Serializer[Any]):
    request_id = IdField()
    text = TextField(help_text="1 MB at most. It may be empty if there are attachments.")
    attachments = serializers.ListField(
        child=IdField(), required=False, allow_null=True, help_text="10 at most."
    )
    written_at = serializers.DateTimeField(
        required=False, allow_null=True, help_text="By the device's clock."
    )
    search_web = serializers.BooleanField(required=False, help_text="Search the web for it, then answer.")
    time_zone = TextField(required=False, help_text="The device's IANA zone, for Pippa's sense of now.")

    def validate_attachments(self, attachments: list[UUID] | None) -> list[UUID]:
        return attachments or []


class WindowQuerySerializer(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=1, default=reading.WINDOW_TURNS, help_text="200 at most.")
    before = serializers.IntegerField(min_value=0, required=False)
    after = serializers.IntegerField(min_value=0, required=False)
    date = serializers.DateField(
        required=False, help_text="Begin at the first turn of this day or later, or else at the last."
    )

    def validate_limit(self, limit: int) -> int:
        return min(limit, limits.PAGE_SIZE)


class WindowSerializer(serializers.Serializer[reading.Window]):
    results = TurnSerializer(many=True)
    has_more = serializers.BooleanField()


class RetrySerializer(serializers.Serializer[Any]):
    attempt = serializers.IntegerField(min_value=1, help_text="The turn's `attempt`, as the person saw it.")


class PinSerializer(serializers.Serializer[Any]):
    pinned = serializers.BooleanField()


class AttemptsSerializer(serializers.Serializer[Any]):
    results = AttemptSerializer(many=True)


def refuse_transcript(body: Any) -> None:
    if {"messages", "history", "context"} & set(body):
        raise Refusal(
            "transcript_refused", _("Send only the question. Pippa keeps the conversation herself.")
        )


class Turns(APIView):
    @extend_schema(
        operation_id="conversations_turns_list",
        parameters=[WindowQuerySerializer],
        responses=WindowSerializer,
    )
    def get(self, request: Request, conversation_id: UUID) -> Response:
        """The newest turns below seq `before`, or the first above `after`; oldest first."""
        query = parsed_query(WindowQuerySerializer, request)
        conversation = reading.conversation(account_of(request), conversation_id)
        if day := query.pop("date", None):
            query["after"] = days.first_seq(conversation, day) - 1
        window = reading.window(conversation, **query)
        return Response(WindowSerializer(window, context={"pagers": pagers.for_turns(window.results)}).data)

    @extend_schema(
        request=QuestionSerializer,
        responses={200: TurnSerializer, 201: TurnSerializer},
        extensions=refusals(
            "transcript_refused", "attachment_missing", "request_id_conflict", "turn_deleted"
        ),
    )
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Ask a question. The reply comes once it is on disk, and the same request again changes nothing."""
        refuse_transcript(request.data)
        account, question = account_of(request), parsed(QuestionSerializer, request.data)
        time_zone.remember(account, question.pop("time_zone", ""))
        turn, created = log.submit_turn(account, conversation_id, surface=surface_of(request), **question)
        return Response(
            TurnSerializer(turn, context={"is_new": created}).data, status=201 if created else 200
        )


class OneTurn(APIView):
    @extend_schema(responses=TurnSerializer)
    def get(self, request: Request, request_id: UUID) -> Response:
        """Only `turn_not_found` means that it has not arrived."""
        return Response(TurnSerializer(reading.turn(account_of(request), request_id)).data)

    @extend_schema(request=PinSerializer, responses=TurnSerializer, extensions=refusals("pins_too_large"))
    def patch(self, request: Request, request_id: UUID) -> Response:
        """A pinned turn is replayed word for word."""
        turn = log.pin_turn(account_of(request), request_id, **parsed(PinSerializer, request.data))
        return Response(TurnSerializer(turn).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, request_id: UUID) -> Response:
        """Erase the turn and all that was derived from it. Answers that quoted it are not touched."""
        log.erase_turn(account_of(request), request_id)
        return Response(status=204)


class Cancel(APIView):
    @extend_schema(request=None, responses=TurnSerializer)
    def post(self, request: Request, request_id: UUID) -> Response:
        """Stop the answer and keep what was written."""
        return Response(TurnSerializer(log.cancel_turn(account_of(request), request_id)).data)


class Retry(APIView):
    @extend_schema(
        request=RetrySerializer,
        responses=TurnSerializer,
        extensions=refusals("later_turn_answered", "nothing_to_retry"),
    )
    def post(self, request: Request, request_id: UUID) -> Response:
        """Ask for a new answer in place of `attempt`. Repeating the call changes nothing."""
        turn = log.retry_turn(account_of(request), request_id, **parsed(RetrySerializer, request.data))
        return Response(TurnSerializer(turn).data)


class Attempts(APIView):
    @extend_schema(responses=AttemptsSerializer)
    def get(self, request: Request, request_id: UUID) -> Response:
        """The turn's answers so far, oldest first."""
        turn = reading.turn(account_of(request), request_id)
        return Response(AttemptsSerializer({"results": reading.attempts(turn)}).data)
