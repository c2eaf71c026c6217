"""Word a push from its turn as it stands, in the language of the screen that gets it."""

import html
import json
import re

from django.utils import translation
from django.utils.html import strip_tags
from django.utils.translation import gettext as _

from conversations import markdown, reading
from conversations.models import Reply, Turn
from outbox.push.models import Push
from pippa.base.text import one_line

# At six bytes a character, the worst that JSON takes, these fit in the 3,993 that a push can hold.
TITLE_CHARACTERS = 80
BODY_CHARACTERS = 400
_END_OF_BLOCK = re.compile(r"</(?:p|h\d|li|div|t[dh])>|<br")


def encode(push: Push) -> bytes:
    """Return the JSON that the service worker makes a notification of."""
    subscription, turn = push.subscription, push.turn
    with translation.override(subscription.language):
        content = {
            "cause": push.cause,
            "language": subscription.language,
            "title": _("Pippa"),
            "body": _sentence(push),
            "url": "/go/" if subscription.device_id else "/",
            "unseen": len(reading.unseen_conversations(subscription.account)),
        }
    if turn:
        conversation = turn.conversation
        url = "/go/#c={}&turn={}" if subscription.device_id else "/c/{}?turn={}"
        content |= {
            "url": url.format(conversation.public_id, turn.seq),
            "conversation_id": str(conversation.public_id),
            "request_id": str(turn.request_id),
        }
        if subscription.show_text and not (conversation.private or conversation.kept_apart):
            content["title"] = one_line(conversation.title, TITLE_CHARACTERS) or content["title"]
            content["body"] = _opening(push, turn) or content["body"]
    return json.dumps(content, ensure_ascii=False).encode()


def _sentence(push: Push) -> str:
    """Say what happened, with no word of the conversation's."""
    if push.turn is None:
        return _("This is a test. My notifications reach you here.")
    if push.cause == Push.Cause.CONSENT:
        return _("I need your consent before I go on.")
    if _failed(push, push.turn):
        return _("I couldn’t answer. Come and see why.")
    return _("I have a reminder for you.") if push.cause == Push.Cause.REMINDER else _("My answer is ready.")


def _failed(push: Push, turn: Turn) -> bool:
    # The turn's own status would hide a failure to regenerate.
    return turn.replies.filter(attempt=push.attempt, status=Reply.Status.FAILED).exists()


def _opening(push: Push, turn: Turn) -> str:
    """Return the start of the answer, without its Markdown."""
    if push.cause == Push.Cause.CONSENT or _failed(push, turn):
        return ""
    rendered = _END_OF_BLOCK.sub(r" \g<0>", markdown.render(turn.answer[: 5 * BODY_CHARACTERS]))
    return one_line(html.unescape(strip_tags(rendered)), BODY_CHARACTERS)
