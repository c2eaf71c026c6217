"""What a person typed into the search box, as terms to look up and as places to highlight."""

from collections.abc import Iterator

from conversations.recall import english, korean, words

MOST_WORDS = 16

Span = tuple[int, int]


class Wanted:
    def __init__(self, query: str) -> None:
        typed = words.split(query)
        self._phrase = " ".join(typed)
        telling = [word for word in typed if word not in english.FUNCTION_WORDS] or typed
        self._words = list(dict.fromkeys(telling))[:MOST_WORDS]

    def attempts(self) -> list[list[str]]:
        """Sets of terms, strictest first: the words as typed, and then as the beginnings of words."""
        exact = [term for word in self._words for term in _terms(word)]
        loose = [term for word in self._words for term in _loose_terms(word)]
        return [terms for terms in ([exact] if exact == loose else [exact, loose]) if terms]

    def is_phrase_in(self, text: str) -> bool:
        return self._phrase in " ".join(words.split(text))

    def spans(self, text: str) -> list[Span]:
        """Where the words are in `text`, in order; or nothing, unless all of them are there."""
        written = [(match.start(), match[0]) for match in words.as_written(text)]
        found = [list(_places(word, written)) for word in self._words]
        return sorted(span for spans in found for span in spans) if all(found) else []


def _terms(word: str) -> list[str]:
    return (words.pairs(word) or [word]) if words.is_paired(word) else [words.stem(word)]


def _loose_terms(word: str) -> list[str]:
    if words.is_paired(word):
        return _terms(_bare(word))
    return [words.prefix(word) or words.stem(word)]


def _bare(word: str) -> str:
    """One syllable is too little to go on: 사과 must not find every 사."""
    bare = korean.without_particle(word)
    return bare if len(bare) > 1 or word[1:] in ("은", "는", "을", "를") else word


def _places(wanted: str, written: list[tuple[int, str]]) -> Iterator[Span]:
    paired, stem, bare = words.is_paired(wanted), words.stem(wanted), _bare(wanted)
    for start, word in written:
        folded = words.fold(word)
        if paired and (part := next((part for part in (wanted, bare) if part in folded), None)):
            # Where folding changed the length, the place within the word is not known.
            at = start + folded.index(part)
            yield (at, at + len(part)) if len(folded) == len(word) else (start, start + len(word))
        elif not paired and any(_is_form(form, wanted, stem) for form in words.split(word)):
            yield start, start + len(word)


def _is_form(word: str, wanted: str, stem: str) -> bool:
    return words.stem(word) == stem or (len(wanted) >= words.PREFIX_LETTERS and word.startswith(wanted))
