"""Match a model's wording of a fact to the person's own words, and to the facts that are known."""

from collections.abc import Iterable, Sequence

from conversations import limits
from conversations.facts import proposals, remembering
from conversations.models import Fact, FactSource
from conversations.recall.languages import english, korean, words
from conversations.recall.retrieval import query_terms

KOREAN_ROOT, OTHER_ROOT = 2, 5
"""The letters at a word's start that stay the same when a sentence is reworded."""
_THE_PERSON = {"user", "사용자"}


def content_words(text: str) -> set[str]:
    """Return the words that carry meaning, without their endings and particles."""
    found = set()
    for word in words.split(text):
        if korean.is_korean(word):
            if not korean.FUNCTION_WORDS.intersection((word, bare := korean.without_particle(word))):
                found.add(bare)
        elif words.is_paired(word):
            found.update(words.pairs(word))
        elif word not in english.FUNCTION_WORDS:
            found.add(words.stem(word))
    return found - _THE_PERSON


def roots(text: str) -> set[str]:
    return {word[: KOREAN_ROOT if korean.is_korean(word) else OTHER_ROOT] for word in content_words(text)}


def share_said(text: str, messages: Iterable[str]) -> float:
    """Return how much of a fact the person's own words in these messages hold, from 0 to 1."""
    said = roots(" ".join(query_terms.ends_of(proposals.own_words(each)) for each in messages))
    wanted = roots(text)
    return len(wanted & said) / len(wanted) if wanted else 0


def quote_for(text: str, message: str) -> str:
    """Return the sentence of a message that a fact most likely came from, or "" if none shares a word."""
    wanted = roots(text)
    asked = [quote for _text, quote in remembering.requests(message)]
    sentences = remembering.sentences(query_terms.ends_of(proposals.own_words(message)))
    quotes = [each for each in [*asked, *sentences] if each in message and wanted & roots(each)]
    return max(quotes, key=lambda each: len(wanted & roots(each)), default="")[: limits.FACT_CHARACTERS]


def restated(text: str, quote: str, sources: Sequence[FactSource]) -> Fact | None:
    """Find a fact that was drawn from the same words of one message, and to which `text` adds nothing."""
    for source in sources:
        if not source.quote or not (quote in source.quote or source.quote in quote):
            continue
        said, new, old = roots(f"{quote} {source.quote}"), roots(text), roots(source.fact.text)
        adds_nothing = new & said and new & said <= old
        only_rewords = old & said and old & said <= new and len(new) <= len(old)
        if adds_nothing or only_rewords:
            return source.fact
    return None
