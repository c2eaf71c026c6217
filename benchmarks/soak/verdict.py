"""Compare what the engine holds with what was sent, and with what models, readers and services saw."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from uuid import UUID

from benchmarks.soak.evidence import Evidence, Turn
from benchmarks.soak.model import Attempt
from benchmarks.soak.plan import REMINDERS, TOOLS, Erasure, Kind, Message, marks_in

Breach = tuple[str, str]
KINDS = (
    *("lost", "doubled", "out of order", "left waiting", "mixed", "failed without cause"),
    *("fact not noted once", "tool run twice", "tool run without consent", "step untrue"),
    *("reminder not said once", "push unaccounted for", "erased word kept"),
)
PASSING_TROUBLE = ("model_busy", "model_stalled", "model_broke_off", "model_unreachable")
PUSHES_AT_ONCE = 9
"""A fault may cut off this many between sending and recording, and each of them goes again."""


def breaches(evidence: Evidence) -> Iterator[Breach]:
    """Find the broken promises, each as one of `KINDS` and what it concerns."""
    conversations = defaultdict[UUID, list[Message]](list)
    for message in evidence.sent:
        conversations[message.conversation_id].append(message)
    for conversation_id, sent in conversations.items():
        yield from _in_conversation(sent, evidence.turns[conversation_id], evidence)
        yield from _in_reminders(sent, evidence.turns[conversation_id])
    yield from [("doubled", "into another conversation")] * evidence.stray_turns
    yield from (("left waiting", what) for what in evidence.waiting)
    for check in (_in_facts, _in_changes, _in_repeats, _in_pushes, _in_erasures):
        yield from check(evidence)


def _in_conversation(sent: Sequence[Message], stored: Sequence[Turn], evidence: Evidence) -> Iterator[Breach]:
    asked = [turn for turn in stored if turn["initiator"] == "person"]
    copies, by_id = Counter(map(_words, asked)), {turn["request_id"]: turn for turn in asked}
    arrived = []
    for message in sent:
        turn, attempts = by_id.get(str(message.request_id)), evidence.attempts.get(message.number, [])
        if message.number in evidence.erased:
            arrived += [(message, turn)] if turn else []
            continue
        if turn is None or not _is_whole(turn, message):
            yield "lost", message.words
            continue
        if copies[message.words] > 1:
            yield "doubled", message.words
        if kind := _fault_in_answer(turn, attempts, evidence.seen.get(turn["request_id"])):
            yield kind, message.words
        if not _has_true_steps(message, turn, evidence.changes[message.number]):
            yield "step untrue", f"{[step['status'] for step in turn['steps']]} {message.words}"
        arrived.append((message, turn))
    for (_, earlier), (message, turn) in pairwise(arrived):
        attempts = evidence.attempts.get(message.number, [])
        if turn["seq"] <= earlier["seq"] or not _saw(earlier, turn, attempts):
            yield "out of order", message.words
    if sorted(turn["seq"] for turn in stored) != list(range(1, len(stored) + 1)):
        yield "out of order", f"a gap in {sent[0].conversation_id}"


def _words(turn: Turn) -> str:
    return str(turn["text"]) or "".join(each["transcript"] or "" for each in turn["attachments"])


def _is_whole(turn: Turn, message: Message) -> bool:
    digests = [hashlib.sha256(message.attachment).hexdigest()] if message.attachment else []
    return (_words(turn), [each["sha256"] for each in turn["attachments"]]) == (message.words, digests)


def _fault_in_answer(turn: Turn, attempts: list[Attempt], seen: str | None) -> str | None:
    if turn["status"] in ("pending", "answering"):
        return "left waiting"
    if seen not in (None, turn["answer"]):
        return "mixed"
    if turn["status"] == "answered":
        is_one_answer = any(turn["answer"] == each.whole and each.mood == "well" for each in attempts)
        return None if is_one_answer and turn["answer"] else "mixed"
    refused = any(each.mood == "refuses" for each in attempts)
    if (turn["error"] or {}).get("code") not in (
        *PASSING_TROUBLE,
        *(["model_key_refused"] if refused else []),
    ):
        return "failed without cause"
    return None if any(each.whole.startswith(turn["answer"]) for each in attempts) else "mixed"


def _saw(earlier: Turn, turn: Turn, attempts: list[Attempt]) -> bool:
    """Say whether the answer's prompt included the answer before it."""
    if not earlier["status"] == turn["status"] == "answered":
        return True
    return all(earlier["answer"] in each.previous_answer for each in attempts if each.whole == turn["answer"])


