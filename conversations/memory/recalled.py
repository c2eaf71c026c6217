"""Write recalled passages into a prompt: as many as fit, word for word, oldest first."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby

from conversations.llm import tokens
from conversations.memory import quoting
from conversations.memory.exchanges import Exchange
from conversations.memory.parts import Part
from conversations.memory.quoting import Quote
from conversations.memory.replay import Replay
from conversations.memory.wording import Wording
from conversations.models import Conversation, PartKind
from conversations.recall.index import keys
from conversations.recall.index.fulltext import Indexed
from conversations.recall.retrieval import ranking
from conversations.recall.retrieval.sources import Sources, draws_on_others

OPENING = "[Recalled word for word from earlier, in case it bears on the message below]\n"
LEAST_ROOM = 60
CONTEXT_TURNS = 3
ELSEWHERE_SHARE = 0.6
"""Of the room, what other conversations may take before this one has had its turn."""
WEAKEST, WEAKEST_FOR_SMALL_MODELS = 0.03, 0.1
"""Of the best match's score. A small model is led astray by whatever it reads."""
MOST_FOR_SMALL_MODELS = 3


@dataclass(frozen=True)
class Recall:
    text: str = ""
    parts: list[Part] = field(default_factory=list)
    yielded: bool = False


def choose(
    conversation: Conversation,
    question_seq: int,
    question: str,
    earlier: Replay,
    *,
    asked_at: datetime,
    room: int,
    excerpts: bool,
    wording: Wording,
    whole_files: Container[int] = (),
) -> Recall:
    """With `excerpts`, the question's own turn was too long to send, so it is searched as well."""
    tail_start = earlier.tail[0].seq if earlier.tail else question_seq
    # A small model loses track of who said what, so it is reminded even of what the tail holds.
    searched_before = question_seq if wording.plain else tail_start
    # The tail holds only what stands in for a long file, so its passages are still wanted.
    long_files = {(each.seq, file.name) for each in earlier.tail for file in each.files if file.stand_in}
    with_long_files = {seq for seq, _ in long_files}
    if searched_before == 1 and not (excerpts or long_files) and not draws_on_others(conversation):
        return Recall()
    if room < LEAST_ROOM:
        return Recall(yielded=True)
    own_id = conversation.pk
    pinned = {part.first_seq for part in earlier.quoted if part.kind is PartKind.PINNED}

    def is_wanted(seq: int) -> bool:
        is_abridged = seq in with_long_files or (excerpts and seq == question_seq)
        return is_abridged or (0 < seq < searched_before and seq not in pinned)

    def is_said(passage: Indexed | Quote) -> bool:
        if keys.conversation_id(passage.key) != own_id:
            return False
        if searched_before <= (seq := keys.seq(passage.key)) < question_seq:
            return (seq, passage.file_name) not in long_files
        return (
            seq in earlier.said_whole and keys.is_typed(passage.key, passage.file_name) and not wording.plain
        )

    ranked = ranking.rank(
        Sources(conversation, question_seq if excerpts else question_seq - 1, is_wanted, whole_files),
        ranking.Query(
            question, _recent_context(earlier.tail), asked_at, searched_before + excerpts, bool(long_files)
        ),
        weakest=WEAKEST_FOR_SMALL_MODELS if wording.plain else WEAKEST,
        in_prompt=is_said,
    )
    quotes = quoting.read(conversation, {*ranked, *map(keys.turn_start, ranked)})
    best_first = [quotes[key] for key in ranked if key in quotes and not is_said(quotes[key])]
    # A fork's source holds the same turns, and the question is in the prompt already.
    present = {question, *(side for each in earlier.tail for side in (each.typed, each.answer))}
    if wording.plain:
        told = [quote for quote in best_first if quote.text not in present or _is_statement(quote)]
        return _plainly(
            [quote for quote in told if quote.text != question], room, question_seq, asked_at.date()
        )
    return _written(fitting(best_first, quotes, present, room), question_seq)


def _recent_context(tail: list[Exchange]) -> list[str]:
    """List what a follow-up may refer to: the last question, its answer, the questions before."""
    questions = [exchange.question for exchange in tail[::-1][:CONTEXT_TURNS]]
    return [questions[0], tail[-1].answer, *questions[1:]] if tail else []


def fitting(best_first: list[Quote], quotes: dict[int, Quote], present: set[str], room: int) -> list[Quote]:
    chosen: dict[int, Quote] = {}
    headings: set[str] = set()
    room -= tokens.estimate(OPENING) + 1
    for room_elsewhere in (room * ELSEWHERE_SHARE, room):
        for quote in best_first:
            if quote.tokens > room or quote.text in present:
                continue
            # An answer can mislead without its question.
            asked = quotes.get(keys.turn_start(quote.key)) if keys.is_answer(quote.key) else None
            for group in ([asked, quote], [quote]) if asked and asked.key not in chosen else ([quote],):
                cost = sum(each.tokens for each in group)
                cost += 0 if quote.heading in headings else tokens.estimate(quote.heading)
                if cost <= (min(room, room_elsewhere) if quote.elsewhere else room):
                    room -= cost
                    room_elsewhere -= cost if quote.elsewhere else 0
                    chosen |= {each.key: each for each in group}
                    present.update(each.text for each in group)
                    headings.add(quote.heading)
                    break
    return sorted(
        chosen.values(), key=lambda quote: (not quote.elsewhere, quote.day, quote.heading, quote.key)
    )


def _written(chosen: list[Quote], question_seq: int) -> Recall:
    if not chosen:
        return Recall()
    lines, parts = [OPENING], []
    for heading, quotes in groupby(chosen, lambda quote: quote.heading):
        lines.append(heading)
        for _, of_turn in groupby(quotes, lambda quote: keys.turn_start(quote.key)):
            part = _part(of_turn)
            lines.append(part.text)
            parts.append(part)
    return Recall("".join(lines) + "\n", _of_earlier_turns(parts, question_seq))


def _is_statement(quote: Quote) -> bool:
    return not keys.is_answer(quote.key) and not quote.text.rstrip().endswith("?")


def _plainly(best_first: list[Quote], room: int, question_seq: int, today: date) -> Recall:
    """Write the few best as sentences, with the very best last, where a small model attends to it."""
    chosen: list[Quote] = []
    for quote in best_first:
        cost = tokens.estimate(quote.sentence(today)) + 1
        if cost <= room and len(chosen) < MOST_FOR_SMALL_MODELS:
            room -= cost
            chosen.insert(0, quote)
    by_turn = groupby(sorted(chosen, key=lambda quote: quote.key), lambda quote: keys.turn_start(quote.key))
    parts = _of_earlier_turns([_part(of_turn) for _, of_turn in by_turn], question_seq)
    return Recall("".join(quote.sentence(today) for quote in chosen) + "\n" * bool(chosen), parts)


def _of_earlier_turns(parts: list[Part], question_seq: int) -> list[Part]:
    return [part for part in parts if part.first_seq != question_seq or "source" in part.origin]


def _part(of_turn: Iterable[Quote]) -> Part:
    quotes = list(of_turn)
    first, text = quotes[0], quoting.written(quotes)
    origin: dict[str, object] = {"places": [quote.key % keys.TURN for quote in quotes]}
    if first.elsewhere:
        origin["source"] = keys.conversation_id(first.key)
    return Part(
        PartKind.RECALLED, keys.seq(first.key), keys.seq(first.key), tokens.estimate(text), text, origin
    )
