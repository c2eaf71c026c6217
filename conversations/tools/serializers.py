"""Serialize steps, and the sources that they give an answer."""

from collections.abc import Sequence
from typing import Any

from django.urls import reverse
from rest_framework import serializers

from conversations.models import Step
from conversations.tools import lines, results

LISTED_CHARACTERS = 8000
"""Of a result in a turn. A window of turns with whole pages in them would be megabytes."""
KEPT_ENDING = 300


class SourceSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(help_text="It may be empty.")
    url = serializers.CharField(help_text="Always http or https.")


class StepSerializer(serializers.ModelSerializer[Step]):
    id = serializers.UUIDField(source="public_id")
    arguments = serializers.DictField(source="parsed_arguments", help_text="Empty if they were not JSON.")
    arguments_text = serializers.SerializerMethodField(help_text="The arguments, to show as plain text.")
    line = serializers.SerializerMethodField(help_text="The step in Pippa's voice, in the reader's language.")
    explanation = serializers.SerializerMethodField(help_text="Why it awaits consent, or has no result.")
    result = serializers.CharField(help_text="Plain text. Empty until there is one.")
    result_is_shortened = serializers.BooleanField(default=False, help_text="Get the step for all of it.")
    sources = SourceSerializer(many=True)
    pictures = serializers.SerializerMethodField(help_text="The path of each picture in the result.")

    class Meta:
        model = Step
        fields = read_only_fields = (
            *("id", "tool", "arguments", "arguments_text", "status", "line", "explanation"),
            *("result", "result_is_shortened", "sources", "pictures", "outside"),
        )

    def to_representation(self, step: Step) -> dict[str, Any]:
        text = results.text_of(step.turn, step)
        if shortened := len(text) > LISTED_CHARACTERS and not self.context.get("whole"):
            text = f"{text[: LISTED_CHARACTERS - KEPT_ENDING]}\n…\n{text[-KEPT_ENDING:]}"
        return super().to_representation(step) | {"result": text, "result_is_shortened": shortened}

    def get_arguments_text(self, step: Step) -> str:
        return step.arguments_text(indent=2)

    def get_line(self, step: Step) -> str:
        return lines.line(step)

    def get_explanation(self, step: Step) -> str:
        return lines.explanation(step)

    def get_pictures(self, step: Step) -> list[str]:
        return [
            reverse("step-picture", args=[step.turn.request_id, step.public_id, number])
            for number in range(1, step.picture_count + 1)
        ]


def sources_of(steps: Sequence[Step]) -> list[dict[str, str]]:
    """List each address once, those of the latest steps first: a page is read after it is found."""
    found: dict[str, dict[str, str]] = {}
    for step in sorted(steps, key=lambda step: -step.round):
        for source in step.sources:
            found.setdefault(source["url"], source)
    return list(found.values())
