"""API views for the owner's connections and choices of models, and for everyone's token usage."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.llm import usage
from conversations.models import Connection, Usage
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import TextField, parsed, parsed_query
from pippa.base.api.schema import refusals
from pippa.base.text import storable
from pippa.errors import Refusal
from pippa.preferences import connections

MOST_MEMBER_MODELS = 1000


class ConnectionChangeSerializer(serializers.Serializer[Any]):
    provider = TextField(required=False, help_text=f"One of {', '.join(connections.PROVIDERS)}.")
    url = TextField(max_length=500, required=False, help_text="Empty for the provider's own address.")
    key = TextField(max_length=1000, required=False, help_text="A new address forgets the one saved.")
    private = serializers.BooleanField(required=False)
    member_models = serializers.ListField(
        child=TextField(max_length=200),
        max_length=MOST_MEMBER_MODELS,
        allow_null=True,
        required=False,
        help_text="The names, without their provider, of the models that members may use. Null for all.",
    )


class NewConnectionSerializer(ConnectionChangeSerializer):
    name = TextField(max_length=Connection.NAME_CHARACTERS, help_text="It never changes.")
    provider = TextField(help_text=f"One of {', '.join(connections.PROVIDERS)}.")


class ConnectionSerializer(serializers.Serializer[connections.Entry]):
    name = serializers.CharField()
    provider = serializers.CharField()
    url = serializers.CharField()
    has_key = serializers.BooleanField(help_text="The key itself is never given back.")
    private = serializers.BooleanField(help_text="What is said to it reaches none that is not private.")
    member_models = serializers.ListField(child=serializers.CharField(), allow_null=True)
    default = serializers.BooleanField(help_text="The one that the environment or the Model page names.")


class ConnectionsSerializer(serializers.Serializer[Any]):
    results = ConnectionSerializer(many=True)


class ModelChoicesSerializer(serializers.Serializer[Any]):
    answers = TextField(max_length=200, required=False, help_text="Empty for the default connection's.")
    summaries = TextField(max_length=200, required=False, help_text="Empty for the one that answers.")
    embeddings = TextField(max_length=200, required=False, help_text="Empty for none.")
    speech = TextField(max_length=200, required=False, help_text="Empty for none.")


class UsageQuerySerializer(serializers.Serializer[Any]):
    month = serializers.DateField(input_formats=["%Y-%m"], required=False, help_text="Such as 2026-12.")


class UsageSerializer(serializers.ModelSerializer[Usage]):
    account = serializers.CharField(source="account.username")
    month = serializers.SerializerMethodField(help_text="Such as 2026-12, in UTC.")

    class Meta:
        model = Usage
        fields = read_only_fields = (
            *("account", "month", "model", "requests"),
            *("prompt_tokens", "reply_tokens", "estimated_tokens"),
        )

    def get_month(self, row: Usage) -> str:
        return f"{row.month:%Y-%m}"


class UsagesSerializer(serializers.Serializer[Any]):
    results = UsageSerializer(many=True)


class OwnerOnly(Refusal):
    status = 403


class OwnersView(APIView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if not account_of(request).is_superuser:
            raise OwnerOnly("owner_only", _("Only an owner can do that."))


class Connections(OwnersView):
    @extend_schema(
        operation_id="connections_list", responses=ConnectionsSerializer, extensions=refusals("owner_only")
    )
    def get(self, request: Request) -> Response:
        """Every connection, the default one first."""
        return Response(ConnectionsSerializer({"results": connections.listed()}).data)

    @extend_schema(
        request=NewConnectionSerializer,
        responses={200: ConnectionSerializer, 201: ConnectionSerializer},
        extensions=refusals("owner_only", "connection_exists"),
    )
    def post(self, request: Request) -> Response:
        """Add a connection. The same request again changes nothing."""
        entry, created = connections.add(**parsed(NewConnectionSerializer, request.data))
        return Response(ConnectionSerializer(entry).data, status=201 if created else 200)


class OneConnection(OwnersView):
    @extend_schema(responses=ConnectionSerializer, extensions=refusals("owner_only", "connection_not_found"))
    def get(self, request: Request, name: str) -> Response:
        """The connection, without its key."""
        return Response(ConnectionSerializer(connections.entry(name)).data)

    @extend_schema(
        request=ConnectionChangeSerializer,
        responses=ConnectionSerializer,
        extensions=refusals("owner_only", "connection_not_found", "default_connection"),
    )
    def patch(self, request: Request, name: str) -> Response:
        """Change only the fields that are sent. Of the default connection, `private` and `member_models`."""
        changes = parsed(ConnectionChangeSerializer, request.data)
        if isinstance(request.data, dict) and request.data.get("name", name) != name:
            raise Refusal(
                "invalid", _("A connection's name is part of its models' names, and cannot change.")
            )
        return Response(ConnectionSerializer(connections.change(storable(name), **changes)).data)

    @extend_schema(responses={204: None}, extensions=refusals("owner_only", "default_connection"))
    def delete(self, request: Request, name: str) -> Response:
        """Delete it with its key. Repeating the call changes nothing."""
        connections.remove(storable(name))
        return Response(status=204)


class ModelChoices(OwnersView):
    @extend_schema(responses=ModelChoicesSerializer, extensions=refusals("owner_only"))
    def get(self, request: Request) -> Response:
        """The model of each job."""
        return Response(connections.choices())

    @extend_schema(
        request=ModelChoicesSerializer,
        responses=ModelChoicesSerializer,
        extensions=refusals("owner_only", "set_by_environment", "connection_not_found"),
    )
    def patch(self, request: Request) -> Response:
        """Choose the models of the jobs that are sent, from any connection."""
        connections.choose(parsed(ModelChoicesSerializer, request.data))
        return self.get(request)


class TokenUsage(APIView):
    @extend_schema(parameters=[UsageQuerySerializer], responses=UsagesSerializer)
    def get(self, request: Request) -> Response:
        """Tokens by account, model and month, latest first. An owner gets every account's."""
        rows = usage.visible_to(account_of(request)).filter(**parsed_query(UsageQuerySerializer, request))
        return Response(UsagesSerializer({"results": rows}).data)
