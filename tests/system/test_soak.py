"""The soak of `python -m benchmarks.soak`, just long enough to deal each fault and each kind of message."""

from collections import Counter
from copy import deepcopy

import pytest

from benchmarks.soak import setups
from benchmarks.soak.evidence import Evidence
from benchmarks.soak.model import Attempt
from benchmarks.soak.plan import OPENING, Erasure, Kind, Message, mark
from benchmarks.soak.run import soak
from benchmarks.soak.verdict import KINDS, breaches
from tests.support.person import new_id
from tests.support.services import Missing

pytestmark = pytest.mark.any_database

HOLDERS = ("conversations_turn", "conversations_step", "conversations_fact", "files", "the index")


@pytest.mark.slow
@pytest.mark.parametrize(("make_setup", "round_size"), [(setups.embedded, 5), (setups.distributed, 2)])
def test_no_fault_loses_doubles_reorders_strands_or_mixes_a_message(make_setup, round_size):
    try:
        with make_setup() as setup:
            report = soak(setup, seed=1, messages=round_size * len(setup.faults), round_size=round_size)
    except Missing as missing:
        pytest.skip(str(missing))
    evidence = report.evidence
    assert (report.breaches, report.unexpected) == ([], [])
    assert set(report.faults) == {fault.name for fault in setup.faults}
    assert len(evidence.sent) == round_size * len(setup.faults) >= len(OPENING)
    assert len(evidence.erased) == sum(message.erasure != Erasure.NEVER for message in evidence.sent)
    # The search for erased words does find those that were kept.
    assert all(evidence.places[place] for place in HOLDERS)
    assert any(newest > number for number, newest in evidence.last_sent_with.items())


FACT, ALLOWED, DECLINED, SAY, ERASED, REMINDER = range(6)


def faultless():
    """What a good run leaves of five messages and a reminder's turn."""
    conversation_id, kinds = new_id(), [Kind.FACT, Kind.ALLOWED, Kind.DECLINED, Kind.SAY, Kind.PLAIN]
    sent = [Message(n, 0, conversation_id, new_id(), mark(n), kind) for n, kind in enumerate(kinds)]
    turn = {"initiator": "person", "status": "answered", "error": None, "attachments": [], "steps": []}
    turns = [
        turn | {"request_id": each.request_id, "seq": n + 1, "text": each.words, "answer": f"Answer {n}."}
        for n, each in enumerate(sent)
    ]
    turns[ALLOWED]["steps"], turns[DECLINED]["steps"] = [{"status": "done"}], [{"status": "declined"}]
    turns[ERASED] |= {"status": "erased", "text": "", "answer": ""}
    said = {"request_id": "said", "initiator": "pippa", "text": "", "answer": sent[SAY].reminder}
    turns.append(turn | said | {"seq": 6, "created_at": "2026-12-30T12:00:01Z"})
    causes = [*((each.request_id, "answer") for each in sent[:ERASED]), ("said", "reminder")]
    return Evidence(
        sent,
        {conversation_id: turns},
        {n: [Attempt("well", f"Answer {n}.", f"Answer {n - 1}.")] for n in range(ERASED)},
        facts=[sent[FACT].fact],
        changes=Counter([ALLOWED]),
        pushes=[(*cause, "sent") for cause in causes],
        received=Counter(causes),
        erased={ERASED: 7},
        last_sent_with={ERASED: 7},
        places={"files": {FACT}},
    )


def say_again(run, turns):
    turns.append(turns[REMINDER] | {"seq": 7})


def never_push(run, turns):
    del run.received[run.pushes.pop()[:2]]


HARMS = [
    ("lost", lambda run, turns: turns[SAY].update(text="Cut sh")),
    ("doubled", lambda run, turns: turns[ERASED].update(text=turns[SAY]["text"])),
    ("doubled", lambda run, turns: setattr(run, "stray_turns", 1)),
    ("out of order", lambda run, turns: (turns[0].update(seq=2), turns[1].update(seq=1))),
    ("out of order", lambda run, turns: run.attempts.update({1: [Attempt("well", "Answer 1.", "")]})),
    ("left waiting", lambda run, turns: turns[SAY].update(status="pending")),
    ("left waiting", lambda run, turns: run.waiting.append("job facts")),
    ("mixed", lambda run, turns: turns[SAY].update(answer="Half of one. Answer 3.")),
    ("failed without cause", lambda run, turns: turns[SAY].update(status="failed")),
    ("fact not noted once", lambda run, turns: run.facts.clear()),
    ("fact not noted once", lambda run, turns: run.facts.extend(run.facts)),
    (
        "tool run twice",
        lambda run, turns: (
            run.changes.update([ALLOWED]),
            turns[ALLOWED]["steps"].append({"status": "done"}),
        ),
    ),
    (
        "tool run without consent",
        lambda run, turns: (
            run.changes.update([DECLINED]),
            turns[DECLINED]["steps"][0].update(status="done"),
        ),
    ),
    ("step untrue", lambda run, turns: run.changes.clear()),
    ("step untrue", lambda run, turns: turns[ALLOWED]["steps"][0].update(status="failed")),
    ("reminder not said once", lambda run, turns: turns.pop()),
    ("reminder not said once", say_again),
    ("reminder not said once", lambda run, turns: run.repeats.append([turns[REMINDER]] * 2)),
    ("push unaccounted for", never_push),
    ("push unaccounted for", lambda run, turns: run.pushes.append(("other", "consent", "sent"))),
    ("push unaccounted for", lambda run, turns: run.received.update([("other", "answer")])),
    ("push unaccounted for", lambda run, turns: run.received.update([("said", "reminder")])),
    ("erased word kept", lambda run, turns: run.places["files"].add(ERASED)),
    ("erased word kept", lambda run, turns: run.last_sent_with.update({ERASED: 8})),
]


def test_the_verdict_notices_each_broken_promise():
    good = faultless()
    assert list(breaches(good)) == []
    assert {kind for kind, _ in HARMS} == set(KINDS)
    for number, (kind, harm) in enumerate(HARMS):
        run = deepcopy(good)
        harm(run, *run.turns.values())
        assert {found for found, _ in breaches(run)} == {kind}, number
