"""Produce the events of the turn stream and the account stream.

A follower finishes its queries before it moves its position, so a failed query loses no event.
"""

import re
import time
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from conversations import reading
from conversations.answering import status_messages
from conversations.markdown import MarkdownStream
from conversations.markdown.document import Block, render_blocks
from conversations.models import Conversation, LogHead, Step, Turn
from conversations.serializers import ConversationSerializer, TurnSerializer
from conversations.streams.batch import Batch
from conversations.streams.events import Event
from conversations.tools import lines
from conversations.tools.serializers import StepSerializer
from conversations.workers import wakeups
from pippa.accounts.models import Account
from pippa.errors import Refusal


def _parse_event_id(event_id: str, pattern: str) -> list[int]:
    if not re.fullmatch(pattern, event_id, re.ASCII):
        raise Refusal("invalid", _("That event id did not come from this stream."))
    return [int(number) for number in event_id.split(":")]


def _render_once(batch: Batch, text: str) -> list[Block]:
    return batch.once(("markdown", text), partial(render_blocks, text))


class TurnFollower:
    """The events of one turn's answer. An event's id is `attempt:offset`, counted in code points."""

    def __init__(self, turn: Turn, *, after: str = "", html: bool = False) -> None:
        self.finished = False
        self.topics = [wakeups.turn_topic(turn.pk)]
        self._turn_id = turn.pk
        self._attempt, self._offset = _parse_event_id(after, r"\d{1,9}:\d{1,9}") if after else (0, 0)
        self._html = html
        self._markdown: MarkdownStream | None = None
        self._sentence = ""
        self._steps: list[Step] = []
        self._steps_read_at = 0

    def join(self, batch: Batch) -> None:
        batch.turn_ids.add(self._turn_id)

    def poll(self, batch: Batch | None = None) -> list[Event]:
        batch = batch or Batch()
        now = batch.progress(self._turn_id)
        if now.status not in Turn.UNFINISHED:
            return self._finish(batch)
        activity = now.activity or "thinking"
        if now.status == Turn.Status.PENDING:
            activity = "earlier_turn" if now.conversation_id in batch.busy_conversations else "received"
            activity = "listening" if self._turn_id in batch.busy_turns else activity
        steps = self._steps
        if now.step_count and now.revision != self._steps_read_at:
            steps = batch.once(("steps", self._turn_id), partial(self._read_steps, now.attempt))
        sentence = lines.activity(steps) or status_messages.activity(activity, now.activity_detail or "")
        events = self._catch_up(batch, now.shown_attempt or now.attempt, now.text or "", steps, sentence)
        self._steps_read_at = now.revision
        return events

    def _read_steps(self, attempt: int) -> list[Step]:
        return reading.steps(Turn.objects.select_related("conversation").get(pk=self._turn_id), attempt)

    def _finish(self, batch: Batch) -> list[Event]:
        turn, steps, described = batch.once(("ending", self._turn_id), self._read_ending)
        if not turn.finished:
            return []
        events = self._catch_up(batch, turn.reply.attempt if turn.reply else turn.attempt, turn.answer, steps)
        self.finished = True
        return [*events, Event("done", described, self._position)]

    def _read_ending(self) -> tuple[Turn, list[Step], dict[str, Any]]:
        turn = reading.for_display(Turn.objects.filter(pk=self._turn_id)).get()
        return turn, reading.steps(turn), TurnSerializer(turn).data

    def _catch_up(
        self, batch: Batch, attempt: int, text: str, steps: list[Step], sentence: str = ""
    ) -> list[Event]:
        restarts = self._attempt and (attempt != self._attempt or len(text) < self._offset)
        sent = {} if restarts else {step.pk: step.status for step in self._steps}
        changed = [StepSerializer(step).data for step in steps if sent.get(step.pk) != step.status]
        events = []
        if restarts:
            self._offset, self._markdown = 0, None
            events.append(Event("restart", {}, f"{attempt}:0"))
        self._attempt, self._steps = attempt, steps
        events += [Event("step", step) for step in changed]
        if sentence and sentence != self._sentence:
            self._sentence = sentence
            beside = {"beside_steps": words} if (words := lines.activity_beside(steps)) else {}
            events.append(Event("activity", {"sentence": sentence, **beside}))
        if more := text[self._offset :]:
            data = {"text": more}
            if self._html:
                self._markdown = self._markdown or MarkdownStream(text[: self._offset])
                data |= self._markdown.feed(more, partial(_render_once, batch))
            self._offset = len(text)
            events.append(Event("delta", data, self._position))
        return events

    @property
    def _position(self) -> str:
        return f"{self._attempt}:{self._offset}"


class AccountFollower:
    """The events for every change in one account. An event's id is the log's revision."""

    MOST_CHANGES = 200
    LIFE_SECONDS = 300
    """The reader reconnects after this, which frees a connection that a proxy has left open."""

    def __init__(self, account: Account, *, after: str = "") -> None:
        self.topics = [wakeups.account_topic(account.pk)]
        self._account = account
        self._revision = _parse_event_id(after, r"\d{1,18}")[0] if after else current_revision(account)
        self._ready_sent = False
        self._ends_at = time.monotonic() + self.LIFE_SECONDS

    @property
    def finished(self) -> bool:
        return time.monotonic() > self._ends_at

    def join(self, batch: Batch) -> None:
        batch.account_ids.add(self._account.pk)

    def poll(self, batch: Batch | None = None) -> list[Event]:
        batch = batch or Batch()
        head = batch.revision(self._account.pk)
        events = [] if self._ready_sent else [Event("ready", {}, str(self._revision))]
        key = ("changes", self._account.pk, self._revision)
        if head != self._revision and (changes := batch.once(key, partial(self._changes, head))):
            # Only the last carries the id, so a reader cut off half-way is told all of them again.
            events += [*changes[:-1], Event(changes[-1].name, changes[-1].data, str(head))]
        self._revision, self._ready_sent = head, True
        return events

    def _changes(self, head: int) -> list[Event]:
        since = {"revision__gt": self._revision}
        listed = self._account.conversations.exclude(state=Conversation.State.FILLING)
        conversations = list(
            listed.select_related("fork_of", "project")
            .filter(**since)
            .order_by("revision")[: self.MOST_CHANGES + 1]
        )
        turns = list(
            self._account.turns.filter(**since, conversation__state=Conversation.State.OPEN)
            .order_by("revision")
            .values_list("conversation__public_id", "request_id", "seq", "status")[: self.MOST_CHANGES + 1]
        )
        if head < self._revision or len(conversations) + len(turns) > self.MOST_CHANGES:
            return [Event("reload", {})]
        return [
            *map(_conversation_event, conversations),
            *(
                Event("turn", dict(zip(("conversation_id", "request_id", "seq", "status"), row, strict=True)))
                for row in turns
            ),
        ]


def _conversation_event(conversation: Conversation) -> Event:
    """Describe a changed conversation, or the project whose files it holds."""
    project = conversation.project
    if project and project.file_log_id == conversation.pk:
        return Event("project", {"id": str(project.public_id), "deleted": project.deleted})
    return Event("conversation", ConversationSerializer(conversation).data)


def current_revision(account: Account) -> int:
    """Return the log's revision. Read before rendering a page, it is where its stream should begin."""
    return LogHead.objects.filter(account=account).values_list("revision", flat=True).first() or 0