def _has_true_steps(message: Message, turn: Turn, changes: int) -> bool:
    """Say whether the steps tell what the MCP server did, and whether what was allowed was tried."""
    statuses = [step["status"] for step in turn["steps"]]
    if message.kind not in TOOLS:
        return not statuses
    if turn["status"] == "answered" and not statuses:
        return False
    if message.kind != Kind.DECLINED and statuses[:1] == ["declined"]:
        return False
    done = statuses.count("done")
    return message.kind == Kind.READS or done <= changes <= done + statuses.count("unknown")


def _in_changes(evidence: Evidence) -> Iterator[Breach]:
    for number, calls in evidence.changes.items():
        message = evidence.sent[number]
        if calls > 1:
            yield "tool run twice", message.words
        if message.kind == Kind.DECLINED:
            yield "tool run without consent", message.words


def _in_facts(evidence: Evidence) -> Iterator[Breach]:
    noted = Counter(number for text in evidence.facts for number in marks_in(text))
    for message in evidence.sent:
        if message.kind == Kind.FACT and message.erasure == Erasure.NEVER and noted[message.number] != 1:
            yield "fact not noted once", message.words


def _in_reminders(sent: Sequence[Message], stored: Sequence[Turn]) -> Iterator[Breach]:
    # One that is late has an apology beside its words.
    said = [turn["text"] or turn["answer"] for turn in stored if turn["initiator"] == "pippa"]
    for message in sent:
        if message.kind in REMINDERS and sum(message.reminder in words for words in said) != 1:
            yield "reminder not said once", message.reminder


def _in_repeats(evidence: Evidence) -> Iterator[Breach]:
    for turns in evidence.repeats:
        minutes = Counter(turn["created_at"][: len("2026-12-30T12:00")] for turn in turns)
        yield from (("reminder not said once", minute) for minute, times in minutes.items() if times > 1)


def _in_pushes(evidence: Evidence) -> Iterator[Breach]:
    kind, received = "push unaccounted for", evidence.received
    for request_id, cause, status in evidence.pushes:
        if status == "failed" or (status == "sent" and not received[request_id, cause]):
            yield kind, f"{status}, and not received: {cause} {request_id}"
    written = Counter((request_id, cause) for request_id, cause, _ in evidence.pushes)
    yield from ((kind, f"received, and not written: {key}") for key in received.keys() - written.keys())
    if (repeated := (received - written).total()) > PUSHES_AT_ONCE * evidence.faults:
        yield kind, f"{repeated} were received again"
    for turn in (turn for turns in (*evidence.turns.values(), *evidence.repeats) for turn in turns):
        cause = "reminder" if turn["initiator"] == "pippa" else "answer"
        is_news = turn["status"] in ("answered", "failed") and turn["request_id"] not in evidence.seen
        if is_news and not (received[turn["request_id"], cause] and written[turn["request_id"], cause] == 1):
            yield kind, f"not pushed once: {cause} {turn['request_id']}"


def _in_erasures(evidence: Evidence) -> Iterator[Breach]:
    for number, last_written in evidence.erased.items():
        places = [place for place, numbers in evidence.places.items() if number in numbers]
        # A prompt that holds a message written since the erasure was certainly built after it.
        if evidence.last_sent_with.get(number, 0) > last_written:
            places.append("a later prompt")
        yield from (("erased word kept", f"{number} in {place}") for place in places)
