"""Fit a long page into a result: a long document's stand-in, and the passages that bear on the question.

The passages are ranked here and never indexed, so no search and no other conversation finds them.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

from conversations.attachments.pages import Pages
from conversations.llm import tokens
from conversations.memory import document_job, document_stand_ins, documents
from conversations.memory.document_outline import outline
from conversations.memory.document_stand_ins import StandIn
from conversations.models import Attachment, Document, Turn
from conversations.recall.languages import words
from conversations.recall.retrieval import query_terms

LONGEST_PASSAGE, SHORTEST_PASSAGE = 150, 30
PASSAGES_AT_LEAST = 3
"""A small room gets shorter passages, so that it still holds about this many."""
PASSAGES_SHARE = 0.4
"""Of the room, the most that passages take from the stand-in."""
CLOSE_MATCH = 0.6
"""A passage with this share of a question's words, by weight, is what the question is about."""
PASSAGES = "Passages, word for word:"

Span = tuple[int, int, int]
"""A passage's start and end, and the page that it begins on, or 0."""


@dataclass(frozen=True)
class Abridged:
    stand_in: StandIn
    spans: list[Span]

    @property
    def read_up_to(self) -> int:
        """How many characters from the start the summaries cover without a gap."""
        return 0 if self.stand_in.document.refused else self.stand_in.summarised


def request_summaries(turn: Turn, page: Attachment, *, read_in: Turn) -> Document:
    """Queue the summaries that the page lacks. The pages that one turn read share that turn's limit."""
    document = Document.objects.filter(pk=page.pk).first()
    if document is None:
        document = outline(page.pk, page.text)
        others = Document.objects.filter(pk__in=read_in.steps.values("page"), rows=0).defer("excerpts")
        left = documents.TOKENS_PER_TURN - sum(each.tokens * each.allowed / each.length for each in others)
        document.allowed = int(document.length * min(max(left, 0) / document.tokens, 1))
    document_job.request(turn.conversation, [document])
    return document


def abridge(
    text: str, document: Document, room: int, question: str, share: float = PASSAGES_SHARE
) -> Abridged:
    spans = _matching(text, int(room * share), question)
    quoted = passages(spans, (text[start:end] for start, end, _ in spans))
    return Abridged(document_stand_ins.write(document, 0, room - tokens.estimate(quoted)), spans)


def passages(spans: Sequence[Span], texts: Iterable[str]) -> str:
    """Write the passages to follow a stand-in, each with its place."""
    quoted = "".join(_label(start, page) + text for (start, _, page), text in zip(spans, texts, strict=True))
    return f"\n\n{PASSAGES}{quoted}".rstrip() if spans else ""


def part(text: str, start: int, room: int) -> str:
    """Return as much as fits from a position on, ending between words."""
    room = max(room, 1)
    return tokens.pieces(text[start : start + room * tokens.MOST_CHARACTERS_PER_TOKEN + 1], room)[0]


def ranked(texts: Sequence[str], question: str) -> list[int]:
    """List the texts that share words with the question, best first. A rare word counts for more."""
    weights = _weights(question)
    if not weights:
        return []
    shared = [weights.keys() & words.fingerprints(text).split() for text in texts]
    counts = Counter(chain.from_iterable(shared))
    scores = [
        sum(weights[term] * math.log((len(texts) + 1) / counts[term]) for term in each) for each in shared
    ]
    return sorted((index for index, score in enumerate(scores) if score), key=lambda index: -scores[index])


def is_about(question: str, text: str) -> bool:
    """Say whether one passage of the text holds most of the question's words, and at least two."""
    weights = {term: each for term, each in _weights(question).items() if each >= query_terms.CONTENT_WORD}
    enough = max(sum(weights.values()) * CLOSE_MATCH, query_terms.A_SUBJECT)
    return sum(weights.values()) >= enough and any(
        sum(weights[term] for term in weights.keys() & words.fingerprints(passage).split()) >= enough
        for passage in tokens.pieces(text, LONGEST_PASSAGE)
    )


def _weights(question: str) -> dict[str, float]:
    return {words.fingerprint(term): weight for term, weight in query_terms.of(question).items()}


def _matching(text: str, room: int, question: str) -> list[Span]:
    """Choose the best passages that fit, in the page's order, with neighbours joined."""
    size = max(min(room // PASSAGES_AT_LEAST, LONGEST_PASSAGE), SHORTEST_PASSAGE)
    pieces, pages = tokens.pieces(text, size), Pages(text)
    starts = [0, *accumulate(map(len, pieces))]
    # A match's answer may run over into the passage beside it.
    wanted = (near for best in ranked(pieces, question) for near in (best, best + 1, best - 1))
    chosen = []
    for index in dict.fromkeys(index for index in wanted if 0 <= index < len(pieces)):
        room -= tokens.estimate(_label(starts[index], pages.at(starts[index])) + pieces[index])
        if room < 0:
            break
        chosen.append(index)
    spans: list[Span] = []
    for index in sorted(chosen):
        start = spans.pop()[0] if index - 1 in chosen else starts[index]
        spans.append((start, starts[index + 1], pages.at(start)))
    return spans


def _label(start: int, page: int) -> str:
    return f"\n[start={start}{f', page {page}' if page else ''}] "
