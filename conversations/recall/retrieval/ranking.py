"""Rank passages for a question: by words, date and meaning, by side, and by their neighbours' scores."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import filterfalse, islice
from statistics import fmean

from conversations.recall.index import embeddings, fulltext, keys
from conversations.recall.index.fulltext import Indexed
from conversations.recall.languages import dates, words
from conversations.recall.retrieval import by_date, matching, query_terms
from conversations.recall.retrieval.by_date import Period
from conversations.recall.retrieval.matching import Matches, Scope
from conversations.recall.retrieval.sources import Place, Sides, Sources

MOST = 200
"""More passages than any prompt has room for."""
SHORTLISTED_QUESTIONS, SHORTLISTED_ANSWERS = 130, 100
"""How many of the index's matches are scored exactly."""
LENGTH_EFFECT, LONGEST_RATIO = 0.15, 3
"""As in BM25, a passage longer than others of its kind holds more words by chance."""
DATE_WEIGHT = 0.7
ELSEWHERE_WEIGHT = 0.7
LEAST_SHARE_ELSEWHERE = 0.08
"""Of the question's weight, which a passage of another conversation must hold."""
MEANING_WEIGHT = 0.5
LEAST_COSINE = 0.3
MOST_BY_MEANING = 60
ANSWER_TO_QUESTION = 0.3
MOST_LENDERS = 30
_BY_MESSAGES_AWAY = {1: 0.6, -1: 0.45, 2: 0.45, -2: 0.45, 3: 0.2, -3: 0.2, 4: 0.2, -4: 0.2}
NEIGHBOURS_OF_PIECE = {1: 0.45, -1: 0.45, 2: 0.2}
NEIGHBOURS = {away * keys.MESSAGE: share for away, share in _BY_MESSAGES_AWAY.items()} | {
    1: 0.45,
    2: 0.2,
    keys.MESSAGE + 1: 0.3,
    keys.MESSAGE + 2: 0.2,
}
"""The share of its score that a message's first passage lends to the one this many keys after it."""
SURE_BY_WORDS = 3

Scores = dict[int, float]


@dataclass(frozen=True)
class Query:
    question: str
    context: Sequence[str]
    """Recent messages that a short question may refer to."""
    asked_at: datetime
    """In the person's zone."""
    searched_before: int
    """The first turn of its own conversation that is in the prompt already."""
    in_files: bool = False
    """Whether long files of the turns from there on are searched too."""


def rank(
    sources: Sources, query: Query, *, weakest: float, in_prompt: Callable[[Indexed], bool]
) -> list[int]:
    """Return keys, best first, down to `weakest` of the best score.

    Some name a neighbour that does not exist. A passage that is `in_prompt` is left out, but still lends.
    """
    if query_terms.is_small_talk(query.question):
        return []
    named = dates.find(query_terms.ends_of(query.question), query.asked_at.date())
    zone = sources.conversation.account.zone
    periods = [
        period
        for readings in named.mentions
        if (period := by_date.find(sources.turns(query.searched_before), readings, zone))
    ]
    terms = query_terms.of(named.rest, () if periods else query.context)

    scopes = {Place.HERE: sources.here()} if query.searched_before > 1 or query.in_files else {}
    scopes |= sources.others()
    matches = {place: matching.find(scope, terms) for place, scope in scopes.items()}
    text = query_terms.in_full(query.question, query.context)
    nearest = embeddings.nearest_by_side(
        sources.conversation, text, across=sources.across, also=sources.in_project
    )
    cosines = nearest.typed | nearest.rest
    dated = [key for period in periods for key in period.keys]

    candidates = {*dated, *(key + keys.MESSAGE for key in dated), *cosines, *_shortlist(sources, matches)}
    sources.load(candidates)
    passages = fulltext.read(filter(sources.allows, candidates), dated=bool(periods))
    scores: Scores = {}
    places = list(map(sources.place, passages))
    for place, scope in scopes.items():
        own = [each for each, lies in zip(passages.values(), places, strict=True) if lies is place]
        scores |= _by_words(own, scope, terms, matches[place].weights, periods, place)
    for position, key in enumerate(dated):
        # Of equals, those that spread over the period come first.
        if key in scores:
            scores[key] *= 1 + 0.5 / (position + 10)
    scores = _normalised(scores)

    # However many passages share its commoner words, the best for each of a question's rarest has a place.
    holders = [held for found in matches.values() for each in found.rarest if (held := each & scores.keys())]
    sure = [max(held, key=lambda key: (scores[key], key)) for held in holders[:SURE_BY_WORDS]]
    closest = []
    for of_side in (nearest.typed, nearest.rest):
        close = {key: cosine for key, cosine in of_side.items() if key in passages and cosine >= LEAST_COSINE}
        closest += _best(close, 1)
        for key, closeness in _stretched(_best(close, MOST_BY_MEANING), cosines).items():
            is_second = bool(sources.in_project) and sources.place(key) is Place.ELSEWHERE
            scores[key] = scores.get(key, 0) + MEANING_WEIGHT * closeness * (
                ELSEWHERE_WEIGHT if is_second else 1
            )

    sides = defaultdict(Sides) if query_terms.asks_about_an_answer(query.question) else sources.sides
    final = _with_neighbours(_by_side(scores, sides), sides, sources)
    least = weakest * max(final.values(), default=0)
    ranked = [key for key in _best(final, len(final)) if final[key] >= least]
    ordered = dict.fromkeys([*ranked[:1], *sure, *closest, *ranked])
    return list(islice((key for key in ordered if key not in passages or not in_prompt(passages[key])), MOST))


