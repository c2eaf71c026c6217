"""Parse a search query into the conditions that a turn must meet, and find the spans to highlight."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import takewhile

from conversations.recall.languages import english, korean, words

MOST_WORDS = 16
_DERIVED_ENDING = re.compile(r"(?<=.{5})(?:i|(?<=[ae]n)[ct])$")

Span = tuple[int, int]


class Text:
    """A passage's or a title's folded words, in the forms that conditions test. Each is made once."""

    def __init__(self, text: str) -> None:
        self._text, self.folded = text, words.fold(text)

    @cached_property
    def each(self) -> list[str]:
        return words.split(self._text)

    @cached_property
    def joined(self) -> str:
        return f" {' '.join(self.each)} "

    @cached_property
    def stems(self) -> set[str]:
        return set(map(words.stem, set(self.each)))


@dataclass(frozen=True, eq=False)
class Condition:
    """Something that one passage of a turn, or a title, must hold."""

    lookups: Sequence[Sequence[str]]
    """A passage can meet it only if it is indexed under every term of one of these."""
    is_met_by: Callable[[Text], bool]
    """The index alone cannot tell: it knows no order, and only a word's start."""


class SearchQuery:
    """A parsed search query."""

    def __init__(self, query: str) -> None:
        self._typed = words.split(query)
        significant = [word for word in self._typed if word not in english.FUNCTION_WORDS] or self._typed
        self._words = list(dict.fromkeys(significant))[:MOST_WORDS]
        self._spans_in = cache(self._find_spans_in)
        self._stems = set(map(words.stem, self._words))
        self._starts = tuple(word[: words.PREFIX_LETTERS] for word in self._words)

    def tiers(self) -> list[list[Condition]]:
        """Return the ways to match, best first: the phrase, all of its words, and then looser forms."""
        if not self._words:
            return []
        terms = [term for word in self._words for term in _terms(word)]
        return [
            [Condition([terms], partial(_holds_phrase, self._typed, _in_order(self._typed)))],
            [Condition([_terms(word)], partial(_holds_word, word)) for word in self._words],
            [Condition(_loose_lookups(word), partial(_holds_form, word)) for word in self._words],
        ]

    def spans(self, text: str) -> list[Span]:
        """Return the places of those words that `text` holds, in order."""
        return [
            (match.start() + start, match.start() + end)
            for match in words.as_written(text)
            for start, end in self._spans_in(match[0])
        ]

    def _find_spans_in(self, written: str) -> list[Span]:
        if written.isascii():
            word = written.lower()
            if not (word.startswith(self._starts) or words.stem(word) in self._stems):
                return []
        return _spans_within(self._words, written)


def _terms(word: str) -> list[str]:
    return (words.pairs(word) or [word]) if words.is_paired(word) else [words.stem(word)]


def _loose_lookups(word: str) -> list[list[str]]:
    if words.is_paired(word):
        return [_terms(_without_particle(word))]
    return [[term] for term in (words.stem(word), words.prefix(word)) if term]


def _in_order(phrase: list[str]) -> re.Pattern[str]:
    """Return a pattern that rules most passages out before they are split into words."""
    return re.compile(r"[\W_]*+".join(takewhile(str.isalnum, phrase)))


def _holds_phrase(phrase: list[str], in_order: re.Pattern[str], held: Text) -> bool:
    if not in_order.search(held.folded):
        return False
    # Korean and unspaced words run on into their neighbours. One word alone is as good in the plural.
    start = "" if words.is_paired(phrase[0]) else " "
    end = "" if words.is_paired(phrase[-1]) or len(phrase) == 1 else " "
    return f"{start}{' '.join(phrase)}{end}" in held.joined and _holds_word(phrase[-1], held)


def _holds_word(wanted: str, held: Text) -> bool:
    if words.is_paired(wanted):
        return wanted in held.joined
    return f" {wanted} " in held.joined or words.stem(wanted) in held.stems


def _holds_form(wanted: str, held: Text) -> bool:
    if words.is_paired(wanted):
        return _without_particle(wanted) in held.joined
    if _holds_word(wanted, held):
        return True
    start = wanted[: words.PREFIX_LETTERS]
    if len(start) < words.PREFIX_LETTERS or start not in held.joined:
        return False
    alike = (word for word in held.each if word.startswith(start))
    return any(word.startswith(wanted) or _is_related(wanted, word) for word in alike)


def _is_related(wanted: str, word: str) -> bool:
    """Guess at what the stemmer keeps apart: allergy and allergic, pregnant and pregnancy."""
    root, stem = _DERIVED_ENDING.sub("", words.stem(wanted)), words.stem(word)
    return len(root) > words.PREFIX_LETTERS and stem.startswith(root) and len(stem) <= len(root) + 2


def _without_particle(word: str) -> str:
    """Strip a Korean particle, unless that leaves one ambiguous syllable: 사과 must not find every 사."""
    bare = korean.without_particle(word)
    return bare if len(bare) > 1 or word[1:] in ("은", "는", "을", "를") else word


def _spans_within(searched: Sequence[str], written: str) -> list[Span]:
    """Return the places within one written word that match any of the searched words, in order."""
    held = Text(written)
    folded = held.folded
    spans = []
    for wanted in searched:
        if not words.is_paired(wanted):
            spans += [(0, len(written))] if _holds_form(wanted, held) else []
        elif part := next((part for part in (wanted, _without_particle(wanted)) if part in folded), None):
            # Where folding changed the length, the place within the word is not known.
            at = folded.index(part)
            spans.append((at, at + len(part)) if len(folded) == len(written) else (0, len(written)))
    return sorted(spans)
