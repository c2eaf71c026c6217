"""The tool that forgets a fact for good, as the Forget button does."""

from django.utils import timezone

from conversations.facts import matching, store
from conversations.log.writing import writing
from conversations.models import Conversation, Fact
from conversations.tools import own_words, references
from conversations.tools.base import Arguments, Context, Result, Tool, ToolError

DONE = (
    "Forgotten. The messages that said it reach no other conversation, "
    "but stay in their own until the person erases them. Tell them so."
)


def tools(context: Context) -> list[Tool]:
    return [] if context.turn.conversation.kept_apart else [FORGET]


def _run(context: Context, arguments: Arguments) -> Result:
    with writing(context.turn.account_id) as write:
        conversation = Conversation.objects.get(pk=context.turn.conversation_id)
        for named in _named(conversation, arguments["text"]):
            # Forgetting one fact can change the status of the next.
            fact = Fact.objects.get(pk=named)
            store.forget(write, fact, timezone.now())
            # The request and its answer repeat the fact, so they must not be recalled or learnt from.
            store.add_source(write, fact, context.turn, "")
    return Result(DONE)


def _named(conversation: Conversation, text: str) -> list[int]:
    """Find the facts with these very words, or else the only one that holds them all. It cannot be undone."""
    facts = references.readable_facts(conversation)
    if same := list(facts.filter(folded=store.fold(text)).values_list("pk", flat=True)):
        return same
    wanted = matching.content_words(text)
    held = (
        {pk: matching.content_words(each) for pk, each in facts.values_list("pk", "text")} if wanted else {}
    )
    found = [pk for pk in held if wanted == held[pk]] or [pk for pk in held if wanted < held[pk]]
    if len(found) != 1:
        raise ToolError(
            f"Nothing was forgotten: {len(found) or 'no'} facts hold those words. "
            "Copy one fact exactly. search_memory lists those on a subject."
        )
    return found


FORGET = Tool(
    name="forget",
    description="Forget one fact about the user for good. Use it only when they ask you to forget it.",
    parameters={
        "type": "object",
        "properties": {"text": {"type": "string", "description": "The fact, copied exactly"}},
        "required": ["text"],
    },
    run=_run,
    changes=True,
    needs_consent=own_words.may_come_from_others,
)
