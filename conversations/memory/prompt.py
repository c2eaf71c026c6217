"""Build the prompt for one question, from the log alone.

What stays the same from turn to turn comes first and what changes comes last, so providers' caches hit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from django.utils import timezone

from conversations.llm import selection, tokens
from conversations.llm.budget import Budget
from conversations.llm.privacy import Origin
from conversations.memory import (
    days,
    exchanges,
    facts,
    instructions,
    pictures,
    project,
    project_files,
    recalled,
    replay,
    summaries,
    wording,
)
from conversations.memory.document_stand_ins import StandIn
from conversations.memory.documents import FileRoom
from conversations.memory.exchanges import Exchange
from conversations.memory.instructions import Instructions
from conversations.memory.parts import BrokenPrompt, Part, check_coverage
from conversations.memory.shares import Shares
from conversations.memory.toolset import NO_TOOLS, Toolset
from conversations.memory.wording import Wording
from conversations.models import Conversation, Document, PartKind, Turn
from conversations.providers import Image, Message, Request, Role
from conversations.recall.retrieval import query_terms

EXCERPTS_NOTE = "The message below was too long, so these are excerpts."
BLIND_NOTE = "You cannot see some attached pictures."

Line = tuple[Role, str, list[Image]]


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    parts: list[Part]
    tokens: int
    budget: Budget
    yielded: list[str]
    notices: list[str]
    """Codes of what Pippa tells the person about how she read the question."""
    stand_ins: list[StandIn] = field(default_factory=list)
    """For the long files of the question and of the recent turns."""
    documents: list[Document] = field(default_factory=list)
    """The files whose summaries this prompt or the next would use."""
    toolset: Toolset = NO_TOOLS
    may_call: bool = True
    step_tokens: int = 0
    """What this reply's calls and their results take."""
    step_origin: Origin | None = None
    """Whose words those results quote."""
    project_stand_ins: list[StandIn] = field(default_factory=list)

    def request(self) -> Request:
        return replace(self.budget.request(self.messages), tools=self.toolset.specs, may_call=self.may_call)

    def origin(self, conversation: Conversation) -> Origin:
        """Say whose words it holds, for the check that is made as it is sent."""
        return (self.step_origin or Origin.of(conversation)).including(
            conversations=(part.origin["source"] for part in self.parts if "source" in part.origin),
            facts=(key for part in self.parts for key in part.origin.get("facts", ())),
        )

    def describe(self) -> dict[str, Any]:
        """List the parts for the reply to store. It holds no text, so an erased turn leaves nothing."""
        return {
            "budget_tokens": self.budget.window - self.budget.reply,
            "used_tokens": self.budget.in_model_tokens(self.tokens),
            "yielded": self.yielded,
            "parts": [
                {
                    "kind": part.kind.value,
                    "first_seq": part.first_seq,
                    "last_seq": part.last_seq,
                    "tokens": self.budget.in_model_tokens(part.tokens),
                    **part.origin,
                }
                for part in self.parts
            ],
            **({"documents": sent} if (sent := self._sent_stand_ins()) else {}),
            **({"tools": self._tools()} if self.toolset.specs or self.step_tokens else {}),
        }

    def _tools(self) -> dict[str, Any]:
        return {
            "names": [spec.name for spec in self.toolset.specs],
            "tokens": self.budget.in_model_tokens(self.toolset.tokens),
            "step_tokens": self.budget.in_model_tokens(self.step_tokens),
        }

    def _sent_stand_ins(self) -> list[dict[str, int]]:
        """Leave out those of digested turns, which the digest shows in its own way."""
        digests = [part for part in self.parts if part.kind is PartKind.DIGEST]
        return [
            each.describe() | {"tokens": self.budget.in_model_tokens(tokens.estimate(each.text))}
            for each in self.stand_ins
            if not any(part.first_seq <= each.seq <= part.last_seq for part in digests)
        ]


def for_turn(turn: Turn, budget: Budget, toolset: Toolset = NO_TOOLS) -> Prompt:
    [exchange] = exchanges.numbered(turn.conversation, [turn.seq], file_room=FileRoom.in_prompt(budget))
    return build(turn.conversation, exchange, budget, toolset)


def for_next_question(
    conversation: Conversation, question: str, budget: Budget, toolset: Toolset = NO_TOOLS
) -> Prompt:
    now = timezone.now().astimezone(conversation.account.zone)
    return build(conversation, Exchange(conversation.turn_count + 1, now, question), budget, toolset)


def system_text(conversation: Conversation, budget: Budget, toolset: Toolset = NO_TOOLS) -> str:
    account, words = conversation.account, wording.for_model(budget.address)
    standing, own = _instructions(conversation, budget)
    character = own.sent if conversation.project and conversation.project.replaces_persona else ""
    text = words.system(timezone.now().astimezone(account.zone), toolset.abilities(words), character)
    if standing.sent:
        text += f"The user's standing instructions:\n{standing.sent}\n\n"
    if own.sent and not character:
        text += f"The user's instructions for this project:\n{own.sent}\n\n"
    return text


def _instructions(conversation: Conversation, budget: Budget) -> tuple[Instructions, Instructions]:
    own = project.readable(conversation)
    return instructions.fit_both(conversation.account.instructions, own.instructions if own else "", budget)


def system_tokens(conversation: Conversation, budget: Budget) -> int:
    """Return what the system text, a project's files and the facts take."""
    system = system_text(conversation, budget)
    known = _known_facts(conversation, budget, system)
    files = _project_files(conversation, budget, tokens.estimate(system) + known.tokens)
    return tokens.estimate(system) + files.tokens + known.tokens + tokens.MESSAGE_OVERHEAD


