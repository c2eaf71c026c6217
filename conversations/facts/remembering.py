"""Find what a message asks Pippa to remember, in English and Korean. This takes no model."""

import re
from collections.abc import Iterator

from conversations import limits
from conversations.facts import proposals
from pippa.base.text import one_line

LONGEST_TYPED = 2000
"""A longer message is mostly pasted, so only its opening counts."""
MOST = 10

_ABBREVIATIONS = ("Dr", "Mr", "Mrs", "Ms", "Prof", "St", "No", r"\w\.\w", "[A-Z]")
_NOT_ABBREVIATION = "".join(rf"(?<!\b{each}\.)" for each in _ABBREVIATIONS)
_BREAK = re.compile(rf"\s*\n\s*|(?<=[.!?。？]){_NOT_ABBREVIATION}\s+")
_ENGLISH = re.compile(
    r"""
    (?:(?:please|pls|hey|hi|pippa|and|also|oh|ok|okay|just|btw|by\ the\ way
      |i\ (?:want|need)\ you\ to)\W+)*
    (?P<polite>(?:can|could|will|would)\ you\ (?:please\ )?)?
    (?:remember|(?:do\ not|don['’]t)\ forget|keep\ in\ mind)
    (?: \ (?:that|this)[.!:]*$ | :$
      | (?:\ (?:that|this))?[:,]\s* | \ that\ (?!time\ (?:we|when|i|you)\b)
      | \ (?=(?:i|my|we|our)\b) | \ to\ (?=always|never)
    )(?P<said>.*)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PLEASE = "줘|둬|놔|라|주세요|두세요|(?P<polite>줄래)"
_KOREAN_VERB = rf"(?:기억해 ?(?:{_PLEASE})?요?|잊지 ?(?:마|말아 ?줘|마세요))"
_KOREAN_LEAD = "(?:(?:피파야?|참|아|그리고|이거|이것도?|그거|꼭|좀|잘)[ ,]+)*"
_KOREAN_BEFORE = re.compile(rf"{_KOREAN_LEAD}{_KOREAN_VERB}(?:[\s:,.!~]+|$)(?P<said>.*)")
_KOREAN_AFTER = re.compile(rf"(?P<said>.+){_KOREAN_VERB}[.!~?]*")
_KOREAN_RECOLLECTION = re.compile(r"^나도 |(?:아직도?|여전히|똑똑히|생생히|생생하게) .*기억해요?[.!~]*$")
_PERSONAL = re.compile(r"\b(?:i|my|me|we|our|always|never)\b|[가-힣]", re.IGNORECASE)


def requests(message: str) -> list[tuple[str, str]]:
    """Return each thing to remember, with the words that asked for it."""
    typed = proposals.own_words(message[: 2 * LONGEST_TYPED])
    said = sentences(typed)
    found = _requests(said, len(said) if len(message) <= LONGEST_TYPED else 1)
    return [
        (one_line(text, limits.FACT_CHARACTERS), quote[: limits.FACT_CHARACTERS])
        for text, quote in list(found)[:MOST]
    ]


def sentences(text: str) -> list[str]:
    return _BREAK.split(text)


def _requests(sentences: list[str], count: int) -> Iterator[tuple[str, str]]:
    for index, sentence in enumerate(sentences[:count]):
        said = _asked_in(sentence)
        if said is None:
            continue
        if re.search(r"\w", said):
            # Later in a message, "remember that it must be short" is about the task at hand.
            if index == 0 or _PERSONAL.search(said):
                yield said, sentence
            continue
        # The request stands alone, and points at the sentence before it or after it.
        beside = sentences[index - 1] if index and not sentence.endswith(":") else None
        beside = beside or "".join(sentences[index + 1 : index + 2])
        if beside and not _is_question(beside):
            yield beside, beside


def _asked_in(sentence: str) -> str | None:
    """Return what the sentence asks to remember, which may be nothing yet, or None if it is no request."""
    if found := _ENGLISH.fullmatch(sentence) or _KOREAN_BEFORE.fullmatch(sentence):
        said = found["said"].rstrip("?")
    elif (found := _KOREAN_AFTER.fullmatch(sentence)) and not _KOREAN_RECOLLECTION.search(sentence):
        # The verb's clause cannot stand without it.
        said = sentence
    else:
        return None
    return None if _is_question(sentence) and not found["polite"] else said


def _is_question(sentence: str) -> bool:
    return sentence.rstrip("!").endswith(("?", "？"))
