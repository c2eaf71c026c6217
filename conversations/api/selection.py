"""API views that archive or delete several conversations at once."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits
from conversations.log import selection
from conversations.reminders.listing import in_conversations
from conversations.reminders.serializers import BriefReminderSerializer
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import IdField, parsed


class SelectionSerializer(serializers.Serializer[Any]):
    conversation_ids = serializers.ListField(
        child=IdField(), max_length=limits.SELECTION, help_text="Each stands for all its versions."
    )


class ArchivingSerializer(SelectionSerializer):
    archived = serializers.BooleanField(default=True)


class DeletingSerializer(SelectionSerializer):
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would go.")


class DeletedSerializer(serializers.Serializer[Any]):
    conversation_ids = serializers.ListField(child=serializers.UUIDField(), help_text="With every version.")
    reminders = BriefReminderSerializer(many=True, help_text="Those that end with them.")


class Archive(APIView):
    @extend_schema(request=ArchivingSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Archive these, or bring them back. Unknown and deleted ones are skipped."""
        body = parsed(ArchivingSerializer, request.data)
        selection.archive_conversations(account_of(request), body.pop("conversation_ids"), **body)
        return Response(status=204)


class Delete(APIView):
    @extend_schema(request=DeletingSerializer, responses=DeletedSerializer)
    def post(self, request: Request) -> Response:
        """Erase these for good. Unknown and deleted ones are skipped."""
        account, body = account_of(request), parsed(DeletingSerializer, request.data)
        going = selection.with_versions(account, body["conversation_ids"])
        report = DeletedSerializer(
            {
                "conversation_ids": list(going.values_list("public_id", flat=True)),
                "reminders": in_conversations(account, going),
            }
        ).data
        if not body["dry_run"]:
            selection.delete_conversations(account, body["conversation_ids"])
        return Response(report)
