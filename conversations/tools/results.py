"""Bound a tool's result for storing, and read a stored one back."""

from base64 import b64decode
from typing import Any

from conversations.llm import tokens
from conversations.models import Step, Turn
from conversations.models.steps import MOST_PICTURES, MOST_SOURCES, is_picture, is_source
from conversations.providers import Image
from conversations.tools import references
from conversations.tools.base import Result
from pippa.base.text import one_line, storable

CUT_NOTE = "\n[The rest is left out: it is too long.]"
LARGEST_PICTURE = 2 * 2**20
PICTURES_IN_A_TURN = 16
"""A turn is one line of an export, and an import reads lines of up to 64 MB."""
LONGEST_TITLE = 200


def stored(result: Result, room: int, most_pictures: int) -> dict[str, Any]:
    """Return the fields of a step that has this result."""
    pictures = [
        picture
        for image in result.pictures
        if len(image.data) <= LARGEST_PICTURE
        and is_picture(picture := {"content_type": image.content_type, "base64": image.base64})
    ][: min(most_pictures, MOST_PICTURES)]
    text = cut(result.text, room)
    if dropped := len(result.pictures) - len(pictures):
        text += f"\n[Pictures left out for their size, kind or number: {dropped}.]"
    sources = ({"title": one_line(each.title, LONGEST_TITLE), "url": each.url} for each in result.sources)
    return {
        "result": text,
        "references": list(result.references),
        "sources": [source for source in sources if is_source(source)][:MOST_SOURCES],
        "notes": dict(result.notes),
        "pictures": pictures,
        "picture_count": len(pictures),
    }


def cut(text: str, room: int) -> str:
    """Return `text` if it fits in `room` tokens, or else its beginning and a note that says so."""
    beginning = storable(text[: max(room, 0) * tokens.MOST_CHARACTERS_PER_TOKEN + 1])
    if len(beginning) == len(text) and tokens.estimate(beginning) <= room:
        return beginning
    return tokens.head(beginning, room - tokens.estimate(CUT_NOTE)) + CUT_NOTE


def text_of(turn: Turn, step: Step) -> str:
    """Return a step's result, with what it refers to as that now stands."""
    quoted = references.quote(turn, step.references) if step.references else ""
    return "\n\n".join(text for text in (step.result, quoted) if text)


def pictures_of(turn: Turn, step: Step) -> list[Image]:
    stored = step.pictures if step.picture_count else []
    images = [Image(each["content_type"], b64decode(each["base64"])) for each in stored]
    return [*images, *(references.pictures(turn, step.references) if step.references else [])]
