"""Select the turns that a desktop page is sent, and prepare each for its template."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q
from django.utils import timezone
from django.utils.safestring import SafeString

from conversations import markdown, providers, reading
from conversations.attachments import notices as attachment_notices
from conversations.browsing import pagers
from conversations.facts import listing
from conversations.models import Attachment, Conversation, Fact, Reply, Turn
from conversations.serializers import failure_of, notices_of
from conversations.web.steps import ShownSteps

STRETCH_TURNS = 12
STRETCH_BYTES = 32_000
"""Long turns come fewer at a time, so that a conversation opens as quickly whatever is in it."""
MOST_CHANGES = 100


@dataclass(frozen=True)
class ShownTurn:
    turn: Turn
    reply: Reply | None
    attempts: Sequence[int] = ()
    """The numbers of the attempts that the pager offers."""
    versions: pagers.Pager | None = None

    @property
    def question_html(self) -> SafeString:
        return markdown.render_question(self.turn.typed)

    @property
    def question_is_long(self) -> bool:
        return len(self.turn.typed) > 1000 or self.turn.typed.count("\n") > 12

    @property
    def answer_html(self) -> SafeString:
        return markdown.render(self.reply.text if self.reply else "")

    @property
    def model_name(self) -> str:
        return providers.model_name(self.reply.model if self.reply else "")

    @property
    def files(self) -> list[tuple[Attachment, str]]:
        """Each attachment, with what kept it from being read."""
        return [
            (each, each.problem and attachment_notices.explain(each.problem))
            for each in self.turn.attachments
        ]

    @property
    def failure(self) -> dict[str, str] | None:
        return failure_of(self.reply)

    @property
    def stopped(self) -> bool:
        return (self.reply or self.turn).status == Turn.Status.CANCELLED

    @property
    def is_current(self) -> bool:
        return self.reply == self.turn.reply

    @property
    def notices(self) -> list[str]:
        return notices_of(self.turn) if self.is_current else []

    @cached_property
    def steps(self) -> ShownSteps:
        earlier = self.reply.attempt if self.reply and not self.is_current else None
        return ShownSteps(reading.steps(self.turn, earlier))

    @property
    def noted(self) -> list[Fact]:
        return listing.noted(self.turn)

    @property
    def waited_seconds(self) -> int:
        """The wait so far by the engine's clock, because the browser's may be wrong."""
        now = timezone.now()
        retried_at = self.reply.started_at if self.reply else now
        return int((now - (self.turn.created_at if self.turn.attempt == 1 else retried_at)).total_seconds())

    @cached_property
    def pager(self) -> dict[str, int | None] | None:
        if self.reply is None or self.reply.attempt not in self.attempts or len(self.attempts) == 1:
            return None
        place = self.attempts.index(self.reply.attempt)
        padded = [None, *self.attempts, None]
        return {"earlier": padded[place], "place": place + 1, "later": padded[place + 2]}


def stretch(of: Conversation, *, before: int | None = None, after: int | None = None) -> list[ShownTurn]:
    """Return the turns just above `after`, or else just below `before`; oldest first."""
    turns = reading.window(of, limit=STRETCH_TURNS, before=before, after=after).results
    return _shown(_within_budget(turns) if after is not None else _within_budget(turns[::-1])[::-1])


def changed(of: Conversation, *, since: int, first: int, last: int | None) -> list[ShownTurn]:
    """Return the turns from `first` to `last` (or the end) that are unfinished or changed after `since`."""
    in_view = of.turns.filter(seq__gte=first, seq__lte=last or first + MOST_CHANGES)
    missed = in_view.filter(Q(revision__gt=since) | Q(status__in=Turn.UNFINISHED))
    return _shown(reading.with_steps(list(reading.for_display(missed).order_by("seq")[: MOST_CHANGES + 1])))


def with_attempt(turn: Turn, attempt: int) -> ShownTurn:
    replies = {reply.attempt: reply for reply in reading.attempts(turn)}
    return ShownTurn(turn, replies.get(attempt, turn.reply), list(replies))


def _within_budget(turns: Iterable[Turn]) -> list[Turn]:
    kept, size = list[Turn](), 0
    for turn in turns:
        size += len((turn.text + turn.answer).encode())
        size += sum(len(step.arguments) + len(step.result) for step in reading.steps(turn))
        if kept and size > STRETCH_BYTES:
            break
        kept.append(turn)
    return kept


def _shown(turns: Sequence[Turn]) -> list[ShownTurn]:
    attempts: dict[int, list[int]] = {turn.pk: [] for turn in turns}
    retried = Reply.objects.filter(turn__in=[turn for turn in turns if turn.attempt > 1])
    kept = retried.exclude(status=Reply.Status.ABANDONED).order_by("attempt")
    for turn_id, attempt in kept.values_list("turn_id", "attempt"):
        attempts[turn_id].append(attempt)
    edited = pagers.for_turns(turns)
    return [ShownTurn(turn, turn.reply, attempts[turn.pk], edited.get(turn.pk)) for turn in turns]
