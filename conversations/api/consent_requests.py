"""The API view that lists every step of an account that awaits consent."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import reading
from conversations.models import Step
from conversations.tools.serializers import StepSerializer
from pippa.accounts.authentication import account_of


class WaitingStepSerializer(serializers.Serializer[Step]):
    request_id = serializers.UUIDField(source="turn.request_id")
    conversation_id = serializers.UUIDField(source="turn.conversation.public_id")
    title = serializers.CharField(source="turn.conversation.title", help_text="The conversation's.")
    step = StepSerializer(source="*")


class WaitingStepsSerializer(serializers.Serializer[Any]):
    results = WaitingStepSerializer(many=True)


class ConsentRequests(APIView):
    @extend_schema(responses=WaitingStepsSerializer)
    def get(self, request: Request) -> Response:
        """The steps that await consent, in every conversation, oldest first."""
        waiting = reading.consent_requests(account_of(request))
        return Response(WaitingStepsSerializer({"results": waiting}).data)
