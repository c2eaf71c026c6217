"""Set and clear the mark on conversations that are held with a private connection.

A private conversation always names its model, so that it never follows the default to another connection.
"""

from dataclasses import replace

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Left
from django.db.models.lookups import Exact
from django.utils.translation import gettext as _

from conversations.llm import selection
from conversations.llm.config import effective_config
from conversations.log import signals
from conversations.log.writing import Write, writing
from conversations.models import Conversation, Reply
from conversations.providers import Address
from conversations.workers import jobs
from pippa.accounts.models import Account, Surface
from pippa.errors import Conflict


def follow_model(write: Write, conversation: Conversation) -> None:
    """Mark the conversation if the model that would answer in it is private."""
    config = effective_config()
    if conversation.private or not any(each.private for each in config.connections.values()):
        return
    if config.is_private(model := selection.answering_model(conversation)):
        # An empty one has no words to withdraw from work that is under way.
        write.change(conversation, model=str(model), private=not conversation.turn_count)
        mark(write, conversation)


def mark(write: Write, conversation: Conversation) -> None:
    _mark(write, Conversation.objects.filter(pk=conversation.pk))
    conversation.private = True


def follow_connection(server: Address) -> None:
    """Mark every account's conversations with a connection, in the transaction that makes it private."""
    prefix, default = str(replace(server, name="")), selection.default_model()
    # SQLite's `startswith` ignores case, and the names of connections do not.
    is_its = Exact(Left("model", len(prefix)), prefix)
    replies = Reply.objects.filter(turn__conversation=OuterRef("pk")).exclude(model="")
    its_latest = replies.filter(is_its).order_by("-pk").values("model")[:1]
    for account_id in Account.objects.order_by("pk").values_list("pk", flat=True):
        with writing(account_id) as write:
            unmarked = Conversation.objects.filter(account=account_id, private=False)
            # One that follows the default belongs to whichever connections have answered in it.
            answered = unmarked.filter(Exists(its_latest), model="")
            if default.connection == server.connection:
                answered.update(model=str(default))
                unanswered = unmarked.filter(~Exists(replies), model="")
                unanswered.exclude(origin_surface=Surface.IMPORT).update(model=str(default))
            else:
                answered.update(model=Subquery(its_latest))
            _mark(write, unmarked.filter(is_its))


def move(write: Write, conversation: Conversation, model: str, *, confirmed: bool) -> None:
    """Give the conversation another model. A private one leaves its connection only if that is confirmed."""
    config = effective_config()
    target = config.locate(model) or config.answering_model.value
    stays_private = conversation.private and config.is_private(target)
    is_same_connection = target.connection == Address.named(conversation.model).connection
    if conversation.private and not (confirmed or (stays_private and is_same_connection)):
        raise _needs_confirmation(target, stays_private)
    write.change(conversation, model=str(target) if stays_private else model)
    if conversation.private:
        jobs.retry_failed()
    if conversation.private and not stays_private:
        write.change(conversation, private=False)
        # An answer under way may be drawing on other private conversations.
        write.withdraw()
        signals.made_public.send(Conversation, write=write, conversation=conversation)
    follow_model(write, conversation)


def drop_model(conversation: Conversation) -> bool:
    """Return a conversation to the default model unless it is private, and say whether that was done."""
    with writing(conversation.account_id) as write:
        conversation.refresh_from_db(fields=["private"])
        if conversation.private:
            return False
        move(write, conversation, "", confirmed=False)
        return True


def _mark(write: Write, conversations: QuerySet[Conversation]) -> None:
    if conversations.filter(private=False).update(private=True, revision=write.revision):
        write.withdraw()
        signals.made_private.send(Conversation, write=write)


def _needs_confirmation(target: Address, stays_private: bool) -> Conflict:
    question = (
        _("This conversation is private. Send all of it to %(model)s, on another private connection?")
        if stays_private
        else _(
            "This conversation is private, and %(model)s is not. Send it all of this conversation, with "
            "whatever Pippa has repeated here from other private ones? It will stop being private."
        )
    )
    return Conflict("confirmation_required", question % {"model": target})
