"""Read the custom instructions and memories that ChatGPT puts in hidden messages of its conversations."""

import re
from datetime import datetime
from typing import Any

from conversations.archive.sources.findings import Memories
from conversations.archive.sources.thread import moment

_QUOTED = re.compile(r"The user provided [^`]*```(.*)```", re.DOTALL)
_PREAMBLE = re.compile(r"\AFollow the instructions below naturally.*?meta way!\s*", re.DOTALL)


def read(source: str, message: dict[str, Any], started_at: datetime | None) -> list[Memories]:
    """Return what this message holds of them. Most have no time but that of their conversation."""
    content, metadata = message.get("content"), message.get("metadata")
    typed = metadata.get("user_context_message_data") if isinstance(metadata, dict) else None
    profile = _text(typed, "about_user_message") or _text(content, "user_profile")
    instructions = _text(typed, "about_model_message") or _text(content, "user_instructions")
    saved = _text(content, "model_set_context")
    if not (profile or instructions or saved):
        return []
    at = moment(message.get("create_time")) or started_at
    return [
        Memories(
            source, "saved memories" if saved else "custom instructions", at, saved or profile, instructions
        )
    ]


def _text(holder: object, name: str) -> str:
    """Return a field's text, without the words in which ChatGPT presents it to its model."""
    text = holder.get(name) if isinstance(holder, dict) else None
    if not isinstance(text, str):
        return ""
    quoted = _QUOTED.match(text)
    return _PREAMBLE.sub("", quoted[1] if quoted else text).strip()
