"""The job that writes and merges summaries before they are needed, one at a time."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from conversations.llm import budget as budgets
from conversations.llm import completion, selection, tokens
from conversations.llm.budget import Budget
from conversations.llm.erasure_watch import Erased, ErasureWatch
from conversations.llm.privacy import NoPrivateModel
from conversations.memory import days, document_job, exchanges, prompt, replay, said, summaries, summariser
from conversations.memory.documents import FileRoom
from conversations.memory.exchanges import Exchange
from conversations.memory.shares import Shares
from conversations.models import Conversation, Document, LogHead, Summary, Turn
from conversations.workers import jobs

BEGIN_AT = 0.75
"""Of the budget: a conversation shorter than this needs no summary yet."""
TAIL_HIGH, TAIL_LOW = 0.95, 0.5
"""Of the tail's share: past the first, its oldest turns are summarised until it is down to the second."""
SUMMARIES_IN_SHARE = 3
SMALL_SHARE = 240
LONGEST_SUMMARY = 600
TOO_SHORT_TO_SUMMARISE = 40
HEADING_TOKENS = 20


@dataclass(frozen=True)
class Step:
    first_seq: int
    last_seq: int
    source: str
    parts: list[Summary] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    """The long files whose stand-ins are in `source`."""


def request_if_due(conversation: Conversation) -> None:
    with suppress(NoPrivateModel):
        if next_step(
            conversation, budgets.for_conversation(conversation), budgets.for_summaries(conversation)
        ):
            jobs.request("compact", conversation.pk)


def compact(conversation_id: int) -> bool:
    """Write the next summary, if one is due, and say whether to look again."""
    conversation = Conversation.objects.visible().select_related("account").filter(pk=conversation_id).first()
    if conversation is None:
        return False
    revision = LogHead.objects.get(account=conversation.account).revision
    watch = ErasureWatch(conversation.account_id)
    budget, writer = budgets.for_conversation(conversation), budgets.for_summaries(conversation)
    step = next_step(conversation, budget, writer)
    # A long file is summarised first, by a job that asks for this one when it is done.
    if step is None or document_job.request(conversation, step.documents):
        return False
    if tokens.estimate(step.source) <= TOO_SHORT_TO_SUMMARISE:
        text, model = step.source, ""
    else:
        try:
            text, model = summariser.summarise(step.source, _cap(budget, writer), writer, watch)
        except (completion.WindowShrank, Erased):
            return True
        except completion.ContentRefused:
            # Summaries are written in order, so waiting for this one would hold up all later ones.
            text, model = tokens.excerpts(step.source, _cap(budget, writer)), ""
    summary = Summary(
        conversation=conversation,
        first_seq=step.first_seq,
        last_seq=step.last_seq,
        level=max((part.level + 1 for part in step.parts), default=0),
        text=text,
        model=model,
        provisional=selection.is_built_in(writer.address),
        room=_room(budget),
    )
    summaries.store(summary, parts=step.parts, read_at_revision=revision)
    return True


