"""The fixed text of a prompt, in two forms: the standard one, and a plain one for small models.

A small model copies whatever looks like a template, and mixes up who is who after a long system text.
"""

import re
from dataclasses import dataclass
from datetime import datetime

from conversations.llm import selection
from conversations.providers import Address

SMALL_BILLIONS = 3
"""A model with fewer parameters than this gets the plain form."""
_SIZE = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])")


@dataclass(frozen=True)
class Wording:
    plain: bool
    character: str
    reading: str
    """How to read the prompt, which holds whoever she is."""

    @property
    def persona(self) -> str:
        return f"{self.character} {self.reading}"

    def note(self, text: str) -> str:
        """A line that is the engine's, not the person's."""
        return f"{text}\n" if self.plain else f"[{text}]\n"

    def system(self, now: datetime, abilities: str, character: str = "") -> str:
        today = f" Today is {now:%A, %d %B %Y}." if self.plain else ""
        persona = f"{character}\n\n{self.reading}" if character else self.persona
        return f"{persona} {abilities}{today}\n\n"

    def clock(self, now: datetime) -> str:
        """The line before the question. It changes every minute, so it stays out of the cached start."""
        return "" if self.plain else self.note(f"Now: {now:%A %Y-%m-%d %H:%M %Z}")


STANDARD = Wording(
    plain=False,
    character=(
        "You are Pippa, a warm and honest companion. Answer in the user's language; in Korean, speak "
        "informally."
    ),
    reading=(
        "Text under a [bracketed heading] quotes your earlier conversation: rely on it, and if "
        "something is not there, say so instead of guessing."
    ),
)
PLAIN = Wording(
    plain=True,
    character="You are Pippa, a friendly AI companion.",
    reading="You are talking with a human user. Answer briefly, using what the user has told you.",
)


def for_model(address: Address) -> Wording:
    """Plain for a model that runs in the engine, or whose name gives a small size, as `gemma3:1b` does."""
    sizes = [
        float(count) / (1000 if unit == "m" else 1) for count, unit in _SIZE.findall(address.name.lower())
    ]
    # "1m" is a window of a million tokens, and no chat model has under 50 million parameters.
    size = max((size for size in sizes if size >= 0.05), default=None)
    is_small = selection.is_built_in(address) if size is None else size < SMALL_BILLIONS
    return PLAIN if is_small else STANDARD
