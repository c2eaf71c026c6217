"""The API view for a person's own preferences."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.tools.web import config as web_config
from conversations.web.memory_models import MemoryModels
from pippa.accounts import preferences, time_zone
from pippa.accounts.authentication import account_of
from pippa.accounts.models import LONGEST_INSTRUCTIONS
from pippa.base.api.parsing import TextField, parsed


class AccountChangeSerializer(serializers.Serializer[Any]):
    instructions = TextField(max_length=LONGEST_INSTRUCTIONS, required=False)
    time_zone = TextField(required=False, help_text="An IANA name, such as Asia/Seoul.")
    recall_across = serializers.BooleanField(required=False)
    learn_facts = serializers.BooleanField(required=False)
    memory_offer_pending = serializers.BooleanField(
        required=False, help_text="False declines the offer. An offer that has ended stays so."
    )

    def validate_time_zone(self, name: str) -> str:
        if not time_zone.is_known(name):
            raise serializers.ValidationError(_("Give a time zone’s name, such as Asia/Seoul."))
        return name

    def validate(self, changes: dict[str, Any]) -> dict[str, Any]:
        # Ignored, not refused, so that a client can send back the account that it read.
        if changes.get("memory_offer_pending"):
            del changes["memory_offer_pending"]
        return changes


class AccountSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(source="account.username")
    instructions = serializers.CharField(source="account.instructions")
    time_zone = serializers.CharField(source="account.time_zone")
    recall_across = serializers.BooleanField(source="account.recall_across")
    learn_facts = serializers.BooleanField(source="account.learn_facts")
    memory_offer_pending = serializers.BooleanField(
        source="account.memory_offer_pending", help_text="The person is yet to be offered the two switches."
    )
    answering_model = serializers.CharField(
        source="models.answering_model",
        allow_null=True,
        help_text="Is sent facts and recalled passages. Null for the built-in model.",
    )
    summary_model = serializers.CharField(
        source="models.summary_model",
        allow_null=True,
        help_text="Reads messages for facts. Null for the built-in model, which proposes none.",
    )
    web_is_on = serializers.BooleanField(help_text="The owner lets Pippa search the web and read pages.")


class OwnAccount(APIView):
    @extend_schema(responses=AccountSerializer)
    def get(self, request: Request) -> Response:
        """The caller's preferences, and the models that memory sends their words to."""
        shown = {"account": account_of(request), "models": MemoryModels.current()}
        return Response(AccountSerializer(shown | {"web_is_on": web_config.is_on()}).data)

    @extend_schema(request=AccountChangeSerializer, responses=AccountSerializer)
    def patch(self, request: Request) -> Response:
        """Change the given preferences. Setting either memory switch ends the offer of them."""
        preferences.update(account_of(request), **parsed(AccountChangeSerializer, request.data))
        return self.get(request)
