"""API views for the memories and instructions that wait for the person to accept them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits
from conversations.facts import suggestions
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import IdField, TextField, parsed
from pippa.base.api.schema import refusals


class SuggestionSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="public_id", help_text="An accepted fact has the same.")
    kind = serializers.CharField(help_text="`fact` or `instructions`.")
    text = serializers.CharField()
    imported_from = serializers.CharField(source="source", help_text="A product's name, or `pasted`.")
    project_id = serializers.UUIDField(allow_null=True, help_text="The project that instructions are for.")
    project_name = serializers.CharField(allow_null=True, help_text="Null until the project is imported.")


class SuggestionsSerializer(serializers.Serializer[Any]):
    results = SuggestionSerializer(many=True, help_text="The first 200. Decide those to see the rest.")
    count = serializers.IntegerField()


class PasteSerializer(serializers.Serializer[Any]):
    text = TextField(help_text="One memory to a line. 100,000 characters at most.")


class PastedSerializer(serializers.Serializer[Any]):
    new = serializers.IntegerField()
    known = serializers.IntegerField(help_text="Waiting already, or accepted, declined or forgotten.")
    too_many = serializers.IntegerField(help_text="Left out, because 2,000 are waiting.")


class DecisionsSerializer(serializers.Serializer[Any]):
    accept = serializers.ListField(child=IdField(), max_length=limits.SUGGESTIONS, required=False)
    decline = serializers.ListField(child=IdField(), max_length=limits.SUGGESTIONS, required=False)


class Suggestions(APIView):
    @extend_schema(operation_id="suggestions_list", responses=SuggestionsSerializer)
    def get(self, request: Request) -> Response:
        """The memories and instructions from imports that are yet to be accepted or declined."""
        return _listed(request)

    @extend_schema(request=PasteSerializer, responses={200: PastedSerializer, 201: PastedSerializer})
    def post(self, request: Request) -> Response:
        """Offer a pasted list of memories. The same list again changes nothing."""
        counts = suggestions.paste(account_of(request), **parsed(PasteSerializer, request.data))
        status = 201 if counts[suggestions.Offered.NEW] else 200
        return Response({each.value: counts[each] for each in suggestions.Offered}, status=status)


class Decisions(APIView):
    @extend_schema(
        request=DecisionsSerializer,
        responses=SuggestionsSerializer,
        extensions=refusals("suggestion_not_found", "project_missing"),
    )
    def post(self, request: Request) -> Response:
        """Accept some and decline others, and list what is left. A decided one stays as it is."""
        suggestions.decide(account_of(request), **parsed(DecisionsSerializer, request.data))
        return _listed(request)


def _listed(request: Request) -> Response:
    waiting = suggestions.waiting(account_of(request))
    page = {"results": waiting[: limits.PAGE_SIZE], "count": waiting.count()}
    return Response(SuggestionsSerializer(page).data)
