"""Recognise a message that plainly asks for a reminder, in English and Korean. This takes no model."""

import re

from conversations.models import Turn

NOTICE = "cannot_remind"
TEMPORARY_NOTICE = "cannot_remind_here"
LONGEST_TYPED = 500
"""A longer message is mostly pasted, so only its opening counts."""

_ENGLISH = re.compile(
    r"""
    \b(?<!you\ )(?<!they\ )remind\ me\b(?!\ (?:of|what|who|where|why|how|which|again\ (?:what|how))\b)
      [^.?!\n]*\b(?:at\ \d|in\ (?:\d+|an?|half\ an|\w+)\ (?:min|hour|day|week|month)|tomorrow|tonight|later
        |every|daily|next\ \w+|on\ \w+day|this\ (?:morning|afternoon|evening))
    | \b(?:can|could|will|would)\ you\ remind\ me\ (?:to|at|in|on|every|tomorrow)\b
    | \bremind\ me\ to\b
    | (?:^|please\ |you\ )(?:set|create|add)\ (?:up\ |me\ )?an?\ reminder\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_KOREAN_TIME = (
    r"(?:매일|매주|매달|매월|평일|[가-힣]+마다|이따|(?:분|시간) ?(?:뒤|후)|\d ?시(?: ?반| ?\d+ ?분)?에)"
)
_KOREAN = re.compile(
    rf"{_KOREAN_TIME}[^.?!\n]*(?:알려|말해|깨워) ?(?:줘|주세요|줄래)"
    r"|(?:리마인드|리마인더|알림) ?(?:좀 )?(?:해|설정해|맞춰|만들어|걸어) ?(?:줘|주세요|줄래)"
)


def asks_for_one(message: str) -> bool:
    opening = message[:LONGEST_TYPED]
    return bool(_ENGLISH.search(opening) or _KOREAN.search(opening))


def notices(turn: Turn, tool_names: set[str]) -> list[str]:
    """Say that none was set if the model had no tool for it, since it may promise one all the same."""
    unmet = "set_reminder" not in tool_names and not turn.by_pippa and asks_for_one(turn.text)
    if not unmet or turn.reminders_set.exists():
        return []
    return [TEMPORARY_NOTICE if turn.conversation.temporary else NOTICE]
