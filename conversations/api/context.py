"""What Pippa saw, and what she would see."""

from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import reading
from conversations.api.turns import refuse_transcript
from conversations.continuity import budget, prompt
from conversations.continuity.parts import Kind
from conversations.log.turns import check_question
from pippa.accounts.authentication import account_of
from pippa.api.parsing import TextField, parsed
from pippa.errors import NotFound


class PartSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField([kind.value for kind in Kind])
    first_seq = serializers.IntegerField()
    last_seq = serializers.IntegerField()
    tokens = serializers.IntegerField()


class ContextSerializer(serializers.Serializer[Any]):
    budget_tokens = serializers.IntegerField()
    used_tokens = serializers.IntegerField()
    parts = PartSerializer(many=True)
    yielded = serializers.ListField(
        child=serializers.CharField(), help_text="What gave way for lack of room."
    )


class MessageSerializer(serializers.Serializer[Any]):
    role = serializers.CharField()
    content = serializers.CharField(source="text")


class PreviewSerializer(ContextSerializer):
    messages = MessageSerializer(many=True)


class DraftSerializer(serializers.Serializer[Any]):
    text = TextField()


class TurnContext(APIView):
    @extend_schema(responses=ContextSerializer)
    def get(self, request: Request, request_id: UUID) -> Response:
        """The parts of the prompt behind the answer on show."""
        turn = reading.turn(account_of(request), request_id)
        if turn.reply is None or not turn.reply.context:
            raise NotFound("context_not_found", _("Pippa has built no prompt for this message."))
        return Response(ContextSerializer(turn.reply.context).data)


class Preview(APIView):
    @extend_schema(request=DraftSerializer, responses=PreviewSerializer)
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """The prompt that this question would get. Stores nothing and waits for no model."""
        refuse_transcript(request.data)
        text = parsed(DraftSerializer, request.data)["text"]
        check_question(text)
        conversation = reading.conversation(account_of(request), conversation_id)
        built = prompt.for_next_question(conversation, text, budget.for_conversation(conversation))
        return Response(PreviewSerializer({**built.describe(), "messages": built.messages}).data)
