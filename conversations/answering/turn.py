"""Answer one claimed turn, retrying or revising the request after each kind of provider error."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from django.conf import settings

from conversations.answering import attachment_wait, long_documents, without_history
from conversations.answering.reply_writer import BATCH_SECONDS, ReplyWriter
from conversations.answering.rounds import Builder, Rounds
from conversations.llm import budget as budgets
from conversations.llm import selection, tokens
from conversations.llm.budget import Budget
from conversations.llm.erasure_watch import Erased, ErasureWatch
from conversations.llm.outgoing import Call
from conversations.llm.privacy import NoPrivateModel
from conversations.llm.recovery import Recovery
from conversations.log import attempts, privacy
from conversations.memory import prompt
from conversations.memory.prompt import Prompt
from conversations.models import PartKind, Reply, Turn
from conversations.providers import (
    Busy,
    End,
    Problem,
    ProviderError,
    Reasoning,
    Text,
    ToolCall,
    WasReasoning,
)
from conversations.reminders import asking
from conversations.tools import provenance
from conversations.workers import answer_queue

RETRY_PAUSES = (1, 2, 4)
MAX_RETRY_AFTER = 60
MAX_STALLS = 2
MOST_CHARACTERS_PER_TOKEN = 50
"""A server that ignores `max_tokens` is stopped at this many times the limit."""


def answer(writer: ReplyWriter) -> None:
    turn = writer.reply.turn
    notices = [*attachment_wait.wait(writer), *_drop_missing_model(writer)]
    # Importing a provider's client and asking about its model can outlast a lease.
    with attempts.renewing_lease(writer.reply):
        recovery = Recovery(budgets.for_conversation(turn.conversation), writer.tick_waiting)
    writer.note_progress()
    builder: Builder = prompt.for_turn
    failures: Counter[Problem] = Counter()
    may_retry_unanswered = may_wait = True
    rounds = Rounds(writer, recovery.budget)
    while rounds.run_steps(recovery.budget):
        built = _prepare_prompt(writer, rounds, builder, recovery)
        if long_documents.summarise(writer, built, may_wait=may_wait):
            may_wait = False
            continue
        try:
            end, calls = _stream(writer, built)
        except ProviderError as error:
            writer.flush()
            if not (_wait_to_retry(writer, error, failures) or _revise(recovery, error, built)):
                verdict = recovery.verdict(error)
                if not _may_retry_without_history(writer, built, verdict):
                    attempts.fail(writer.reply, verdict.problem, verdict.detail)
                    return
                builder = without_history.for_turn
        else:
            cut = tokens.truncation_error(built.messages, end)
            is_silent = not (writer.has_answer or calls or end.cut_off)
            if may_retry_unanswered and is_silent and (writer.has_reasoning or rounds.steps):
                may_retry_unanswered = False
            # With no smaller prompt left to try, an answer to a cut one is better than none.
            elif cut is None or not _revise(recovery, cut, built):
                _record_what_worked(turn, built, end, recovery, was_cut=cut is not None)
                if not (calls and built.toolset.specs):
                    _finish(writer, rounds, built, end, notices)
                    return
                rounds.add(built, calls, end)
                failures.clear()
        writer.start_over()


def _drop_missing_model(writer: ReplyWriter) -> list[str]:
    """Return the conversation to the default model if its own is gone. A private one never falls back."""
    conversation = writer.reply.turn.conversation
    if not conversation.model:
        return []
    with attempts.renewing_lease(writer.reply):
        if not selection.model_is_gone(conversation):
            return []
    if not privacy.drop_model(conversation):
        raise NoPrivateModel
    return ["model_replaced"]


def _prepare_prompt(writer: ReplyWriter, rounds: Rounds, builder: Builder, recovery: Recovery) -> Prompt:
    """Build the prompt, keeping the lease, which recall and preparing pictures can outlast."""
    with attempts.renewing_lease(writer.reply), answer_queue.preparing(writer.reply.turn.account_id):
        built = _build(writer.reply, rounds, builder, recovery.budget)
        if recovery.avoid_refused_pictures(built.messages):
            built = _build(writer.reply, rounds, builder, recovery.budget)
    writer.tick()
    return built


def _build(reply: Reply, rounds: Rounds, builder: Builder, budget: Budget) -> Prompt:
    """Build the prompt from the log as it is now, and again if anything is erased meanwhile."""
    while True:
        watch = ErasureWatch(reply.turn.account_id)
        if not attempts.is_current(reply):
            raise attempts.Superseded
        reply.turn.conversation.refresh_from_db(
            fields=["title", "kept_apart", "private", "project", "apart_by_project"]
        )
        built = rounds.prompt(builder, budget, watch)
        built = replace(built, step_origin=provenance.of_steps(reply.turn.conversation, rounds.steps))
        with suppress(Erased):
            watch.check()
            return built


def _stream(writer: ReplyWriter, built: Prompt) -> tuple[End, list[ToolCall]]:
    budget, stall = built.budget, settings.PIPPA_STALL_SECONDS
    characters_left = budget.reply * MOST_CHARACTERS_PER_TOKEN
    origin = {"model": str(budget.address), "context": built.describe()}
    request, whose = built.request(), built.origin(writer.reply.turn.conversation)
    calls: list[ToolCall] = []
    # Loading a model and reading a long prompt are slow, so the first word is given longer.
    with Call(budget.address, request, 3 * stall, pause_seconds=stall, origin=whose) as call:
        uses_memory = not built.step_tokens and any(
            part.kind is not PartKind.VERBATIM for part in built.parts
        )
        writer.say("remembering" if uses_memory else "thinking", "", **origin)
        while characters_left > 0:
            for piece in call.take(timeout=BATCH_SECONDS):
                match piece:
                    case End():
                        return piece, calls
                    case ToolCall():
                        calls.append(piece)
                    case Busy(activity, percent):
                        writer.note_progress()
                        writer.say(activity, "" if percent is None else f"{percent}%")
                    case WasReasoning():
                        writer.move_text_to_reasoning(**origin)
                    case Text(text):
                        writer.add(text=text)
                        characters_left -= len(text)
                    case Reasoning(text):
                        writer.add(reasoning=text)
                        characters_left -= len(text)
            writer.tick_waiting()
            call.gather(writer.seconds_to_next_batch)
    return End(cut_off=True), []


def _revise(recovery: Recovery, error: ProviderError, built: Prompt) -> bool:
    return recovery.revise(error, built.messages, built.toolset.tokens)


def _wait_to_retry(writer: ReplyWriter, error: ProviderError, failures: Counter[Problem]) -> bool:
    """Pause before the same request is sent again. Return False if waiting cannot help."""
    if not error.problem.transient:
        return False
    failures[error.problem] += 1
    asked_to_wait = error.retry_after or 0
    if (
        failures.total() > len(RETRY_PAUSES)
        or failures[Problem.STALLED] >= MAX_STALLS
        or asked_to_wait > MAX_RETRY_AFTER
    ):
        return False
    writer.say("retrying")
    writer.pause(max(RETRY_PAUSES[failures.total() - 1], asked_to_wait))
    return True


def _may_retry_without_history(writer: ReplyWriter, built: Prompt, error: ProviderError) -> bool:
    """Return whether what a filter refused may lie in the conversation, and not in the question or answer."""
    if error.problem is not Problem.CONTENT_REFUSED or not built.parts or writer.has_answer:
        return False
    return error.unknown_wording or without_history.history_is_suspect(writer.reply.turn)


def _record_what_worked(turn: Turn, built: Prompt, end: End, recovery: Recovery, *, was_cut: bool) -> None:
    if was_cut:
        return
    if without_history.NOTICE in built.notices:
        attempts.mark_refused_before(turn)
        return
    recovery.remember()
    if not any(message.images for message in built.messages):
        budgets.learn_ratio(built.budget, built.tokens, end.prompt_tokens)


def _finish(writer: ReplyWriter, rounds: Rounds, built: Prompt, end: End, notices: list[str]) -> None:
    writer.flush()
    if not (writer.has_answer or writer.has_earlier_text):
        attempts.fail(writer.reply, "no_room_to_answer" if end.cut_off else "empty_answer")
        return
    unread = long_documents.notices(built, writer.reply.turn)
    unmet = asking.notices(writer.reply.turn, {spec.name for spec in built.toolset.specs})
    limits = ["step_limit"] * rounds.at_limit + ["cut_off"] * end.cut_off
    attempts.finish(
        writer.reply,
        model=end.model or str(built.budget.address),
        notices=[*notices, *built.notices, *unread, *unmet, *limits],
        prompt_tokens=rounds.total("prompt_tokens", end.prompt_tokens),
        reply_tokens=rounds.total("reply_tokens", end.reply_tokens),
    )
