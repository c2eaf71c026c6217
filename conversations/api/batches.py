"""The API view that stores several questions at once, for an outbox with a backlog."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits
from conversations.api.turns import refuse_transcript
from conversations.log.batches import submit_turns
from conversations.models import Turn
from pippa.accounts.authentication import account_of, surface_of
from pippa.base.api.parsing import IdField, TextField, parsed
from pippa.base.api.schema import refusals


class BatchedQuestionSerializer(serializers.Serializer[Any]):
    conversation_id = IdField()
    request_id = IdField()
    text = TextField()
    written_at = serializers.DateTimeField(required=False, allow_null=True)
    search_web = serializers.BooleanField(required=False)

    def to_internal_value(self, data: Any) -> Any:
        question = super().to_internal_value(data)
        refuse_transcript(data)
        if data.get("attachments"):
            raise serializers.ValidationError({"attachments": _("Send a message with files by itself.")})
        return question


class BatchSerializer(serializers.Serializer[Any]):
    turns = serializers.ListSerializer[Any](
        child=BatchedQuestionSerializer(),
        allow_empty=False,
        max_length=limits.BATCHED_TURNS,
        help_text="10 at most, without attachments, and with 20,000 characters between them.",
    )


class ReceiptSerializer(serializers.Serializer[Turn]):
    request_id = serializers.UUIDField()
    conversation_id = serializers.UUIDField(source="conversation.public_id")
    seq = serializers.IntegerField()
    text = serializers.CharField(source="typed")


class ReceiptsSerializer(serializers.Serializer[Any]):
    results = ReceiptSerializer(many=True)


class Batch(APIView):
    @extend_schema(
        request=BatchSerializer,
        responses=ReceiptsSerializer,
        extensions=refusals(
            "transcript_refused",
            "conversation_not_found",
            "conversation_deleted",
            "request_id_conflict",
            "turn_deleted",
        ),
    )
    def post(self, request: Request) -> Response:
        """Ask several questions, in order. All are stored or none, and a repeat changes nothing."""
        refuse_transcript(request.data)
        questions = parsed(BatchSerializer, request.data)["turns"]
        turns = submit_turns(account_of(request), questions, surface=surface_of(request))
        return Response(ReceiptsSerializer({"results": turns}).data)
