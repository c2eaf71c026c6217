"""Look up a question's terms in the index, and weigh them by rarity. A bounded number of keys is read."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

from conversations.recall.index import fulltext
from conversations.recall.index.fulltext import Region
from conversations.recall.retrieval.query_terms import CONTENT_WORD, Weights

COMMON = 128
"""A term in more passages than this is sampled, and looked up again together with others."""
DECISIVE = 16
"""A term in no more passages than this needs no other to narrow it down."""
MOST_TOGETHER = 3
USELESS_SHARE = 0.25


@dataclass(frozen=True)
class Scope:
    """One conversation or one account, in the index."""

    whole: Region
    typed: Region
    """Typed passages are also looked up by themselves, because her long answers would crowd them out."""
    passage_count: int
    share_spanned: Callable[[list[int]], float]
    """Estimates how much of the scope lies before the last of its earliest matches."""
    unsaid: tuple[int, int]
    """The first and last keys from the question on, which a preview of the same question would not find."""

    def holding(self, groups: Sequence[Sequence[str]], most: int, *, newest: bool = False) -> list[list[int]]:
        """Return two lists for each group: matches among all passages, then any more among typed ones."""
        found = fulltext.holding(self.whole, groups, most=most + 1, newest=newest)
        cut_short = [group for group, each in zip(groups, found, strict=True) if len(each) > most]
        typed = iter(fulltext.holding(self.typed, cut_short, most=most + 1, newest=newest))
        lists = [one for each in found for one in (each, next(typed) if len(each) > most else [])]
        first, last = self.unsaid
        return [[key for key in each if not first <= key <= last][:most] for each in lists]

    def rarity(self, count: float) -> float:
        """Return BM25's inverse document frequency."""
        return math.log(1 + (max(self.passage_count - count, 0) + 0.5) / (count + 0.5))


@dataclass(frozen=True)
class Matches:
    weights: Weights
    """Of every term, even one that no passage holds."""
    scores: dict[int, float]
    """By key, the weight of the terms that a passage is known to hold. It may hold common ones besides."""
    rarest: list[set[int]]
    """The holders of each content word, the rarest word first."""


def find(scope: Scope, terms: Weights) -> Matches:
    found = scope.holding([[term] for term in terms], COMMON)
    counts = {term: _count(sample, scope) for term, sample in zip(terms, found[::2], strict=True)}
    holders = {term: {*found[2 * place], *found[2 * place + 1]} for place, term in enumerate(terms)}

    content = sorted(
        (term for term in terms if terms[term] >= CONTENT_WORD and counts[term]), key=counts.__getitem__
    )
    groups = _groups(content, counts, scope.passage_count)
    for place, together in enumerate(scope.holding(groups, COMMON // 2, newest=True)):
        for term in groups[place // 2]:
            holders[term].update(together)

    weights = {term: weight * scope.rarity(counts[term]) for term, weight in terms.items()}
    scores: defaultdict[int, float] = defaultdict(float)
    for term, weight in weights.items():
        for key in holders[term]:
            scores[key] += weight
    return Matches(
        weights, scores, [holders[term] for term in sorted(content, key=lambda term: -weights[term])]
    )


def _count(sample: list[int], scope: Scope) -> float:
    """Count a term's passages. For a common one, estimate from how early its first holders come."""
    if len(sample) < COMMON:
        return len(sample)
    return max(min(COMMON / scope.share_spanned(sample), scope.passage_count), COMMON)


def _groups(rarest_first: list[str], counts: dict[str, float], size: int) -> list[tuple[str, ...]]:
    """Choose the sets of terms worth a second look-up. Words that most turns hold are a last resort."""
    useful = rarest_first[:2] + [term for term in rarest_first[2:] if counts[term] < size * USELESS_SHARE]
    vague = [term for term in useful if counts[term] > DECISIVE][:MOST_TOGETHER]
    groups = [group for count in range(2, len(vague) + 1) for group in combinations(vague, count)]
    groups += [(term,) for term in rarest_first[:1]]
    return [group for group in groups if counts[group[-1]] >= COMMON]
