"""Turn a server's answer into a result: text, and pictures that any model can be sent."""

import base64
import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from conversations.attachments import extract_job
from conversations.providers import Image
from conversations.tools.base import Result
from conversations.workers.jobs import RetryLater

MOST_PICTURES = 4


def read(answer: dict[str, Any]) -> Result:
    """Say what is left out, so that the model never takes part of an answer for the whole."""
    texts: list[str] = []
    pictures: list[Image] = []
    blocks = [block.get("resource", block) for block in answer["content"]]
    pictures_seen = 0
    for block in blocks:
        kind, encoded = block.get("mimeType", "unknown"), block.get("data", block.get("blob"))
        if "text" in block:
            texts.append(block["text"])
        elif encoded is None:
            texts.append(f"[A link, which was not opened: {block.get('name', '')} {block.get('uri', '')}]")
        elif not kind.startswith("image/"):
            texts.append(f"[A file of type {kind} was left out.]")
        elif (pictures_seen := pictures_seen + 1) > MOST_PICTURES:
            texts.append(f"[A picture was left out: only the first {MOST_PICTURES} are read.]")
        elif picture := _picture(encoded):
            pictures.append(picture)
        else:
            texts.append("[A picture could not be read.]")
    if "structuredContent" in answer and not _is_repeated(answer["structuredContent"], texts):
        texts.append(json.dumps(answer["structuredContent"], ensure_ascii=False))
    nothing = "[The tool returned a picture.]" if pictures else "[The tool returned nothing.]"
    return Result("\n\n".join(filter(None, texts)) or nothing, pictures=pictures)


def _is_repeated(structured: Any, texts: list[str]) -> bool:
    """Whether the text says the same, as it usually does. The SDK wraps a plain value in `result`."""
    values: list[Any] = []
    for text in texts:
        try:
            values.append(json.loads(text))
        except (ValueError, RecursionError):
            values.append(text)
    return structured in [*values, *({"result": value} for value in [*values, *texts, values, texts])]


def _picture(encoded: str) -> Image | None:
    """Convert it as an attached photo is converted, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder, suppress(ValueError, OSError, RetryLater):
        original, converted = Path(folder, "original"), Path(folder, "converted")
        original.write_bytes(base64.b64decode(encoded))
        extract_job.extract(original, converted)
        return Image("image/jpeg", converted.read_bytes())
    return None
