"""Cut turns into passages: pieces small enough that several fit in any window."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil

from django.db.models import F

from conversations.llm import tokens
from conversations.models import Enclosure, Step, Turn
from conversations.recall.index import keys
from conversations.recall.models import Passage

LONGEST = 200
"""In tokens. The local embedding models read little more."""
_UP_TO_A_BREAK = [re.compile(f".*{end}", re.DOTALL) for end in (r"\n\n", r"(?:[.!?]\s|[。！？\n])", r"\s")]


def cut(text: str) -> Iterator[str]:
    """Yield pieces that join up to `text`, each ending with a paragraph, a sentence or a word if it can."""
    start = 0
    while start < len(text):
        piece = text[start : start + LONGEST * tokens.MOST_CHARACTERS_PER_TOKEN]
        if tokens.estimate(piece) > LONGEST:
            piece = tokens.head(piece, LONGEST)
        if start + len(piece) < len(text):
            breaks = (pattern.match(piece, len(piece) // 3) for pattern in _UP_TO_A_BREAK)
            piece = piece[: next((found.end() for found in breaks if found), None)]
        yield piece
        start += len(piece)


def of_turns(turn_ids: Sequence[int]) -> Iterator[Passage]:
    """Yield unsaved passages for these turns as they now stand."""
    enclosed = defaultdict(list)
    enclosures = Enclosure.objects.filter(turn__in=turn_ids)
    for turn_id, name, text in enclosures.values_list("turn_id", "attachment__name", "attachment__text"):
        # A file with no text can still be found by its name.
        enclosed[turn_id].append((name, text or name))

    turns = Turn.objects.filter(pk__in=turn_ids).order_by("seq")
    columns = ("pk", "conversation_id", "seq", "created_at", "status", "initiator", "text", "reply__text")
    rows = list(turns.values_list(*columns, "step_count"))
    calls = _calls([row[0] for row in rows if row[-1]])
    for turn_id, conversation_id, seq, said_at, status, initiator, question, reply, _ in rows:
        start = keys.of_turn(conversation_id, seq)
        answer = "" if status in Turn.UNFINISHED else reply or ""
        if initiator == Turn.Initiator.PIPPA:
            # A reminder's question must not be ranked or quoted as something that the person said.
            question, answer = "", f"{question}\n\n{answer}".strip()
        hers = [("", text) for text in (answer, calls.get(turn_id)) if text]
        sides = {start: [("", question), *enclosed[turn_id]], start + keys.MESSAGE: hers}
        for first, texts in sides.items():
            for key, (name, piece) in enumerate(_pieces(texts), start=first):
                yield Passage(id=key, turn_id=turn_id, file_name=name, said_at=said_at, text=piece)


def _calls(turn_ids: Sequence[int]) -> dict[int, str]:
    """Write out what the answers on show sent to outside tools.

    Results stay out of the index, since recall would bring text from outside into other prompts.
    """
    if not turn_ids:
        return {}
    found: dict[int, str] = defaultdict(str)
    shown = Step.objects.filter(turn__in=turn_ids, attempt=F("turn__reply__attempt"))
    for step in shown.filter(outside=True, status=Step.Status.DONE).only("turn", "tool", "arguments"):
        found[step.turn_id] += f"{step.tool}: {', '.join(map(str, step.parsed_arguments.values()))}\n"
    return found


def _pieces(texts: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Cut one message's named texts. If it has more pieces than keys, neighbours are joined until it fits."""
    cuts = [(name, list(cut(text))) for name, text in texts]
    # Each text may end in a short passage. The last key stays free, for `index.catch_up`.
    room = keys.MOST_PIECES - len(cuts) - 1
    joined = max(ceil(sum(len(pieces) for _, pieces in cuts) / room), 1)
    for name, pieces in cuts:
        for at in range(0, len(pieces), joined):
            yield name, "".join(pieces[at : at + joined])
