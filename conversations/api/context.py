"""API views that show the prompt behind an answer, and preview the prompt for a draft."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import reading
from conversations.api.turns import refuse_transcript
from conversations.llm import budget
from conversations.log.turns import check_question
from conversations.memory import inspection, prompt
from conversations.models import PartKind
from conversations.tools import offer
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import TextField, parsed
from pippa.base.api.schema import refusals


class SeenFileSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    page = serializers.IntegerField(
        allow_null=True, help_text="Where the passage begins, in a file with pages."
    )


class PartSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField([kind.value for kind in PartKind])
    first_seq = serializers.IntegerField()
    last_seq = serializers.IntegerField()
    tokens = serializers.IntegerField()
    text = serializers.CharField(
        allow_null=True, help_text="Empty for `verbatim`. Null if it has been erased or written again since."
    )
    conversation_id = serializers.UUIDField(allow_null=True, help_text="Null if it has been deleted since.")
    project_id = serializers.UUIDField(allow_null=True, help_text="In its place, for a project's files.")
    title = serializers.CharField(help_text="Of that conversation or project.")
    files = SeenFileSerializer(many=True, help_text="The files that the text is from.")
    elsewhere = serializers.BooleanField(help_text="Recalled from another conversation, whose seq it has.")
    request_id = serializers.UUIDField(allow_null=True, help_text="Of a recalled or pinned turn.")
    created_at = serializers.DateTimeField(allow_null=True, help_text="Of a recalled or pinned turn.")
    not_exported = serializers.BooleanField(
        help_text="The answer was imported, and this part's text did not come with the export."
    )


class StandInSerializer(serializers.Serializer[Any]):
    seq = serializers.IntegerField(help_text="The file's turn, which may be the question's own.")
    name = serializers.CharField()
    tokens = serializers.IntegerField()
    text = serializers.CharField(allow_null=True, help_text="Null if the file has been erased since.")


class ToolsSerializer(serializers.Serializer[Any]):
    names = serializers.ListField(child=serializers.CharField(), help_text="The tools that were offered.")
    tokens = serializers.IntegerField(help_text="What their descriptions took.")
    step_tokens = serializers.IntegerField(help_text="What the turn's steps took in the last request.")


class ContextSerializer(serializers.Serializer[Any]):
    budget_tokens = serializers.IntegerField()
    used_tokens = serializers.IntegerField()
    turn_count = serializers.IntegerField(help_text="How many turns came before the question.")
    parts = PartSerializer(many=True)
    documents = StandInSerializer(many=True, help_text="What stood in for each long file.")
    tools = ToolsSerializer(allow_null=True)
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
    @extend_schema(responses=ContextSerializer, extensions=refusals("context_not_found"))
    def get(self, request: Request, request_id: UUID) -> Response:
        """The parts of the prompt behind the answer on show."""
        turn = reading.turn(account_of(request), request_id)
        return Response(ContextSerializer(inspection.for_turn(turn)).data)


class Preview(APIView):
    @extend_schema(
        request=DraftSerializer, responses=PreviewSerializer, extensions=refusals("transcript_refused")
    )
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """The prompt that this question would get. Stores nothing and waits for no model."""
        refuse_transcript(request.data)
        text = parsed(DraftSerializer, request.data)["text"]
        check_question(text)
        conversation = reading.conversation(account_of(request), conversation_id)
        room = budget.for_conversation(conversation)
        built = prompt.for_next_question(
            conversation, text, room, offer.for_next_question(conversation, text, room)
        )
        context = inspection.load_texts(conversation, conversation.turn_count + 1, built.describe())
        return Response(PreviewSerializer({**vars(context), "messages": built.messages}).data)
