"""API views through which a device or a browser subscribes to pushes."""

from base64 import b64decode
from typing import Any

from django.utils.translation import get_language
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from outbox.push import protocol, queueing, subscriptions
from outbox.push.models import LONGEST_ENDPOINT, Subscription
from pippa.base.api.parsing import TextField, parsed
from pippa.base.api.schema import refusals
from pippa.base.http import guard
from pippa.errors import Conflict


def _decoded(text: str) -> bytes:
    """Decode base64url, with its padding or without. What is not that gives no bytes."""
    unpadded = text.rstrip("=")
    try:
        return b64decode(unpadded + "=" * (-len(unpadded) % 4), altchars=b"-_", validate=True)
    except ValueError:
        return b""


class PushKeySerializer(serializers.Serializer[Any]):
    public_key = serializers.CharField(help_text="The `applicationServerKey`, in base64url.")


class SubscriptionKeysSerializer(serializers.Serializer[Any]):
    p256dh = TextField(max_length=100)
    auth = TextField(max_length=100)

    def validate_p256dh(self, text: str) -> bytes:
        if not protocol.is_public_key(point := _decoded(text)):
            raise serializers.ValidationError(_("This must be an uncompressed P-256 key, in base64url."))
        return point

    def validate_auth(self, text: str) -> bytes:
        if len(secret := _decoded(text)) != 16:
            raise serializers.ValidationError(_("This must be 16 bytes, in base64url."))
        return secret


class SubscriptionSerializer(serializers.Serializer[Any]):
    endpoint = TextField(max_length=LONGEST_ENDPOINT)
    keys = SubscriptionKeysSerializer()
    show_text = serializers.BooleanField(
        allow_null=True, default=None, help_text="Whether pushes quote her. At first true, then as last set."
    )

    def validate_endpoint(self, endpoint: str) -> str:
        try:
            guard.check(endpoint, https_only=True)
        except guard.GuardError:
            raise serializers.ValidationError(_("A push service needs a public https address.")) from None
        return endpoint


class PushStateSerializer(serializers.Serializer[Any]):
    subscribed = serializers.BooleanField()
    retired = serializers.BooleanField(help_text="The push service has ended it. Subscribe afresh.")
    show_text = serializers.BooleanField()


def _state(subscription: Subscription | None) -> Response:
    state = {
        "subscribed": subscription is not None,
        "retired": subscription is not None and subscription.retired,
        "show_text": subscription is None or subscription.show_text,
    }
    return Response(PushStateSerializer(state).data)


class PublicKey(APIView):
    @extend_schema(responses=PushKeySerializer)
    def get(self, request: Request) -> Response:
        """The key that this engine signs its pushes with. It is made on first use."""
        return Response({"public_key": protocol.public_key()})


class OwnSubscription(APIView):
    @extend_schema(responses=PushStateSerializer)
    def get(self, request: Request) -> Response:
        """Whether the calling device, or signed-in browser, gets pushes."""
        return _state(subscriptions.own(request).first())

    @extend_schema(request=SubscriptionSerializer, responses=PushStateSerializer)
    def put(self, request: Request) -> Response:
        """Push to this Web Push subscription, in the request's language, in place of the caller's last."""
        body = parsed(SubscriptionSerializer, request.data)
        keys = body.pop("keys")
        return _state(subscriptions.subscribe(request, **body, **keys, language=get_language() or "en"))

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Push to the caller no more. Repeating the call changes nothing."""
        subscriptions.unsubscribe(request)
        return Response(status=204)


class Test(APIView):
    @extend_schema(request=None, responses={204: None}, extensions=refusals("not_subscribed"))
    def post(self, request: Request) -> Response:
        """Send the caller a test push."""
        subscription = subscriptions.own(request).first()
        if subscription is None or subscription.retired:
            raise Conflict("not_subscribed", _("Turn notifications on first."))
        queueing.queue_test(subscription)
        return Response(status=204)