def _shortlist(sources: Sources, matches: dict[Place, Matches]) -> Iterable[int]:
    first, last = keys.of_conversation(sources.conversation.pk)
    for place, found in matches.items():
        is_here = place is Place.HERE
        scores = {key: score for key, score in found.scores.items() if (first <= key <= last) == is_here}
        best_first = _best(scores, len(scores))
        shortlists = [
            (filterfalse(keys.is_answer, best_first), SHORTLISTED_QUESTIONS),
            (filter(keys.is_answer, best_first), SHORTLISTED_ANSWERS),
            *((filter(holders.__contains__, best_first), 1) for holders in found.rarest[:SURE_BY_WORDS]),
        ]
        for offered, count in shortlists:
            yield from islice(filter(sources.allows, offered), count)


def _by_words(
    passages: list[Indexed],
    scope: Scope,
    terms: query_terms.Weights,
    weights: query_terms.Weights,
    periods: list[Period],
    place: Place,
) -> Scores:
    """Score each passage by the share of the question's weight that it holds. A named period is a term."""
    marks = [(words.fingerprint(term), weight, terms[term]) for term, weight in weights.items()]
    place_weight = ELSEWHERE_WEIGHT if place is Place.ELSEWHERE else 1
    must_bear = place is not Place.HERE
    dated = [
        (period, DATE_WEIGHT * scope.rarity(min(2 * period.turn_count, scope.passage_count / 4)))
        for period in periods
    ]
    whole = sum(weights.values()) + sum(weight for _, weight in dated)
    kinds, lengths = [_kind(passage) for passage in passages], defaultdict(list)
    for passage, kind in zip(passages, kinds, strict=True):
        lengths[kind].append(passage.length)
    usual = {kind: fmean(each) or 1 for kind, each in lengths.items()}
    scores = {}
    for passage, kind in zip(passages, kinds, strict=True):
        held, at = passage.terms, passage.said_at
        by_terms = without_rarity = 0.0
        for mark, weight, own in marks:
            if mark in held:
                by_terms += weight
                without_rarity += own
        by_date = sum(weight for period, weight in dated if period.holds(passage.key, at)) if at else 0
        if not by_date + by_terms:
            continue
        if must_bear and not by_date and not _bears_on_question(by_terms / whole, without_rarity):
            continue
        length = 1 - LENGTH_EFFECT + LENGTH_EFFECT * min(passage.length / usual[kind], LONGEST_RATIO)
        scores[passage.key] = (by_terms / length + by_date) / whole * place_weight
    return scores


def _kind(passage: Indexed) -> str:
    return "file" if passage.file_name else "answer" if keys.is_answer(passage.key) else "typed"


def _bears_on_question(share: float, without_rarity: float) -> bool:
    """Say whether terms with this share of the question's weight are more than a chance overlap."""
    return share >= LEAST_SHARE_ELSEWHERE and without_rarity >= query_terms.PART_OF_A_WORD


def _normalised(scores: Scores) -> Scores:
    top = max(scores.values(), default=1)
    return {key: score / top for key, score in scores.items()}


def _stretched(close: list[int], cosines: Scores) -> Scores:
    """Make the closest of all 1 and the last of these nearly 0: each model has its own range."""
    if not close:
        return {}
    bottom = cosines[close[-1]] - 0.01 if len(close) == MOST_BY_MEANING else LEAST_COSINE - 0.01
    spread = max(cosines.values()) - bottom
    return {key: (cosines[key] - bottom) / spread for key in close}


def _side_weight(key: int, sides: dict[int, Sides]) -> float:
    of_conversation = sides[keys.conversation_id(key)]
    return of_conversation.answered if keys.is_answer(key) else of_conversation.typed


def _by_side(scores: Scores, sides: dict[int, Sides]) -> Scores:
    """Square the scores, which favours full matches, and weigh each by its side.

    Part of what a long answer loses goes to its question, whose subject it spells out in many more words.
    """
    weighed = {key: score**2 * _side_weight(key, sides) for key, score in scores.items()}
    passed: defaultdict[int, float] = defaultdict(float)
    for key, score in scores.items():
        if keys.is_answer(key):
            lost = score**2 - weighed[key]
            passed[keys.turn_start(key)] = max(passed[keys.turn_start(key)], ANSWER_TO_QUESTION * lost)
    return weighed | {key: weighed.get(key, 0) + score for key, score in passed.items() if score}


def _with_neighbours(scores: Scores, sides: dict[int, Sides], sources: Sources) -> Scores:
    """Add what the best passages lend: a reply often lacks the words of the message that drew it out."""
    lent: defaultdict[int, float] = defaultdict(float)
    for key in _best(scores, MOST_LENDERS):
        own = _side_weight(key, sides)
        first, last = keys.of_conversation(keys.conversation_id(key))
        # A project's files follow one another by chance.
        is_piece = keys.piece(key) or keys.conversation_id(key) in sources.file_logs
        for step, share in (NEIGHBOURS_OF_PIECE if is_piece else NEIGHBOURS).items():
            neighbour = key + step
            if first <= neighbour <= last and sources.allows(neighbour):
                weight = min(_side_weight(neighbour, sides) / own, 1)
                lent[neighbour] = max(lent[neighbour], share * weight * scores[key])
    return {key: scores.get(key, 0) + lent.get(key, 0) for key in {*scores, *lent}}


def _best(scores: Scores, count: int) -> list[int]:
    """Return the keys with the highest scores. Of equals, the later comes first."""
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)[:count]
