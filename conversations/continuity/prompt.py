"""Building the prompt for one question, from the log alone.

What stays the same from turn to turn comes first and what changes comes last, so providers' caches hit.
"""

from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from conversations.continuity import cover, exchanges, pictures, recalled, replay, tokens
from conversations.continuity.budget import Budget
from conversations.continuity.exchanges import Exchange
from conversations.continuity.parts import BrokenPrompt, Part, check_coverage
from conversations.models import Conversation, Turn
from conversations.providers import Image, Message, Role

PERSONA = (
    "You are Pippa, a warm and honest companion. Answer in the user's language; in Korean, speak informally. "
    "Text under a [bracketed heading] quotes your earlier conversation: rely on it, and if something "
    "is not there, say so instead of guessing.\n\n"
)
EXCERPTS_NOTE = "[The message below was too long, so these are excerpts.]\n"
BLIND_NOTE = "[You cannot see some attached pictures.]\n"


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    parts: list[Part]
    tokens: int
    budget: Budget
    yielded: list[str]
    notices: list[str]
    """Codes of what Pippa tells the person about how she read the question."""

    def describe(self) -> dict[str, Any]:
        """What is stored with the reply. It holds no text, so erasing a turn leaves nothing of it here."""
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
        }


def for_turn(turn: Turn, budget: Budget) -> Prompt:
    [exchange] = exchanges.read(Turn.objects.filter(pk=turn.pk))
    return build(turn.conversation, turn.seq, exchange.question, budget, typed=turn.text)


def for_next_question(conversation: Conversation, question: str, budget: Budget) -> Prompt:
    return build(conversation, conversation.turn_count + 1, question, budget, typed=question)


def system_text(conversation: Conversation, budget: Budget) -> str:
    instructions = conversation.account.instructions.strip()
    if not instructions:
        return PERSONA
    return (
        f"{PERSONA}The user's standing instructions:\n{tokens.excerpts(instructions, budget.total // 3)}\n\n"
    )


def build(conversation: Conversation, seq: int, question: str, budget: Budget, *, typed: str) -> Prompt:
    """`question` is what the person `typed`, with the text of its attachments."""
    system = system_text(conversation, budget)
    images, notices = pictures.in_view(conversation, seq, budget)
    now = timezone.now().astimezone(conversation.account.zone)
    heading = f"[Now: {now:%A %Y-%m-%d %H:%M %Z}]\n{BLIND_NOTE if notices else ''}"

    system_tokens = tokens.estimate(system) + tokens.MESSAGE_OVERHEAD
    room = budget.total - system_tokens - tokens.estimate(heading) - tokens.MESSAGE_OVERHEAD
    room -= pictures.TOKENS * sum(map(len, images.values()))
    if tokens.estimate(question) > room - cover.LEAST_DIGEST:
        excerpt_room = min(room // 2, room - cover.LEAST_DIGEST) - tokens.estimate(EXCERPTS_NOTE)
        question = EXCERPTS_NOTE + tokens.excerpts(question, excerpt_room)
        notices.append("excerpts")
    room -= tokens.estimate(question)

    earlier = replay.choose(conversation, seq, budget, room=room, system=system_tokens)
    room -= sum(part.tokens for part in earlier.parts)
    recall = recalled.choose(
        conversation, seq, typed, earlier, room=room, excerpts="excerpts" in notices, model=budget.address
    )
    messages = [
        Message("system", (system + "".join(part.text for part in earlier.quoted)).rstrip()),
        *_dialogue(earlier.tail, recall.text + heading + question, images, seq),
    ]
    yielded = ["recall"] * recall.yielded + earlier.yielded
    prompt = Prompt(messages, [*earlier.parts, *recall.parts], _size(messages), budget, yielded, notices)
    check_coverage(prompt.parts, seq)
    if prompt.tokens > budget.total:
        raise BrokenPrompt(f"The prompt for turn {seq} takes {prompt.tokens} of {budget.total} tokens.")
    return prompt


def _dialogue(tail: list[Exchange], question: str, images: dict[int, list[Image]], seq: int) -> list[Message]:
    said: list[tuple[Role, str, list[Image]]] = []
    for exchange in tail:
        said += [
            ("user", exchange.question, images.get(exchange.seq, [])),
            ("assistant", exchange.answer, []),
        ]
    said.append(("user", question, images.get(seq, [])))

    messages: list[Message] = []
    for role, text, shown in said:
        if not text.strip() or (role == "assistant" and not messages):
            continue
        if messages and messages[-1].role == role:
            # Chat templates want the two sides in turn, so an unanswered question joins the next.
            previous = messages.pop()
            text, shown = f"{previous.text}\n\n{text}", [*previous.images, *shown]
        messages.append(Message(role, text, tuple(shown)))
    return messages


def _size(messages: list[Message]) -> int:
    return sum(
        tokens.estimate(message.text) + tokens.MESSAGE_OVERHEAD + pictures.TOKENS * len(message.images)
        for message in messages
    )
