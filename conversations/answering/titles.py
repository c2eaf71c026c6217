"""Generate a conversation's title from its first question."""

from conversations.llm import budget as budgets
from conversations.llm import completion, tokens
from conversations.llm.erasure_watch import Erased, ErasureWatch
from conversations.log.conversations import offer_title
from conversations.models import Conversation, Turn
from conversations.reminders.wording import own_words
from conversations.workers.jobs import RetryLater
from pippa.base.text import one_line

INSTRUCTIONS = "You name conversations. Reply with the title alone, in the language of the message."
REQUEST = (
    "A conversation begins with this message:\n\n{question}\n\nWrite a title for it of at most six words."
)
LONGEST = 60


def write_title(conversation_id: int) -> bool:
    untitled = Conversation.objects.visible().filter(pk=conversation_id, title="").first()
    if untitled is None:
        return False
    watch = ErasureWatch(untitled.account_id)
    worded = untitled.turns.exclude(text="", enclosures__attachment__voice_note=True)
    turn = worded.exclude(status=Turn.Status.ERASED).order_by("seq").first()
    if turn is None:
        return False
    if turn.by_pippa:
        offer_title(turn, one_line(own_words(turn), LONGEST))
        return False
    opening = turn.text.strip() or ", ".join(attachment.name for attachment in turn.attachments)
    try:
        title = _from_model(untitled, opening, watch) or opening
    except Erased:
        return True
    offer_title(turn, one_line(title, LONGEST))
    return False


def _from_model(conversation: Conversation, opening: str, watch: ErasureWatch) -> str:
    try:
        budget = budgets.for_summaries(conversation)
        question = tokens.excerpts(opening, min(budget.total // 2, 400))
        response = completion.ask(
            budget, INSTRUCTIONS, REQUEST.format(question=question), expected=16, watch=watch
        )
    except RetryLater:
        # A title is not worth retrying: the question's own words will do.
        return ""
    return "" if response.cut_off else _strip_wrapping(response.text)


def _strip_wrapping(response: str) -> str:
    """Strip the label, quotes and emphasis that models wrap a title in."""
    wrapping = " \"'“”‘’*#`."
    return response.partition("\n")[0].strip(wrapping).removeprefix("Title:").strip(wrapping)
