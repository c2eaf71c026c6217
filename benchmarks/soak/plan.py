"""Generate from a seed who writes what, in which conversation, and what they erase."""

import random
import re
import struct
from dataclasses import dataclass
from enum import StrEnum
from math import sin
from uuid import UUID

from benchmarks.chatter import Chatter
from conversations.attachments.speech.samples import RATE, as_wav

CONVERSATIONS_A_DEVICE = 3
NEW_CONVERSATION_SHARE = 0.02
MARK = re.compile(r"soak(\d+)[xa]")
"""A message's number. Its words, file, sound, fact, tool calls, answers and summaries all hold it."""
TONE = b"".join(struct.pack("<h", round(9000 * sin(index / 10))) for index in range(RATE // 2))


class Kind(StrEnum):
    PLAIN = "plain"
    FILE = "file"
    FACT = "fact"
    VOICE = "voice note"
    READS = "tool that reads"
    ALLOWED = "tool always allowed"
    REPEATED = "tool called again"
    APPROVED = "tool approved"
    DECLINED = "tool declined"
    SAY = "reminder that says"
    ASK = "reminder that asks"


class Erasure(StrEnum):
    NEVER = "never"
    AT_ONCE = "at once"
    LATER = "later"


KIND_PERCENT = dict.fromkeys(Kind, 2) | {Kind.PLAIN: 77, Kind.FILE: 3, Kind.FACT: 4}
ERASURE_PERCENT = {Erasure.NEVER: 97, Erasure.AT_ONCE: 1, Erasure.LATER: 2}
OPENING = [
    *((kind, Erasure.LATER) for kind in (Kind.FACT, Kind.FILE, Kind.APPROVED)),
    (Kind.ALLOWED, Erasure.AT_ONCE),
    *((kind, Erasure.NEVER) for kind in reversed(Kind)),
]
"""The first messages, so that a short run has every kind."""
TOOLS = {
    Kind.READS: "notes__read_notes",
    **dict.fromkeys((Kind.ALLOWED, Kind.REPEATED), "notes__send_note"),
    **dict.fromkeys((Kind.APPROVED, Kind.DECLINED), "notes__send_mail"),
}
REMINDERS = {Kind.SAY: "say", Kind.ASK: "ask"}


def mark(number: int) -> str:
    return f"soak{number}x"


def marks_in(text: str) -> set[int]:
    return set(map(int, MARK.findall(text)))


@dataclass(frozen=True)
class Message:
    number: int
    device: int
    conversation_id: UUID
    request_id: UUID
    words: str
    """Typed or spoken. They end in the mark."""
    kind: Kind = Kind.PLAIN
    erasure: Erasure = Erasure.NEVER

    @property
    def typed(self) -> str:
        return "" if self.kind == Kind.VOICE else self.words

    @property
    def attachment(self) -> bytes | None:
        if self.kind == Kind.VOICE:
            # Decoding keeps these samples as they are, so the speech server can read the mark.
            return as_wav(TONE + mark(self.number).ljust(16).encode() + TONE)
        if self.kind == Kind.FILE:
            return f"{Chatter(self.number).answer()} {mark(self.number)}".encode()
        return None

    @property
    def fact(self) -> str:
        return f"a cat named {mark(self.number)}"

    @property
    def reminder(self) -> str:
        return f"Reminder {self.number}."


def plan(seed: int, messages: int, devices: int) -> list[Message]:
    chance, chatter = random.Random(seed), Chatter(seed)

    def new_id() -> UUID:
        return UUID(int=chance.getrandbits(128), version=4)

    going_on = [[new_id() for _ in range(CONVERSATIONS_A_DEVICE)] for _ in range(devices)]
    planned = []
    for number in range(messages):
        device, place = chance.randrange(devices), chance.randrange(CONVERSATIONS_A_DEVICE)
        if chance.random() < NEW_CONVERSATION_SHARE:
            going_on[device][place] = new_id()
        [kind] = chance.choices([*KIND_PERCENT], [*KIND_PERCENT.values()])
        [erasure] = chance.choices([*ERASURE_PERCENT], [*ERASURE_PERCENT.values()])
        if number < len(OPENING):
            kind, erasure = OPENING[number]
        # The next message in its conversation would decline it.
        conversation_id = new_id() if kind == Kind.APPROVED else going_on[device][place]
        words = f"{chatter.question()} 안녕 😀 {'I have a cat named ' * (kind == Kind.FACT)}{mark(number)}"
        planned.append(Message(number, device, conversation_id, new_id(), words, kind, erasure))
    return planned
