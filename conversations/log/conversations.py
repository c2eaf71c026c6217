"""Create and update conversations, their titles and their families of forks."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from conversations import limits, reading
from conversations.llm import offers
from conversations.log import membership, privacy, signals, temporary, versions
from conversations.log.writing import Write, writing
from conversations.models import Conversation, Turn
from conversations.workers import jobs
from pippa.accounts.models import Account
from pippa.base.text import one_line
from pippa.errors import Refusal


def create_conversation(
    account: Account,
    public_id: UUID,
    *,
    origin_surface: str,
    title: str = "",
    project_id: UUID | None = None,
    **fields: Any,
) -> tuple[Conversation, bool]:
    """Return the conversation under this id, and whether this call created it."""
    if fields.get("temporary"):
        if project_id:
            raise Refusal("invalid", _("A temporary conversation cannot be in a project."))
        fields["kept_apart"] = True
    with writing(account.pk) as write:
        if existing := account.conversations.filter(public_id=public_id).first():
            reading.refuse_if_deleted(existing)
            return existing, False
        if project_id:
            fields = membership.starting_fields(account, project_id, fields)
        created = account.conversations.create(
            public_id=public_id,
            origin_surface=origin_surface,
            title=one_line(title, limits.TITLE_CHARACTERS),
            revision=write.revision,
            **{"family": public_id, **fields},
        )
        privacy.follow_model(write, created)
        return created, True


def update_conversation(
    account: Account, public_id: UUID, *, confirm: bool = False, **changes: Any
) -> Conversation:
    """Change any of `title`, `starred`, `archived`, `model` and, family-wide, `kept_apart` and `project_id`.

    The first three change in all its versions. `temporary=False` keeps a temporary one, with its family.
    An empty title asks Pippa for a new one. A private one needs `confirm` to leave its connection.
    """
    check_model(account, changes.get("model", ""))
    with writing(account.pk) as write:
        conversation = reading.conversation(account, public_id)
        if "title" in changes:
            _rename(write, conversation, changes.pop("title"))
        if "temporary" in changes:
            _set_temporary(write, conversation, changes.pop("temporary"))
        if "project_id" in changes:
            project_id = changes.pop("project_id")
            membership.move(
                write, reading.family(conversation), project_id and reading.project(account, project_id)
            )
            conversation.refresh_from_db()
        if "kept_apart" in changes:
            set_kept_apart(write, conversation, changes.pop("kept_apart"))
        if "model" in changes:
            privacy.move(write, conversation, changes.pop("model"), confirmed=confirm)
        if row := {name: changes.pop(name) for name in versions.ROW_FIELDS if name in changes}:
            versions.change_row(write, conversation, **row)
        write.change(conversation, **changes)
        return conversation


def check_model(account: Account, model: str) -> None:
    """Refuse a model that is not available. This may ask the provider, so call it outside a write."""
    if model and not offers.includes(account, model):
        raise Refusal("invalid", _("That model is not on offer."))


def _rename(write: Write, conversation: Conversation, typed: str) -> None:
    title = one_line(typed, limits.TITLE_CHARACTERS)
    if typed and not title:
        raise Refusal("invalid", _("A title needs more than spaces."))
    versions.change_row(write, conversation, title=title, title_seq=None)
    if not title:
        jobs.request("title", conversation.pk)
    if reading.family(conversation).filter(turns__status=Turn.Status.ERASED).exists():
        # The old title may have held erased words.
        jobs.request("scrub", jobs.WHOLE_ENGINE)


def _set_temporary(write: Write, conversation: Conversation, is_temporary: bool) -> None:
    if is_temporary and not conversation.temporary:
        raise Refusal("invalid", _("Only a new conversation can be temporary."))
    if conversation.temporary and not is_temporary:
        temporary.keep(write, conversation)
        set_kept_apart(write, conversation, False)


def offer_title(turn: Turn, title: str) -> None:
    """Use a title made from this turn, unless the conversation has been named or the turn erased."""
    with writing(turn.account_id) as write:
        untitled = Conversation.objects.visible().filter(pk=turn.conversation_id, title="").first()
        if untitled and not Turn.objects.filter(pk=turn.pk, status=Turn.Status.ERASED).exists():
            write.change(untitled, title=one_line(title, limits.TITLE_CHARACTERS), title_seq=turn.seq)


def set_kept_apart(write: Write, conversation: Conversation, kept_apart: bool) -> None:
    """Set `kept_apart` on the whole family, deleted members too, since an import may add their forks."""
    if not kept_apart:
        temporary.refuse(conversation)
    family = reading.family(conversation)
    by_project = not kept_apart and bool(conversation.project and conversation.project.kept_apart)
    values = {"kept_apart": kept_apart or by_project, "apart_by_project": by_project}
    if family.exclude(**values).update(**values, revision=write.revision):
        write.withdraw()
        signals.kept_apart_changed.send(Conversation, write=write, family=family)
    conversation.kept_apart, conversation.apart_by_project = kept_apart or by_project, by_project


def join(write: Write, newcomer: Conversation, keys: Collection[UUID]) -> None:
    """Merge the families with these keys into a new conversation's. If one member is kept apart, all are."""
    others = Conversation.objects.filter(account_id=newcomer.account_id, family__in=keys)
    others.exclude(family=newcomer.family).update(family=newcomer.family, revision=write.revision)
    family = reading.family(newcomer)
    if placed := family.filter(project__deleted=False).select_related("project__file_log").first():
        membership.move(write, family, placed.project)
        newcomer.refresh_from_db()
    if family.filter(kept_apart=True, apart_by_project=False).exists():
        set_kept_apart(write, newcomer, True)
