"""The API view that searches an account's conversations."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits, reading
from conversations.recall.search import results
from conversations.recall.search.filters import Filters, Speaker
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import IdField, TextField, parsed_query
from pippa.base.api.schema import refusals


class SearchQuerySerializer(serializers.Serializer[Any]):
    q = TextField(max_length=results.LONGEST_QUERY, default="", help_text="Words. Nothing in it is syntax.")
    limit = serializers.IntegerField(min_value=1, default=results.PAGE, help_text="200 at most.")
    cursor = TextField(default="", help_text="`next` of the page before.")
    conversation = IdField(required=False, help_text="Search this one alone.")
    project = IdField(required=False, help_text="Search this project's conversations alone.")
    since = serializers.DateField(default=None, help_text="The first day, in the account's time zone.")
    until = serializers.DateField(default=None, help_text="The last day.")
    speaker = serializers.ChoiceField(Speaker.choices, default="", help_text="Who said all the words.")


class SearchResultSerializer(serializers.Serializer[Any]):
    conversation_id = serializers.UUIDField(allow_null=True, help_text="Null only for a project's file.")
    project_id = serializers.UUIDField(
        allow_null=True, help_text="Set for a file, which only `project` finds."
    )
    title = serializers.CharField()
    request_id = serializers.UUIDField(allow_null=True, help_text="Null for a title with no turn under it.")
    seq = serializers.IntegerField(allow_null=True)
    in_title = serializers.BooleanField(help_text="Found by its title. The turn is then the first one.")
    superseded = serializers.BooleanField(help_text="It is only in a version that lists do not show.")
    created_at = serializers.DateTimeField()
    snippet = serializers.CharField()
    snippet_html = serializers.CharField(source="snippet.html", help_text="Escaped, with matches in <mark>.")


class SearchResultsSerializer(serializers.Serializer[Any]):
    results = SearchResultSerializer(many=True)
    next = serializers.CharField(allow_null=True)


class Search(APIView):
    @extend_schema(
        parameters=[SearchQuerySerializer],
        responses=SearchResultsSerializer,
        extensions=refusals(
            "conversation_not_found", "conversation_deleted", "project_not_found", "project_deleted"
        ),
    )
    def get(self, request: Request) -> Response:
        """Find the turns and titles that hold all of these words: the exact phrase first, then the newest."""
        account, asked = account_of(request), parsed_query(SearchQuerySerializer, request)
        within = reading.conversation(account, asked["conversation"]) if "conversation" in asked else None
        project = reading.project(account, asked["project"]) if "project" in asked else None
        filters = Filters(asked["since"], asked["until"], asked["speaker"], project)
        limit = min(asked["limit"], limits.PAGE_SIZE)
        page = results.search(
            account, asked["q"], limit=limit, cursor=asked["cursor"], within=within, filters=filters
        )
        return Response(SearchResultsSerializer(page).data)
