"""Drop what a speech model writes when nobody speaks. Whisper learned it from the subtitles of videos."""

import re

from conversations.providers import Transcript
from pippa.base.text import storable

_SOUND_LABELS = re.compile(r"(?:\W*(?:\[[^\]]*\]|\([^)]*\)))*+\W*")
"""Such as `[BLANK_AUDIO]` or `(music)`, or punctuation alone."""
_CREDITS = re.compile(
    r"(?:thank(?:s|you)(?:somuch)?forwatching|subtitlesbytheamaraorgcommunity|시청해주셔서감사합니다"
    r"|구독과좋아요부탁드립니다|mbc뉴스\w{2,4}입니다|ご視聴ありがとうございました)+"
)
_COURTESIES = re.compile(r"(?:thankyou(?:verymuch)?|you|bye|감사합니다|고맙습니다)+")
"""People do say these, but need no longer than `COURTESY_SECONDS` to."""
COURTESY_SECONDS = 3


def without(heard: Transcript, seconds: float | None) -> str:
    """Return the words of a sound of this length, or "" if they are only what silence is given."""
    text = " ".join(storable(heard.text).split())
    letters = re.sub(r"\W", "", text.casefold())
    is_brief = seconds is not None and seconds <= COURTESY_SECONDS
    invented = _CREDITS.fullmatch(letters) or (_COURTESIES.fullmatch(letters) and not is_brief)
    return "" if invented or _SOUND_LABELS.fullmatch(text) else text
