"""Add error codes, authentication and the health check to the OpenAPI schema."""

from collections import defaultdict
from typing import Any

from drf_spectacular import openapi
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers

CODES = {
    "invalid": (400, "A field or a parameter is wrong. The message says which."),
    "parse_error": (400, "The body is not a JSON object."),
    "transcript_refused": (400, "The body carries `messages`, `history` or `context`."),
    "attachment_missing": (400, "Upload that attachment, then send this again."),
    "attachment_incomplete": (400, "The bytes do not match their length or hash. Send them again."),
    "pairing_code_invalid": (400, "The code is wrong, used or expired."),
    "time_passed": (400, "The reminder's time lies in the past."),
    "too_often": (400, "An `ask` reminder would repeat within 15 minutes."),
    "recording_damaged": (400, "The bytes hold no sound that can be decoded."),
    "unauthorized": (401, "The token is missing, wrong or revoked."),
    "permission_denied": (403, "The login cookie came without its CSRF token."),
    "owner_only": (403, "The caller is a member, and this is for owners."),
    "not_found": (404, "There is no such route, or an id in it is not a UUID."),
    "conversation_not_found": (404, "This account has no such conversation."),
    "turn_not_found": (404, "No turn has arrived under that request id."),
    "attachment_not_found": (404, "This account has no such attachment."),
    "picture_not_found": (404, "The attachment has not been read as a picture, or the step has no such one."),
    "context_not_found": (404, "No prompt has been built for this turn."),
    "step_not_found": (404, "The turn has no such step."),
    "fact_not_found": (404, "This account has no such fact."),
    "suggestion_not_found": (404, "This account has no such suggestion."),
    "reminder_not_found": (404, "This account has no such reminder."),
    "project_not_found": (404, "This account has no such project."),
    "connection_not_found": (404, "There is no connection of that name."),
    "connection_exists": (409, "That name belongs to a different connection."),
    "default_connection": (409, "The environment or the Model page says where the default connection is."),
    "set_by_environment": (409, "A variable names that job's model."),
    "request_id_conflict": (409, "That request id belongs to a different message."),
    "attachment_conflict": (409, "That id belongs to different bytes."),
    "later_turn_answered": (409, "A later turn was answered with this one in view. Fork instead."),
    "pins_too_large": (409, "The model's window has no room for another pin."),
    "confirmation_required": (409, "The conversation is private. Ask the person, then send `confirm` too."),
    "no_private_model": (409, "The conversation is private, and its model is gone or no longer private."),
    "temporary_conversation": (409, "Only a conversation that has been kept can have that."),
    "no_speech_model": (409, "No speech model is set up."),
    "speech_not_installed": (409, "The speech model is a local one, and the `speech` extra is missing."),
    "speech_not_private": (409, "The conversation is private, and the speech model is not."),
    "speech_refused": (409, "The speech model's server refused its key, its name or the sound."),
    "learning_off": (409, "The account's `learn_facts` is off."),
    "not_subscribed": (409, "The caller has no push subscription, or a retired one."),
    "no_model": (409, "The summary model is the built-in one, which learns no facts."),
    "project_missing": (409, "The instructions are for a project that is not here."),
    "too_many_reminders": (409, "The account has 200 reminders."),
    "not_a_reminder": (409, "No reminder began that turn."),
    "nothing_to_retry": (409, "The turn is a `say` reminder's, which no model wrote."),
    "reminder_ended": (410, "The reminder has been ended."),
    "project_deleted": (410, "The project has been deleted."),
    "fact_forgotten": (410, "The fact has been forgotten."),
    "conversation_deleted": (410, "The conversation has been deleted."),
    "turn_deleted": (410, "The turn arrived, and has been erased."),
    "too_large": (413, "Past a limit, which the message names."),
    "unsupported_media_type": (415, "Send `Content-Type: application/json`."),
    "range_not_satisfiable": (416, "The `Range` begins past the file's end."),
    "throttled": (429, "Too many wrong tries. Wait as long as `Retry-After` says."),
    "too_many_uploads": (429, "Too many are under way, or unclaimed. Send it again later."),
    "upload_stalled": (408, "Nothing arrived for two minutes. Send it again."),
    "too_many_streams": (429, "The account has 256 streams open."),
    "busy": (503, "The database is busy or out of reach. Send it again."),
    "speech_unreachable": (503, "The speech model is busy or out of reach. Send it again."),
    "disk_full": (503, "Nothing was stored. Send it again once there is room."),
}

CODES_FOR_IDS = {
    "conversation_id": ("conversation_not_found", "conversation_deleted"),
    "request_id": ("turn_not_found", "turn_deleted"),
    "attachment_id": ("attachment_not_found",),
    "step_id": ("step_not_found",),
    "fact_id": ("fact_not_found", "fact_forgotten"),
    "project_id": ("project_not_found", "project_deleted"),
    "reminder_id": ("reminder_not_found", "reminder_ended"),
}


class ErrorDetailSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(help_text="For programs. It never changes.")
    message = serializers.CharField(help_text="For people, in the language of `Accept-Language`.")


class ErrorSerializer(serializers.Serializer[Any]):
    error = ErrorDetailSerializer()


def refusals(*codes: str) -> dict[str, tuple[str, ...]]:
    """Declare a route's own error codes, as `extend_schema(extensions=refusals(...))`."""
    return {"x-refusals": codes}


class AutoSchema(openapi.AutoSchema):
    """A schema generator that lists each status's error codes."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            by_status = defaultdict(list)
            for code in dict.fromkeys([*operation.pop("x-refusals", ()), *self._usual_codes(operation)]):
                status, meaning = CODES[code]
                by_status[str(status)].append(f"* `{code}`: {meaning}")
            described = {status: "\n".join(lines) for status, lines in sorted(by_status.items())}
            for key, description in {**described, "default": "Any other error."}.items():
                response = OpenApiResponse(ErrorSerializer, description)
                operation["responses"][key] = self._get_response_for_code(response, key)  # type: ignore[no-untyped-call]
        return operation

    def _usual_codes(self, operation: dict[str, Any]) -> list[str]:
        parameters = operation.get("parameters", [])
        codes = []
        for name in (each["name"] for each in parameters if each["in"] == "path"):
            codes += [*CODES_FOR_IDS.get(name, ()), "not_found"]
        if any(each["in"] == "query" for each in parameters):
            codes += ["invalid"]
        if "application/json" in operation.get("requestBody", {}).get("content", {}):
            codes += ["invalid", "parse_error", "too_large", "unsupported_media_type"]
        if security := operation.get("security"):
            codes += ["unauthorized"]
        if self.method != "GET":
            codes += ["permission_denied"] if {"cookieAuth": []} in (security or []) else []
            codes += ["disk_full"]
        if self.view.get_throttles():
            codes += ["throttled"]
        return [*codes, "busy"]


class DeviceTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "pippa.accounts.authentication.DeviceAuthentication"
    name = "deviceToken"

    def get_security_definition(self, auto_schema: openapi.AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `pippa token`, or from pairing."}


def add_health(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """Add /healthz, the one route that is not DRF's, to the finished schema."""
    result["paths"]["/healthz"] = {
        "get": {
            "operationId": "health",
            "tags": ["health"],
            "description": "Needs no login.",
            "responses": {
                "200": {"description": "The engine takes turns."},
                "503": {"description": "Its database is busy or out of reach."},
            },
        }
    }
    return result
