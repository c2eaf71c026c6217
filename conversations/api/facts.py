"""API views that list, add, edit and forget facts, and that read history for them."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import facts, limits
from conversations.facts import history, listing
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import IdField, TextField, parsed, parsed_query
from pippa.base.api.schema import refusals


class FactSourceSerializer(serializers.Serializer[Any]):
    conversation_id = serializers.UUIDField()
    title = serializers.CharField()
    request_id = serializers.UUIDField()
    seq = serializers.IntegerField()
    said_at = serializers.DateTimeField()
    quote = serializers.CharField(help_text="Empty once the fact is forgotten.")


class FactSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    text = serializers.CharField()
    status = serializers.CharField(help_text="`current` or `outdated`.")
    said_at = serializers.DateTimeField(help_text="When it was first said, or added.")
    outdated_at = serializers.DateTimeField(allow_null=True)
    by_hand = serializers.BooleanField(help_text="Added by the person.")
    imported_from = serializers.CharField(help_text="For an accepted suggestion: a product, or `pasted`.")
    edited = serializers.BooleanField()
    private = serializers.BooleanField(help_text="Known only in private conversations.")
    sources = FactSourceSerializer(many=True)


class FactsSerializer(serializers.Serializer[Any]):
    results = FactSerializer(many=True)
    next = serializers.CharField(allow_null=True)


class FactSourcesSerializer(serializers.Serializer[Any]):
    results = FactSourceSerializer(many=True)


class FactsQuerySerializer(serializers.Serializer[Any]):
    q = TextField(max_length=listing.LONGEST_QUERY, required=False, help_text="Words that it must hold.")
    status = serializers.ChoiceField(["current", "outdated"], required=False)
    limit = serializers.IntegerField(min_value=1, required=False, help_text="200 at most. Without it, all.")
    cursor = TextField(required=False, help_text="`next` of the page before.")

    def validate_limit(self, limit: int) -> int:
        return min(limit, limits.PAGE_SIZE)


class FactChangeSerializer(serializers.Serializer[Any]):
    text = TextField(help_text="1,000 characters at most. It is stored on one line.")


class NewFactSerializer(FactChangeSerializer):
    id = IdField()


class HistoryOfferSerializer(serializers.Serializer[Any]):
    unread = serializers.IntegerField(help_text="Messages that are neither read nor waiting to be.")
    calls = serializers.IntegerField(help_text="About how many requests reading them takes.")
    tokens = serializers.IntegerField(help_text="About how many tokens those requests hold.")
    obstacle = serializers.CharField(allow_null=True, help_text="`learning_off` or `no_model`.")
    waiting = serializers.IntegerField(help_text="Messages that the latest reading has yet to read.")
    done = serializers.IntegerField(help_text="Messages that it has read.")
    failing = serializers.BooleanField(help_text="The last request failed, and will be tried again.")


class Facts(APIView):
    @extend_schema(operation_id="facts_list", parameters=[FactsQuerySerializer], responses=FactsSerializer)
    def get(self, request: Request) -> Response:
        """What Pippa knows about the person, newest first."""
        page = listing.page(account_of(request), **parsed_query(FactsQuerySerializer, request))
        return Response(FactsSerializer(page).data)

    @extend_schema(
        request=NewFactSerializer,
        responses={200: FactSerializer, 201: FactSerializer},
        extensions=refusals("fact_forgotten"),
    )
    def post(self, request: Request) -> Response:
        """Add a fact. The same id again changes nothing."""
        body = parsed(NewFactSerializer, request.data)
        fact, created = facts.add_fact(account_of(request), body["id"], body["text"])
        return Response(FactSerializer(listing.entry(fact)).data, status=201 if created else 200)


class OneFact(APIView):
    @extend_schema(responses=FactSerializer)
    def get(self, request: Request, fact_id: UUID) -> Response:
        """The fact, with its sources."""
        return Response(FactSerializer(listing.entry(listing.fact(account_of(request), fact_id))).data)

    @extend_schema(request=FactChangeSerializer, responses=FactSerializer)
    def patch(self, request: Request, fact_id: UUID) -> Response:
        """Reword it. No later reading of the same words undoes that."""
        fact = facts.edit_fact(account_of(request), fact_id, **parsed(FactChangeSerializer, request.data))
        return Response(FactSerializer(listing.entry(fact)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, fact_id: UUID) -> Response:
        """Forget it for good. A fact that it replaced is current again."""
        facts.forget_fact(account_of(request), fact_id)
        return Response(status=204)


class Sources(APIView):
    @extend_schema(responses=FactSourcesSerializer)
    def get(self, request: Request, fact_id: UUID) -> Response:
        """The turns that still say it, even once it is forgotten, so that they can be erased."""
        fact = listing.fact(account_of(request), fact_id, forgotten_too=True)
        return Response(FactSourcesSerializer({"results": listing.sources(fact)}).data)


class History(APIView):
    @extend_schema(responses=HistoryOfferSerializer)
    def get(self, request: Request) -> Response:
        """What reading earlier and imported messages would take, and how far it has come."""
        return Response(HistoryOfferSerializer(history.offer(account_of(request))).data)

    @extend_schema(
        request=None, responses=HistoryOfferSerializer, extensions=refusals("learning_off", "no_model")
    )
    def post(self, request: Request) -> Response:
        """Start reading them. No message is read twice."""
        history.start(account_of(request))
        return self.get(request)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Stop reading them, and keep what has been learnt."""
        history.stop(account_of(request))
        return Response(status=204)