def next_step(conversation: Conversation, budget: Budget, writer: Budget) -> Step | None:
    """Choose a gap, else the oldest turns of the tail, else a merge. A late merge can take more at once."""
    recent = exchanges.latest(
        conversation, conversation.turn_count + 1, int(budget.total * BEGIN_AT), FileRoom.in_prompt(budget)
    )
    if len(recent) == conversation.turn_count:
        return None
    stored = summaries.current(conversation).exclude(room__lte=_room(budget) // 2)
    if not selection.is_built_in(writer.address):
        stored = stored.filter(provisional=False)
    spans = list(stored.values_list("first_seq", "last_seq"))
    room = summariser.input_room(writer)

    covered = 0
    for first_seq, last_seq in spans:
        if first_seq > covered + 1:
            return _from_turns(conversation, range(covered + 1, first_seq), room, budget)
        covered = last_seq
    if due := _due_for_summary(conversation, recent, covered, budget):
        step = _from_turns(conversation, due, room, budget)
        if step.last_seq < due[-1] or tokens.estimate(step.source) > TOO_SHORT_TO_SUMMARISE:
            return step
    return _merge(list(stored), Shares(budget), room)


def _due_for_summary(
    conversation: Conversation, recent: list[Exchange], covered: int, budget: Budget
) -> range:
    """Return the turns that should leave the tail now."""
    taken = prompt.system_tokens(conversation, budget) + exchanges.total(exchanges.pinned(conversation))
    answered = conversation.turns.filter(status=Turn.Status.ANSWERED).order_by("-seq")
    # The next prompt will most likely describe the same tools as the last.
    settled_before, tools = answered.values_list("seq", "reply__context__tools__tokens").first() or (0, 0)
    taken += int((tools or 0) / budget.ratio)
    share = Shares(budget).tail(taken, said.demand(conversation))
    if len(exchanges.within(recent, int(share * TAIL_HIGH))) >= conversation.turn_count - covered:
        return range(0)
    staying = max(
        len(exchanges.within(recent, int(share * TAIL_LOW))), len(recent[: replay.LEAST_TAIL_TURNS])
    )
    # The latest answer can still be tried again, so neither it nor anything after it is settled.
    return range(covered + 1, min(conversation.turn_count - staying + 1, settled_before))


def _from_turns(conversation: Conversation, seqs: range, room: int, budget: Budget) -> Step:
    """Take as many turns as fit one call. A longer turn is taken whole, and split by the summariser."""
    file_room = FileRoom.within(room, budget)
    taken = exchanges.fitting(conversation, seqs, room * 9 // 10, file_room)
    if len(taken) < len(seqs) and exchanges.total(taken) <= 2 * TOO_SHORT_TO_SUMMARISE:
        longer = conversation.turns.filter(seq=seqs[len(taken)])
        taken += exchanges.read(longer, conversation.account.zone, file_room=file_room)
    lines = []
    for day, of_day in groupby(
        (each for each in taken if each.question or each.answer),
        lambda each: each.day,
    ):
        lines += [days.mark(day).rstrip(), *(exchange.quoted() for exchange in of_day)]
    documents = [each.document for exchange in taken for each in exchange.stand_ins]
    return Step(taken[0].seq, taken[-1].seq, "\n".join(lines), documents=documents)


def _merge(stored: list[Summary], shares: Shares, room: int) -> Step | None:
    """Choose the least merged neighbours, since each merge loses detail."""
    if (
        len(stored) <= summaries.MOST_SUMMARIES
        and sum(summaries.size(each, shares) for each in stored) <= shares.summaries - summaries.LEAST_DIGEST
    ):
        return None
    for level in sorted({summary.level for summary in stored}):
        for low_enough, neighbours in groupby(stored, lambda summary: summary.level <= level):  # noqa: B023
            run = list(neighbours)
            if low_enough and len(run) > 1:
                parts = _front(run, room)
                source = "\n".join(part.text for part in parts if part.text)
                return Step(parts[0].first_seq, parts[-1].last_seq, source, parts)
    return None


def _front(run: list[Summary], room: int) -> list[Summary]:
    for count, summary in enumerate(run):
        room -= tokens.estimate(summary.text) + 1
        if room < 0 and count > 1:
            return run[:count]
    return run


def _room(budget: Budget) -> int:
    """Return the tokens that the answering model's window allows one summary."""
    share = Shares(budget).summaries - summaries.LEAST_DIGEST
    # In a small window, fewer summaries with room for a sentence or two beat more that say nothing.
    count = SUMMARIES_IN_SHARE if share >= SMALL_SHARE else 2
    return max(min(share // count - HEADING_TOKENS, LONGEST_SUMMARY), TOO_SHORT_TO_SUMMARISE)


def _cap(budget: Budget, writer: Budget) -> int:
    room = _room(budget) - summaries.days_tokens(Shares(budget))
    return max(min(room, summariser.input_room(writer) // 3), TOO_SHORT_TO_SUMMARISE)
