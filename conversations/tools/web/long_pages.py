"""Fit a page's text into a result: whole, as excerpts from its start to its end, or from a given place."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, zip_longest

from conversations.attachments.pages import Pages
from conversations.llm import tokens
from conversations.recall.languages import words
from conversations.recall.retrieval import query_terms

LONGEST_PASSAGE, SHORTEST_PASSAGE = 150, 30
PASSAGES_AT_LEAST = 8
"""A small room gets shorter passages, so that it still holds about this many."""


def excerpts(text: str, room: int, question: str) -> str:
    """Quote the passages that best match the question, the first and the last, and others evenly between."""
    size = max(min(room // PASSAGES_AT_LEAST, LONGEST_PASSAGE), SHORTEST_PASSAGE)
    passages, pages = tokens.pieces(text, size), Pages(text)
    if len(passages) > 1 and tokens.estimate(passages[-1]) < size // 2:
        passages[-2:] = ["".join(passages[-2:])]
    starts = [0, *accumulate(map(len, passages))]
    # A match's answer may run over into the passage beside it.
    matching = (near for best in ranked(passages, question) for near in (best, best + 1, best - 1))
    wanted = chain.from_iterable(zip_longest(matching, _ever_finer(len(passages))))
    chosen: dict[int, str] = {}
    for index in wanted:
        if index is None or index in chosen or not 0 <= index < len(passages):
            continue
        page = pages.at(starts[index])
        label = f"\n[start={starts[index]}{f', page {page}' if page else ''}] "
        if (room := room - tokens.estimate(label + passages[index])) < 0:
            break
        chosen[index] = label
    return "".join(
        passages[index] if index - 1 in chosen else chosen[index] + passages[index]
        for index in sorted(chosen)
    ).strip()


def part(text: str, start: int, room: int) -> str:
    """Return as much as fits from a position on, ending between words."""
    room = max(room, 1)
    return tokens.pieces(text[start : start + room * tokens.MOST_CHARACTERS_PER_TOKEN + 1], room)[0]


def ranked(texts: Sequence[str], question: str) -> list[int]:
    """List the texts that share words with the question, best first. A rare word counts for more."""
    weights = {words.fingerprint(term): weight for term, weight in query_terms.of(question).items()}
    if not weights:
        return []
    shared = [weights.keys() & words.fingerprints(text).split() for text in texts]
    counts = Counter(chain.from_iterable(shared))
    scores = [
        sum(weights[term] * math.log((len(texts) + 1) / counts[term]) for term in each) for each in shared
    ]
    return sorted((index for index, score in enumerate(scores) if score), key=lambda index: -scores[index])


def _ever_finer(count: int) -> Iterator[int]:
    """Yield the first and the last index, then the middle, the quarters and so on. Some come twice."""
    yield from (0, count - 1)
    for level in range(1, count.bit_length() + 1):
        yield from (count * step // 2**level for step in range(1, 2**level, 2))