def _project_files(conversation: Conversation, budget: Budget, taken: int) -> project.Files:
    room = min(project_files.room(budget), (budget.total - taken) * 2 // 5)
    return project.choose(conversation, room, wording.for_model(budget.address))


def _known_facts(conversation: Conversation, budget: Budget, system: str) -> facts.Facts:
    room = min(Shares(budget).facts, (budget.total - tokens.estimate(system)) // 4)
    return facts.choose(conversation, room, wording.for_model(budget.address))


def build(conversation: Conversation, asked: Exchange, budget: Budget, toolset: Toolset = NO_TOOLS) -> Prompt:
    account, words = conversation.account, wording.for_model(budget.address)
    seq, now = asked.seq, timezone.now().astimezone(account.zone)
    system = system_text(conversation, budget, toolset)
    known = _known_facts(conversation, budget, system)
    taken = tokens.estimate(system) + known.tokens + tokens.MESSAGE_OVERHEAD + toolset.tokens
    files = _project_files(conversation, budget, taken)
    taken += files.tokens
    taken += min(toolset.reserved, (budget.total - taken) // 2)
    room = budget.total - taken - tokens.MESSAGE_OVERHEAD

    images, notices = pictures.in_view(conversation, seq, budget, room=room)
    heading = words.clock(now) + (words.note(BLIND_NOTE) if notices else "")
    room -= tokens.estimate(heading) + tokens.PICTURE * sum(map(len, images.values()))
    sent = exchanges.in_full_if_it_fits(asked, room - summaries.LEAST_DIGEST, words)
    question = sent.worded(words)
    if tokens.estimate(question) > room - summaries.LEAST_DIGEST:
        note = words.note(EXCERPTS_NOTE)
        question = note + tokens.excerpts(
            question, min(room // 2, room - summaries.LEAST_DIGEST) - tokens.estimate(note)
        )
        notices.append("excerpts")
    room -= tokens.estimate(question)

    earlier = replay.choose(
        conversation, seq, budget, room=room, system=taken, follows_up=query_terms.follows_up(asked.typed)
    )
    replayed = sum(part.tokens for part in earlier.parts)
    room = min(room - replayed - tokens.MESSAGE_OVERHEAD, Shares(budget).recall_after(taken + replayed))
    more = facts.recall(conversation, asked.typed, known, room // 3, words)
    recall = recalled.choose(
        conversation,
        seq,
        asked.typed,
        earlier,
        asked_at=asked.said_at,
        room=room - more.tokens,
        excerpts="excerpts" in notices or bool(sent.stand_ins),
        wording=words,
        whole_files=files.whole,
    )
    # A small model takes text in the person's message for its own to repeat. Only the built-in models'
    # chat templates are known to accept a second system message.
    apart = words.plain and selection.is_built_in(budget.address)
    beside = more.text + recall.text
    lines: list[Line] = [
        (
            "system",
            (system + files.text + known.text + "".join(part.text for part in earlier.quoted)).rstrip(),
            [],
        ),
        *_dialogue(earlier.tail, images, words, now.date()),
        ("system", beside.rstrip() if apart else "", []),
        ("user", ("" if apart else beside) + heading + question, images.get(seq, [])),
    ]
    messages = _messages(lines)
    standing, own = _instructions(conversation, budget)
    yielded = ["instructions"] * bool(standing.left_out) + ["project"] * bool(own.left_out)
    yielded += ["tools"] * toolset.left_out + ["recall"] * recall.yielded + earlier.yielded
    if conversation.project and not project.readable(conversation):
        notices.append("project_private")
    parts = [*files.parts, *known.parts, *earlier.parts, *more.parts, *recall.parts]
    stand_ins = [*earlier.stand_ins, *sent.stand_ins]
    documents = [each.document for each in (*earlier.stand_ins, *asked.stand_ins)]
    documents += [each.document for each in files.stand_ins if not each.document._state.adding]
    size = _size(messages) + toolset.tokens
    prompt = Prompt(
        messages,
        parts,
        size,
        budget,
        yielded,
        notices,
        stand_ins,
        documents,
        toolset,
        project_stand_ins=files.stand_ins,
    )
    check_coverage(prompt.parts, seq)
    if prompt.tokens > budget.total:
        raise BrokenPrompt(f"The prompt for turn {seq} takes {prompt.tokens} of {budget.total} tokens.")
    return prompt


def _dialogue(
    tail: list[Exchange], images: dict[int, list[Image]], words: Wording, today: date
) -> Iterator[Line]:
    """Mark each new day. A tail that lies wholly in today needs no mark, and a small model would copy one."""
    day = today
    for exchange in tail:
        question = exchange.worded(words)
        if question and exchange.day != day and not words.plain:
            question, day = days.mark(exchange.day) + question, exchange.day
        yield "user", question, images.get(exchange.seq, [])
        yield "assistant", exchange.answer, []


def _messages(lines: list[Line]) -> list[Message]:
    messages: list[Message] = []
    for role, text, shown in lines:
        if not text.strip() or (role == "assistant" and len(messages) == 1):
            continue
        if messages and messages[-1].role == role:
            # Chat templates want the two sides in turn, so an unanswered question joins the next.
            previous = messages.pop()
            text, shown = f"{previous.text}\n\n{text}", [*previous.images, *shown]
        messages.append(Message(role, text, tuple(shown)))
    return messages


def _size(messages: list[Message]) -> int:
    return sum(
        tokens.estimate(message.text) + tokens.MESSAGE_OVERHEAD + tokens.PICTURE * len(message.images)
        for message in messages
    )
