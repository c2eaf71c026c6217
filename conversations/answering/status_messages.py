"""The activity, failure and notice messages. The log stores codes, which are translated for each reader."""

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from conversations.attachments.speech import wording as speech_wording
from conversations.llm.privacy import NoPrivateModel
from conversations.providers import Problem

_ACTIVITIES = {
    "received": _("I have your message."),
    "earlier_turn": _("I'll get to this right after the one before."),
    "listening": _("I'm listening to the recording."),
    "thinking": _("I'm thinking about that."),
    "remembering": _("I'm looking back over what we've said."),
    "reasoning": _("I'm working this through."),
    "writing": _("I'm writing."),
    "retrying": _("The model isn't answering yet, so I'm asking again."),
    "slow": _("The model is slow to answer. You can keep waiting, or stop me."),
    "attachment": _("I'm reading %(detail)s."),
    "downloading": _("I'm downloading my model. It only happens once. %(detail)s"),
    "loading": _("I'm waking up."),
    "queued": _("I'm finishing another answer first."),
    "reading": _("I'm reading our conversation."),
}

_REFUSALS = (
    Problem.REFUSED,
    Problem.TOO_MANY_IMAGES,
    Problem.IMAGE_REFUSED,
    Problem.REPLY_LIMIT_REFUSED,
    Problem.NO_SYSTEM_ROLE,
    Problem.OPTION_REFUSED,
    Problem.NO_TOOLS,
)

_FAILURES: dict[str, StrOrPromise] = {
    Problem.UNREACHABLE: _(
        "I couldn't reach the model. Check that it runs at the address in Settings or PIPPA_MODEL_URL."
    ),
    Problem.BUSY: _("The model is too busy to answer. Try again in a little while."),
    Problem.STALLED: _("The model went quiet. Try again, or raise PIPPA_STALL_SECONDS if it is just slow."),
    Problem.BROKEN_STREAM: _("The model kept breaking off. Try again in a little while."),
    Problem.TOO_LONG: _("The model refused even my shortest prompt. Choose a model with a larger window."),
    Problem.NO_IMAGES: _("This model can't look at pictures. Choose one that can."),
    Problem.BAD_KEY: _(
        "The model's provider refused the key. Put a valid one in Settings or PIPPA_MODEL_KEY."
    ),
    Problem.NO_CREDIT: _("The account at the model's provider is out of credit. Top it up, then try again."),
    Problem.UNKNOWN_MODEL: _("The provider has no such model. Check its name in Settings or PIPPA_MODEL."),
    Problem.NOT_INSTALLED: _(
        "The built-in model isn't installed. Run scripts/setup, or choose a model in Settings or PIPPA_MODEL."
    ),
    Problem.CONTENT_REFUSED: _(
        "The model's provider refused this message. I'll leave it out from here on, so we can keep talking."
    ),
    **dict.fromkeys(_REFUSALS, _("The model's provider refused this request. The admin shows its reason.")),
    NoPrivateModel.CODE: _(
        "This conversation is private, and its model is gone or isn't private any more, so I sent nothing. "
        "Choose a model for it, then try again."
    ),
    **speech_wording.FAILURES,
    "empty_answer": _("The model finished without saying anything. Try again."),
    "no_room_to_answer": _("The model used all its room thinking. Try again, or raise PIPPA_REPLY_TOKENS."),
    "worker_lost": _("I was interrupted every time I tried to answer this. The engine's log may say why."),
    "engine_fault": _("Something went wrong on my side. Try again; the engine's log has the details."),
}

# Only an owner can change settings or read the engine's log, so a member is never told to.
_FAILURES_FOR_MEMBERS: dict[str, StrOrPromise] = {
    **speech_wording.FAILURES_FOR_MEMBERS,
    Problem.UNREACHABLE: _("I couldn't reach the model. Try again, and tell the owner if it goes on."),
    Problem.STALLED: _("The model went quiet. Try again in a little while."),
    Problem.TOO_LONG: _("The model refused even my shortest prompt. Please tell the owner."),
    Problem.NO_IMAGES: _("This model can't look at pictures."),
    Problem.BAD_KEY: _("The model's provider refused the key. Please tell the owner."),
    Problem.NO_CREDIT: _("The account at the model's provider is out of credit. Please tell the owner."),
    Problem.UNKNOWN_MODEL: _("The provider has no such model. Please tell the owner."),
    Problem.NOT_INSTALLED: _("I have no model to answer with yet. Please tell the owner."),
    **dict.fromkeys(_REFUSALS, _("The model's provider refused this request. Tell the owner if it goes on.")),
    "no_room_to_answer": _("The model used all its room thinking. Try again, or ask something shorter."),
    **dict.fromkeys(
        ("worker_lost", "engine_fault"),
        _("Something went wrong on my side. Try again, and tell the owner if it goes on."),
    ),
}

_NOTICES = {
    "excerpts": _("That was too long to read in one go, so I read excerpts. All of it is stored."),
    "cannot_see": _("I can't see pictures with this model, so I only had the file's name."),
    "pictures_left_out": _("There wasn't room for me to look at every picture."),
    "unread": _("I hadn't finished reading a file when I answered. Ask me again in a moment."),
    "file_not_ready": _(
        "I haven't read all of that long file yet, so for some of it I only had excerpts. Ask me again later."
    ),
    "file_needs_model": _(
        "That file is too long for my built-in model, so I read only excerpts. A bigger one can read it all."
    ),
    "file_rest_unread": _("That file is so long that I've read only excerpts of the rest of it."),
    "file_refused": _("The model's provider refused part of that file, so I haven't read that part."),
    "table_sampled": _("That table is too big to read whole, so I saw its header and a sample of its rows."),
    "history_left_out": _(
        "The model's provider refused something said earlier, so I answered this message without the rest."
    ),
    "project_private": _(
        "This project is private and this model isn't, so I left out its files and instructions."
    ),
    "model_replaced": _("This conversation's model is no longer on offer, so I'm using the default one."),
    "step_limit": _(
        "I stopped using tools at my limit for one answer. Ask me to go on if there's more to do."
    ),
    "step_unknown": _(
        "Something I was doing was cut off, and I don't know if it went through. Please check."
    ),
    "cannot_remind": _("I can't set a reminder with this model. You can set one yourself under Reminders."),
    "cannot_remind_here": _("I can't set a reminder in a temporary conversation. Keep it, and ask again."),
    "reminder_paused": _(
        "I couldn't answer this three times in a row, so I've paused it. You can resume it under Reminders."
    ),
    "cut_off": _("I ran out of room before I finished. Ask me to go on."),
}


def activity(code: str, detail: str = "") -> str:
    return (str(_ACTIVITIES[code]) % {"detail": detail}).strip()


def failure(code: str, *, for_owner: bool = True) -> str:
    code = code if code in _FAILURES else "engine_fault"
    return str(_FAILURES[code] if for_owner else _FAILURES_FOR_MEMBERS.get(code, _FAILURES[code]))


def notice(code: str) -> str:
    return str(_NOTICES.get(code, ""))
