"""API views that list, create, fork, change and delete conversations, and list the models."""

from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits, log, reading
from conversations.llm import offers, selection
from conversations.log.conversations import check_model
from conversations.serializers import ConversationSerializer
from pippa.accounts.authentication import account_of, surface_of
from pippa.accounts.models import Surface
from pippa.base.api.parsing import IdField, TextField, parsed, parsed_query
from pippa.base.api.schema import refusals


class ForkSerializer(serializers.Serializer[Any]):
    conversation_id = IdField(source="source_id")
    before_seq = serializers.IntegerField(min_value=1, max_value=2**31 - 1)


class ConversationChangeSerializer(serializers.Serializer[Any]):
    title = TextField(max_length=limits.TITLE_CHARACTERS, required=False)
    starred = serializers.BooleanField(required=False)
    archived = serializers.BooleanField(required=False)
    kept_apart = serializers.BooleanField(required=False, help_text="One value for a whole family of forks.")
    project_id = IdField(required=False, allow_null=True, help_text="One value for a whole family of forks.")
    temporary = serializers.BooleanField(
        required=False, help_text="Only a new one can be. False keeps it, with its whole family."
    )
    model = TextField(
        max_length=200, required=False, help_text="One of /api/models, or empty for the default."
    )
    confirm = serializers.BooleanField(
        required=False, help_text="The person agrees that `model` takes a private one off its connection."
    )


class NewConversationSerializer(ConversationChangeSerializer):
    id = IdField()
    title = TextField(max_length=limits.TITLE_CHARACTERS, allow_null=True, required=False)
    origin_surface = serializers.ChoiceField(
        Surface.choices, required=False, help_text="The caller's surface by default. It never changes."
    )
    fork_of = ForkSerializer(required=False, allow_null=True, help_text="Start with a copy of earlier turns.")
    version_of = ForkSerializer(
        required=False, allow_null=True, help_text="The same, to edit the question at `before_seq`."
    )

    def validate(self, body: dict[str, Any]) -> dict[str, Any]:
        if edited := body.pop("version_of", None):
            if body.get("fork_of"):
                raise serializers.ValidationError(_("Send fork_of or version_of, not both."))
            body["fork_of"] = {**edited, "as_version": True}
        return body


class DeletionQuerySerializer(serializers.Serializer[Any]):
    family = serializers.BooleanField(default=False, help_text="Delete its original and all forks too.")


class ConversationsSerializer(serializers.Serializer[Any]):
    results = ConversationSerializer(many=True)


class PageQuerySerializer(serializers.Serializer[Any]):
    limit = serializers.IntegerField(
        min_value=1, default=reading.PAGE_CONVERSATIONS, help_text="200 at most."
    )
    cursor = TextField(required=False, help_text="`next` of the page before.")
    archived = serializers.BooleanField(default=False)
    starred = serializers.BooleanField(required=False)
    project = IdField(required=False, help_text="List this project's alone.")
    superseded = serializers.BooleanField(required=False, help_text="False lists one version of each.")

    def validate_limit(self, limit: int) -> int:
        return min(limit, limits.PAGE_SIZE)


class PageSerializer(serializers.Serializer[reading.Page]):
    results = ConversationSerializer(many=True)
    next = serializers.CharField(allow_null=True)


class OfferSerializer(serializers.Serializer[offers.Offer]):
    id = serializers.CharField()
    name = serializers.CharField()
    connection = serializers.CharField()
    private = serializers.BooleanField()


class ModelsSerializer(serializers.Serializer[Any]):
    results = serializers.ListField(child=serializers.CharField(), help_text="The default comes first.")
    built_in = serializers.BooleanField()
    models = OfferSerializer(many=True, help_text="The same models, each with its connection.")
    unlisted = serializers.ListField(
        child=serializers.CharField(), help_text="The connections that gave no list of models just now."
    )


