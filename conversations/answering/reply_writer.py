"""Write a streaming reply in small batches, renewing its lease."""

import time
from typing import Any

from django.conf import settings

from conversations.log import attempts
from conversations.models import Reply
from conversations.workers.lifecycle import Stopping, stopping
from pippa.base.database import release_connection

BATCH_SECONDS = 0.08
LOOK_SECONDS = 0.4
"""How often a worker with nothing to write checks whether it has been stopped."""
SLOW_SECONDS = 30
"""After this long without a word from the model, Pippa says that it is slow."""


class ReplyWriter:
    """A buffer for one attempt's text, reasoning and activity."""

    def __init__(self, reply: Reply) -> None:
        self._begin(reply)
        self.note_progress()

    def _begin(self, reply: Reply) -> None:
        self.reply = reply
        self.has_earlier_text = bool(reply.text.strip())
        """Whether the model wrote something before its calls to tools."""
        self._has_earlier_reasoning = bool(reply.reasoning)
        self._begin_round()
        self._text = self._reasoning = ""
        self._activity = ("", "")
        self._checked_at = self._wrote_at = time.monotonic()

    def _begin_round(self) -> None:
        self.round_text = ""
        self.has_answer = self.has_reasoning = False
        self._has_written = False
        self._all_output: list[str] = []

    def next_round(self) -> None:
        """Keep what the model has written. What it writes after the calls is a new paragraph."""
        self.flush()
        self.has_earlier_text |= self.has_answer
        self._has_earlier_reasoning |= self.has_reasoning
        self._begin_round()

    def add(self, text: str = "", reasoning: str = "") -> None:
        if text and self.has_earlier_text and not self.round_text:
            self._text += "\n\n"
        if reasoning and self._has_earlier_reasoning and not self.has_reasoning:
            self._reasoning += "\n\n"
        self.round_text += text
        self._text += text
        self._reasoning += reasoning
        self.has_answer |= bool(text.strip())
        self.has_reasoning |= bool(reasoning)
        self._has_written = True
        self._all_output.append(reasoning + text)
        self.note_progress()
        # A change of activity is written at once, together with the first words.
        self.say("writing" if self.has_answer else "reasoning")

    def say(self, activity: str, detail: str = "", **values: Any) -> None:
        """Show what Pippa is doing, and store any other `values` in the same write."""
        if values or (activity, detail) != self._activity:
            self._activity = (activity, detail)
            self._write(activity=activity, activity_detail=detail, **values)

    @property
    def seconds_to_next_batch(self) -> float:
        """How long more words would only wait in the buffer. The first never do."""
        return max(self._wrote_at + BATCH_SECONDS - time.monotonic(), 0) if self.has_answer else 0

    def flush(self) -> None:
        if self._text or self._reasoning:
            self._write()

    def tick(self) -> None:
        """Flush and renew the lease when due. Call this often: it raises on shutdown or if superseded."""
        if stopping.is_set():
            raise Stopping
        now = time.monotonic()
        if now - self._wrote_at >= BATCH_SECONDS:
            self.flush()
        if now - self._wrote_at >= settings.PIPPA_LEASE_SECONDS / 5:
            self._write()
        elif now - self._checked_at >= LOOK_SECONDS:
            if not attempts.is_current(self.reply):
                raise attempts.Superseded
            self._checked_at = now
            release_connection()

    def note_progress(self) -> None:
        self._progress_at = time.monotonic()

    def tick_waiting(self) -> None:
        """Tick while waiting for the model, and show that it is slow after a long silence."""
        if time.monotonic() - self._progress_at > SLOW_SECONDS:
            self.say("slow")
        self.tick()

    def pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            stopping.wait(min(left, LOOK_SECONDS))
            self.tick()

    def start_over(self) -> None:
        if self._has_written:
            self._begin(attempts.restart(self.reply))

    def move_text_to_reasoning(self, **values: Any) -> None:
        """Continue in a new attempt, with `values`, in which all that was written so far is reasoning."""
        reasoning = "".join(self._all_output)
        self.start_over()
        self.add(reasoning=reasoning)
        self.say("reasoning", "", **values)

    def _write(self, **values: Any) -> None:
        attempts.append(self.reply, self._text, self._reasoning, **values)
        self._text = self._reasoning = ""
        self._checked_at = self._wrote_at = time.monotonic()
        release_connection()
