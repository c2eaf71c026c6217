from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits, reading
from conversations.recall import search
from pippa.accounts.authentication import account_of
from pippa.api.parsing import IdField, TextField, parsed
from pippa.api.schema import refusals


class SearchQuerySerializer(serializers.Serializer[Any]):
    q = TextField(max_length=search.LONGEST_QUERY, default="", help_text="Words. Nothing in it is syntax.")
    limit = serializers.IntegerField(min_value=1, default=search.PAGE, help_text="200 at most.")
    conversation = IdField(required=False, help_text="Search this one alone.")


class SearchResultSerializer(serializers.Serializer[Any]):
    conversation_id = serializers.UUIDField()
    title = serializers.CharField()
    request_id = serializers.UUIDField()
    seq = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    snippet = serializers.CharField()
    snippet_html = serializers.CharField(source="snippet.html", help_text="Escaped, with matches in <mark>.")


class SearchResultsSerializer(serializers.Serializer[Any]):
    results = SearchResultSerializer(many=True)


class Search(APIView):
    @extend_schema(
        parameters=[SearchQuerySerializer],
        responses=SearchResultsSerializer,
        extensions=refusals("conversation_not_found", "conversation_deleted"),
    )
    def get(self, request: Request) -> Response:
        """The turns that hold all of these words: those with the phrase as typed first, then the newest."""
        account, asked = account_of(request), parsed(SearchQuerySerializer, request.query_params)
        within = reading.conversation(account, asked["conversation"]) if "conversation" in asked else None
        found = search.search(account, asked["q"], limit=min(asked["limit"], limits.PAGE_SIZE), within=within)
        return Response(SearchResultsSerializer({"results": found}).data)