class Conversations(APIView):
    @extend_schema(
        operation_id="conversations_list",
        parameters=[PageQuerySerializer],
        responses=PageSerializer,
        extensions=refusals("project_not_found", "project_deleted"),
    )
    def get(self, request: Request) -> Response:
        """Every surface's conversations, latest activity first."""
        query = parsed_query(PageQuerySerializer, request)
        if "project" in query:
            query["project"] = reading.project(account_of(request), query["project"])
        return Response(PageSerializer(reading.conversations(account_of(request), **query)).data)

    @extend_schema(
        request=NewConversationSerializer,
        responses={200: ConversationSerializer, 201: ConversationSerializer},
        extensions=refusals("conversation_deleted", "conversation_not_found", "confirmation_required"),
    )
    def post(self, request: Request) -> Response:
        """Start a conversation, or a fork of one. The same id again changes nothing."""
        account, body = account_of(request), parsed(NewConversationSerializer, request.data)
        public_id, fork_of = body.pop("id"), body.pop("fork_of", None) or {}
        if body.pop("confirm", False) and fork_of:
            fork_of["confirm"] = True
        if fork_of:
            # A fork is in its family's project.
            body.pop("project_id", None)
        # A repeat succeeds even if its model has been withdrawn since.
        if "model" in body and not account.conversations.filter(public_id=public_id).exists():
            check_model(account, body["model"])
        fields = {"origin_surface": surface_of(request), **body, "title": body.get("title") or ""}
        start = log.fork_conversation if fork_of else log.create_conversation
        conversation, created = start(account, public_id, **fields, **fork_of)
        return Response(ConversationSerializer(conversation).data, status=201 if created else 200)


class OneConversation(APIView):
    @extend_schema(responses=ConversationSerializer)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        """The conversation, without its turns."""
        return Response(
            ConversationSerializer(reading.conversation(account_of(request), conversation_id)).data
        )

    @extend_schema(
        request=ConversationChangeSerializer,
        responses=ConversationSerializer,
        extensions=refusals(
            "confirmation_required", "project_not_found", "project_deleted", "temporary_conversation"
        ),
    )
    def patch(self, request: Request, conversation_id: UUID) -> Response:
        """Change only the fields that are sent."""
        changes = parsed(ConversationChangeSerializer, request.data)
        conversation = log.update_conversation(account_of(request), conversation_id, **changes)
        return Response(ConversationSerializer(conversation).data)

    @extend_schema(parameters=[DeletionQuerySerializer], responses={204: None})
    def delete(self, request: Request, conversation_id: UUID) -> Response:
        """Erase its text and files for good. Repeating the call changes nothing."""
        query = parsed_query(DeletionQuerySerializer, request)
        log.delete_conversation(account_of(request), conversation_id, **query)
        return Response(status=204)


class Family(APIView):
    @extend_schema(responses=ConversationsSerializer)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        """The other members of its family, oldest first: its original, and all their forks."""
        conversation = reading.conversation(account_of(request), conversation_id)
        return Response(ConversationsSerializer({"results": reading.relatives(conversation)}).data)


class ShowVersion(APIView):
    @extend_schema(request=None, responses=ConversationSerializer)
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Make this the version that lists show. Asking a question in it does the same."""
        return Response(ConversationSerializer(log.show_version(account_of(request), conversation_id)).data)


class GivenTitles(APIView):
    @extend_schema(responses=ConversationsSerializer)
    def get(self, request: Request, request_id: UUID) -> Response:
        """The conversations whose chosen or imported title may describe this turn, even once it is erased."""
        turn = reading.turn(account_of(request), request_id, erased_too=True)
        return Response(ConversationsSerializer({"results": reading.given_titles(turn.conversation)}).data)


class Models(APIView):
    @extend_schema(responses=ModelsSerializer)
    def get(self, request: Request) -> Response:
        """The models that a conversation can switch among, from every connection."""
        offered = offers.for_account(account_of(request))
        built_in = selection.is_built_in(selection.default_model())
        return Response(
            ModelsSerializer({"results": offered.ids, "built_in": built_in, **vars(offered)}).data
        )
