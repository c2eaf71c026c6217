"""The tool that keeps a fact about the person, with the words that it came from."""

from conversations import limits
from conversations.facts import listing, matching, noting, proposals, remembering
from conversations.log.writing import writing
from conversations.models import Conversation, Fact, Turn
from conversations.tools import own_words, references
from conversations.tools.base import Arguments, Context, Result, Tool, ToolError
from pippa.base.text import one_line

FORGOTTEN = "The person had you forget this. It is kept again only if they say it anew."


def tools(context: Context) -> list[Tool]:
    return [REMEMBER] if _learns(context.turn.conversation) else []


def _learns(conversation: Conversation) -> bool:
    return conversation.account.learn_facts and not conversation.kept_apart


def _run(context: Context, arguments: Arguments) -> Result:
    if not (text := one_line(arguments["text"], proposals.LONGEST_TEXT)):
        raise ToolError("A fact needs some words.")
    with writing(context.turn.account_id) as write:
        conversation = Conversation.objects.visible().filter(pk=context.turn.conversation_id).first()
        if conversation is None or not _learns(conversation):
            raise ToolError("The person has chosen that nothing is remembered from this conversation.")
        turn, quote = _source(context.turn, text)
        fact = noting.note(write, turn, text, quote, kept=list(turn.fact_sources.all()))
        if fact.status == Fact.Status.FORGOTTEN:
            raise ToolError(FORGOTTEN)
    return Result("Remembered.", references.stored(references.Facts(facts=[fact.public_id])))


def _source(asking: Turn, text: str) -> tuple[Turn, str]:
    """Find the newest message that says it. If none shares a word, as across languages, it is this one."""
    recent = own_words.recent_turns(asking)
    if not recent or recent[0] != asking:
        raise ToolError("A fact must come from the person's own words, and this message has none.")
    quotes = {turn: quote for turn in recent if (quote := matching.quote_for(text, turn.text))}
    turn = max(quotes, key=lambda each: _support(text, each), default=recent[0])
    # A message that asks to forget one thing may well state the next.
    is_correction = turn == asking and asking.steps.filter(tool="forget").exists()
    if not is_correction and listing.forgotten_sources().filter(turn=turn).exists():
        raise ToolError(FORGOTTEN)
    # The model can still read a forgotten fact further up, and may offer it again by itself.
    if matching.share_said(text, [turn.text]) < 1 and noting.was_forgotten(turn.account_id, text):
        raise ToolError(FORGOTTEN)
    if turn in quotes:
        return turn, quotes[turn]
    asked = [quote for _text, quote in remembering.requests(turn.text)]
    return turn, asked[0] if asked else turn.text.strip()[: limits.FACT_CHARACTERS]


def _support(text: str, turn: Turn) -> float:
    """Rate a message as a source. All that hold enough of the fact are equal, so that the newest wins."""
    return min(matching.share_said(text, [turn.text]), own_words.LEAST_SHARE)


REMEMBER = Tool(
    name="remember",
    description="Keep a lasting fact that the user has stated about themselves, for later conversations.",
    parameters={
        "type": "object",
        "properties": {
            "text": {
                "type": "string",
                "description": "One short sentence, in the user's language",
                "maxLength": proposals.LONGEST_TEXT,
            }
        },
        "required": ["text"],
    },
    run=_run,
    changes=True,
    needs_consent=own_words.may_come_from_others,
)
