"""Models that fail, stall and cut their streams. No two answers share a word."""

import json
import random
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.soak.plan import MARK, TOOLS, Erasure, Kind, Message, mark, marks_in
from tests.support.model_server import STALL, Failure, ModelCall, ModelServer, Script, Use
from tests.support.sounds import Sound

MOODS = {"well": 90, "busy": 2, "fails midway": 2, "cuts": 3, "stalls": 2, "refuses": 1}
UNWELL_CALLS = 2
"""For one message. The engine is right to give up on a model that never recovers."""
WORDS = 8
WORD_SECONDS = 0.04
BUSY_ONE_IN = 20
"""Of the requests for summaries, facts and transcripts."""
ANSWER_WORD = re.compile(r"soak\d+a")
REMINDER_AT_END = re.compile(r"Reminder \d+\.\s*\Z")


@dataclass(frozen=True)
class Attempt:
    mood: str
    whole: str
    """The answer, had it been given to the end. A call to a tool has none."""
    previous_answer: str
    """The last that the prompt held word for word."""


class UnreliableModel:
    def __init__(self, server: ModelServer, seed: int, planned: Sequence[Message]) -> None:
        self.attempts: defaultdict[int, list[Attempt]] = defaultdict(list)
        self.last_sent_with: dict[int, int] = {}
        """For each message, the newest one with which it shared a prompt."""
        self._server, self._seed, self._planned = server, seed, planned
        self._background_calls = Counter[str]()
        self._lock = threading.Lock()
        server.respond, server.respond_summary = self._answer, self._summarise
        server.respond_facts, server.transcribe = self._propose_facts, self._transcribe

    @property
    def moods(self) -> Counter[str]:
        return Counter(attempt.mood for attempts in self.attempts.values() for attempt in attempts)

    def _answer(self, call: ModelCall) -> Script | Failure:
        self._server.calls.clear()
        self._note_marks(call)
        messages = call.messages
        question = [each["content"] for each in messages if each["role"] == "user"][-1]
        if REMINDER_AT_END.search(question):
            return Script(["As you asked."])
        number = int(MARK.findall(question)[-1])
        answers = [each["content"] for each in messages if each["role"] == "assistant"]
        previous = next(filter(ANSWER_WORD.search, reversed(answers)), "")
        use = _next_use(self._planned[number], call)
        with self._lock:
            nth = len(self.attempts[number])
            chance = random.Random(f"{self._seed} {number} {nth}")
            [mood] = chance.choices([*MOODS], [*MOODS.values()]) if nth < UNWELL_CALLS else ["well"]
            words = [] if use else [f"soak{number}a{nth}w{index} " for index in range(WORDS)]
            self.attempts[number].append(Attempt(mood, "".join(words), previous))
        steps: list[object] = [use] if use else [step for word in words for step in (word, WORD_SECONDS)]
        part = steps[: chance.randrange(1, 2 * WORDS - 2)]
        responses: dict[str, Script | Failure] = {
            "well": Script(steps),
            "busy": Failure(chance.choice([429, 500, 503])),
            "fails midway": Script([*part, Failure(500)]),
            "cuts": Script(part, finish=None),
            "stalls": Script([*part, STALL]),
            "refuses": Failure(401),
        }
        return responses[mood]

    def _summarise(self, call: ModelCall) -> str | Failure:
        """Repeat the marks of the messages that will be erased, so that summaries and titles hold them."""
        self._server.summary_calls.clear()
        marks = [mark(each.number) for each in self._note_marks(call) if each.erasure != Erasure.NEVER]
        return self._outage("summary") or " ".join([*marks, "A short summary."])

    def _propose_facts(self, call: ModelCall) -> str | Failure:
        self._server.fact_calls.clear()
        self._note_marks(call)
        new = [self._planned[number] for number in sorted(marks_in(call.prompt.partition("<message>")[2]))]
        facts = [{"text": f"Has {each.fact}", "quote": each.fact} for each in new if each.kind == Kind.FACT]
        return self._outage("facts") or json.dumps({"facts": facts})

    def _transcribe(self, sound: Sound) -> str | Failure:
        self._server.sounds.clear()
        [number] = marks_in(sound.content.decode("latin-1"))
        return self._outage("speech") or self._planned[number].words

    def _outage(self, job: str) -> Failure | None:
        with self._lock:
            self._background_calls[job] += 1
            return Failure(503) if self._background_calls[job] % BUSY_ONE_IN == 2 else None

    def _note_marks(self, call: ModelCall) -> list[Message]:
        numbers = sorted(marks_in(json.dumps(call.body)))
        with self._lock:
            for number in numbers:
                self.last_sent_with[number] = max(numbers[-1], self.last_sent_with.get(number, 0))
        return [self._planned[number] for number in numbers]


def _next_use(message: Message, call: ModelCall) -> Use | None:
    calls_wanted = 2 if message.kind == Kind.REPEATED else 1
    if TOOLS.get(message.kind) in call.tools and len(call.used) < calls_wanted:
        return Use(TOOLS[message.kind], {"text": mark(message.number)})
    return None
