"""API views that show a step, and answer its request for consent."""

from base64 import b64decode
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import log, reading
from conversations.serializers import TurnSerializer
from conversations.tools.serializers import StepSerializer
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import parsed
from pippa.base.api.schema import refusals
from pippa.errors import NotFound


class ConsentSerializer(serializers.Serializer[Any]):
    approved = serializers.BooleanField()


class OneStep(APIView):
    @extend_schema(responses=StepSerializer)
    def get(self, request: Request, request_id: UUID, step_id: UUID) -> Response:
        """The step, with the whole of its result."""
        step = reading.step(reading.turn(account_of(request), request_id), step_id)
        return Response(StepSerializer(step, context={"whole": True}).data)

    @extend_schema(request=ConsentSerializer, responses=TurnSerializer)
    def post(self, request: Request, request_id: UUID, step_id: UUID) -> Response:
        """Allow or decline a step that awaits consent. The first answer stands, and the turn shows it."""
        turn = log.decide_step(
            account_of(request), request_id, step_id, **parsed(ConsentSerializer, request.data)
        )
        return Response(TurnSerializer(turn).data)


class StepPicture(APIView):
    @extend_schema(
        responses={(200, "image/*"): OpenApiTypes.BINARY}, extensions=refusals("picture_not_found")
    )
    def get(self, request: Request, request_id: UUID, step_id: UUID, number: int) -> HttpResponse:
        """A picture in the step's result, counted from 1."""
        step = reading.step(reading.turn(account_of(request), request_id), step_id)
        if not 1 <= number <= step.picture_count:
            raise NotFound("picture_not_found", _("That step has no such picture."))
        picture = step.pictures[number - 1]
        return HttpResponse(b64decode(picture["base64"]), content_type=picture["content_type"])
