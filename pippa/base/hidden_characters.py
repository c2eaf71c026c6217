"""Show the characters that draw nothing, or that reorder the text around them."""

import json
import re

_JOINERS = "\u200c\u200d\ufe00-\ufe0f"
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f"
    "\u2028-\u202e\u2060-\u206f\u3164\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
    # Emoji and several scripts need one or two joiners after a character that is not ASCII.
    f"|(?<![^\x00-\x7f])[{_JOINERS}]+|[{_JOINERS}]{{3,}}"
)


def escaped(text: str) -> str:
    """Write each such character as its JSON escape. Line feeds and tabs stay."""
    return _HIDDEN.sub(lambda found: json.dumps(found[0])[1:-1], text)
