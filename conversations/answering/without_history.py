"""Build a prompt without the history, for when a content filter refuses something said earlier."""

from conversations.llm import tokens
from conversations.llm.budget import Budget
from conversations.memory import exchanges, pictures, prompt, wording
from conversations.memory.documents import FileRoom
from conversations.memory.prompt import Prompt
from conversations.memory.toolset import Toolset
from conversations.models import Turn
from conversations.providers import Message, Problem

NOTICE = "history_left_out"


def history_is_suspect(turn: Turn) -> bool:
    """Return whether this turn was refused before, or the previous one got no answer from a full prompt."""
    before = turn.conversation.turns.filter(seq=turn.seq - 1).values_list("status", "reply__notices")
    return turn.replies.filter(error_code=Problem.CONTENT_REFUSED).exists() or any(
        status != Turn.Status.ANSWERED or NOTICE in (notices or ()) for status, notices in before
    )


def for_turn(turn: Turn, budget: Budget, toolset: Toolset) -> Prompt:
    """Build a prompt of the system text, the question and the question's own pictures."""
    system = prompt.system_text(turn.conversation, budget, toolset).rstrip()
    room = budget.total - tokens.estimate(system) - 2 * tokens.MESSAGE_OVERHEAD - toolset.tokens
    in_view, notices = pictures.in_view(turn.conversation, turn.seq, budget, room=room)
    shown = tuple(in_view.get(turn.seq, ()))
    room -= tokens.PICTURE * len(shown)
    [exchange] = exchanges.read(
        Turn.objects.filter(pk=turn.pk), turn.conversation.account.zone, file_room=FileRoom.within(room)
    )
    whole = exchange.worded(wording.for_model(budget.address))
    question = tokens.excerpts(whole, room - min(toolset.reserved, room // 2))
    return Prompt(
        messages=[Message("system", system), Message("user", question, shown)],
        parts=[],
        tokens=budget.total - room + tokens.estimate(question),
        budget=budget,
        yielded=[],
        notices=[*notices, *(["excerpts"] if question != whole else []), NOTICE],
        stand_ins=exchange.stand_ins,
        documents=[each.document for each in exchange.stand_ins],
        toolset=toolset,
    )
