"""API views that upload and download attachments."""

from functools import partial
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import log, reading
from conversations.log import files
from conversations.memory import document_job
from conversations.models import Attachment
from conversations.serializers import AttachmentSerializer
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import TextField, parsed_query
from pippa.base.api.schema import refusals
from pippa.base.database import release_connection
from pippa.base.http.downloads import CHUNK_BYTES, download_file
from pippa.errors import NotFound


class UploadQuerySerializer(serializers.Serializer[Any]):
    name = TextField(default="", help_text="Its ending decides `content_type`, unless the file is sound.")
    voice_note = serializers.BooleanField(
        default=False, help_text="It is the person speaking. Any other recording is read as a document."
    )


class OneAttachment(APIView):
    @extend_schema(
        parameters=[
            UploadQuerySerializer,
            OpenApiParameter("X-Content-SHA256", location="header", description="Of the bytes, in hex."),
        ],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={200: AttachmentSerializer, 201: AttachmentSerializer},
        extensions=refusals(
            "attachment_incomplete", "attachment_conflict", "too_large", "too_many_uploads", "upload_stalled"
        ),
    )
    def put(self, request: Request, attachment_id: UUID) -> Response:
        """Upload up to 50 MB. An upload that no turn claims within 24 hours is removed."""
        length = request.headers.get("Content-Length")
        release_connection()
        attachment, created = log.store_attachment(
            account_of(request),
            attachment_id,
            iter(partial(request.read, CHUNK_BYTES), b""),
            size=int(length) if length else None,
            sha256=request.headers.get("X-Content-SHA256", "").strip().lower() or None,
            **parsed_query(UploadQuerySerializer, request),
        )
        return Response(AttachmentSerializer(attachment).data, status=201 if created else 200)

    @extend_schema(
        parameters=[OpenApiParameter("Range", location="header", description="One range of bytes.")],
        responses={(200, "*/*"): OpenApiTypes.BINARY, (206, "*/*"): OpenApiTypes.BINARY},
        extensions=refusals("range_not_satisfiable"),
    )
    def get(self, request: Request, attachment_id: UUID) -> StreamingHttpResponse:
        """The bytes as they were uploaded, always as a download."""
        attachment = reading.attachment(account_of(request), attachment_id)
        # A script tag ignores Content-Disposition, and the pages trust scripts from this origin.
        executable = any(kind in attachment.content_type for kind in ("script", "css", "html", "xml", "wasm"))
        content_type = "application/octet-stream" if executable else attachment.content_type
        response = download_file(
            files.path(attachment.file_key),
            name=attachment.name,
            content_type=content_type,
            byte_range=request.headers.get("Range", ""),
        )
        response["Accept-Ranges"] = "bytes"
        if attachment.is_recording:
            # A player fetches it unasked, and erasing cannot reach a browser's cache.
            response["Cache-Control"] = "no-store"
        return response


class ReadRest(APIView):
    @extend_schema(request=None, responses=AttachmentSerializer)
    def post(self, request: Request, attachment_id: UUID) -> Response:
        """Have the `unread_rest` of a very long file summarised. Without one, nothing changes."""
        return Response(AttachmentSerializer(document_job.read_rest(account_of(request), attachment_id)).data)


class Picture(APIView):
    @extend_schema(
        responses={(200, "image/jpeg"): OpenApiTypes.BINARY}, extensions=refusals("picture_not_found")
    )
    def get(self, request: Request, attachment_id: UUID) -> StreamingHttpResponse:
        """A photo as models get it: upright, downsized and without its location."""
        attachment = reading.attachment(account_of(request), attachment_id)
        path = files.picture_path(attachment.file_key)
        if attachment.reading != Attachment.Reading.PICTURE or not path.exists():
            raise NotFound("picture_not_found", _("That attachment has not been read as a picture."))
        return download_file(path, name="picture.jpg", content_type="image/jpeg")
