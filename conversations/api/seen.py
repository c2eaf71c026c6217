"""The API view through which a screen reports what it has shown."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import log
from conversations.serializers import ConversationSerializer
from pippa.accounts.authentication import account_of
from pippa.base.api.schema import refusals


class Seen(APIView):
    @extend_schema(
        request=None, responses=ConversationSerializer, extensions=refusals("conversation_deleted")
    )
    def post(self, request: Request, request_id: UUID) -> Response:
        """Report that this turn has been shown, which counts for those before it too."""
        return Response(ConversationSerializer(log.mark_seen(account_of(request), request_id)).data)
