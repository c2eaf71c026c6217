"""What an account's log holds, as plain values."""

from django.forms.models import model_to_dict

from conversations.archive import export
from conversations.log import files
from conversations.models import Conversation


def visible(account):
    return list(Conversation.objects.visible().filter(account=account).order_by("pk"))


def turns(conversation):
    return list(conversation.turns.order_by("seq"))


def exchanges_of(conversation):
    return [(turn.text, turn.answer) for turn in turns(conversation)]


def all_exchanges(account):
    return [(conversation.title, exchanges_of(conversation)) for conversation in visible(account)]


def attached_files(turn):
    return [(each.name, files.path(each.file_key).read_bytes()) for each in turn.attachments]


def all_columns(account):
    """Every column but the keys, counters and marks, so that one added later must be exported too."""
    return [
        {
            **model_to_dict(conversation, exclude=["id", "account", "revision", "unseen"]),
            "fork_of": _id_if_visible(conversation.fork_of),
            "turns": [_whole(turn) for turn in turns(conversation)],
        }
        for conversation in visible(account)
    ]


def _whole(turn):
    original = turn.copied_from
    return {
        **model_to_dict(turn, exclude=["id", "account", "conversation", "revision", "unseen_since"]),
        "reply": turn.reply and turn.reply.attempt,
        "copied_from": original and _id_if_visible(original.conversation) and original.request_id,
        "replies": [
            model_to_dict(reply, exclude=["id", "turn", "leased_until", "activity", "activity_detail"])
            for reply in turn.replies.order_by("attempt")
        ],
        "steps": [model_to_dict(step, exclude=["id", "turn", "message"]) for step in turn.steps.defer(None)],
        "attachments": [(each.public_id, each.content_type, each.sha256) for each in turn.attachments],
        "files": attached_files(turn),
    }


def _id_if_visible(conversation):
    return conversation.public_id if conversation and conversation.state == "open" else None


def exported(account):
    return b"".join(export.zipped(account))
