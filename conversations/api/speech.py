"""API views that say whether speech is set up, and take dictation."""

from functools import partial
from typing import IO, Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.attachments.speech import dictation, setup, wording
from conversations.log import membership
from conversations.models import Conversation
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import TextField, parsed_query
from pippa.base.api.schema import refusals
from pippa.base.http.downloads import CHUNK_BYTES


class SpeechSerializer(serializers.Serializer[Any]):
    available = serializers.BooleanField(help_text="Whether a speech model is set up.")
    message = serializers.CharField(allow_null=True, help_text="If none is, what to do about it.")
    settings_url = serializers.CharField(allow_null=True, help_text="For an owner, where to choose one.")
    recording_seconds = serializers.IntegerField(help_text="The longest recording.")
    dictation_seconds = serializers.IntegerField(help_text="The longest dictation.")


class DictationQuerySerializer(serializers.Serializer[Any]):
    conversation = serializers.UUIDField(
        default=None, help_text="Where the words will go. It may be private."
    )
    model = TextField(default="", max_length=200, help_text="Its model, if it is not stored yet.")
    project = serializers.UUIDField(default=None, help_text="Its project, if it is not stored yet.")


class DictationSerializer(serializers.Serializer[Any]):
    transcript = serializers.CharField(allow_blank=True)
    notice = serializers.CharField(allow_null=True, help_text="Says so if nothing was heard.")


class UnreadBody(BaseParser):
    """Accept any body, and leave it for the view. The CSRF check has a POST parsed, to look for its token."""

    media_type = "*/*"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None
    ) -> dict[str, Any]:
        return {}


class Speech(APIView):
    @extend_schema(responses=SpeechSerializer)
    def get(self, request: Request) -> Response:
        """Whether recordings can be transcribed, and their limits."""
        return Response(SpeechSerializer(setup.describe(account_of(request))).data)


class Dictation(APIView):
    parser_classes = (UnreadBody,)

    @extend_schema(
        parameters=[DictationQuerySerializer],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses=DictationSerializer,
        extensions=refusals(
            *("recording_damaged", "too_large", "no_speech_model", "speech_not_installed"),
            *("speech_not_private", "speech_refused", "speech_unreachable"),
        ),
    )
    def post(self, request: Request) -> Response:
        """Transcribe up to 5 minutes of sound. Nothing is stored."""
        account, query = account_of(request), parsed_query(DictationQuerySerializer, request)
        conversation = account.conversations.filter(public_id=query["conversation"]).first()
        if conversation is None:
            fields = membership.starting_fields(account, query["project"], {"model": query["model"]})
            conversation = Conversation(account=account, **fields)
        words = dictation.transcribe(conversation, iter(partial(request.read, CHUNK_BYTES), b""))
        notice = None if words else wording.HEARD_NOTHING
        return Response(DictationSerializer({"transcript": words, "notice": notice}).data)
