"""The API view that lists an account's attachments."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits
from conversations.browsing import files
from conversations.serializers import AttachmentSerializer
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import TextField, parsed_query


class FilesQuerySerializer(serializers.Serializer[Any]):
    order = serializers.ChoiceField(files.Order.choices, required=False)
    limit = serializers.IntegerField(min_value=1, default=files.PAGE_FILES, help_text="200 at most.")
    cursor = TextField(required=False, help_text="`next` of the page before.")

    def validate_limit(self, limit: int) -> int:
        return min(limit, limits.PAGE_SIZE)


class ListedFileSerializer(serializers.Serializer[files.File]):
    attachment = AttachmentSerializer()
    created_at = serializers.DateTimeField(source="turn.created_at")
    conversation_id = serializers.UUIDField(source="conversation.public_id", allow_null=True)
    project_id = serializers.UUIDField(source="project.public_id", allow_null=True)
    seq = serializers.IntegerField(source="turn.seq")
    title = serializers.SerializerMethodField(help_text="Of its conversation, or its project's name.")

    def get_title(self, file: files.File) -> str:
        return file.project.name if file.project else file.turn.conversation.title


class FilesSerializer(serializers.Serializer[files.Page]):
    results = ListedFileSerializer(many=True)
    next = serializers.CharField(allow_null=True)
    count = serializers.IntegerField()
    size = serializers.IntegerField(help_text="Of all of them, in bytes.")


class Files(APIView):
    @extend_schema(
        operation_id="attachments_list", parameters=[FilesQuerySerializer], responses=FilesSerializer
    )
    def get(self, request: Request) -> Response:
        """The files in every message and project, each with one place where it is."""
        page = files.page(account_of(request), **parsed_query(FilesQuerySerializer, request))
        return Response(FilesSerializer(page).data)
