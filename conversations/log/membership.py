"""Put conversations in a project or take them out, with what follows for their model and their memory.

A family of forks is in one project, because its members hold copies of the same turns.
"""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from conversations.log import privacy, signals, temporary
from conversations.log.writing import Write
from conversations.models import Conversation, Project
from pippa.accounts.models import Account
from pippa.errors import Conflict


def starting_fields(account: Account, project_id: UUID, asked: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a conversation that is to start in a project.

    The project may have gone while a message waited in an outbox. The conversation then starts outside
    it, but as private and as far apart as it would have been.
    """
    project = account.projects.filter(public_id=project_id).select_related("file_log").first()
    if project is None:
        return asked
    fields = {**asked, "kept_apart": project.kept_apart or asked.get("kept_apart", False)}
    if not asked.get("model"):
        fields |= {"model": project.model, "private": project.private}
    if not project.deleted:
        fields |= {"project": project, "apart_by_project": project.kept_apart and not asked.get("kept_apart")}
    return fields


def imported_fields(
    account: Account, project_id: UUID | None, kept_apart: bool, by_project: bool
) -> dict[str, Any]:
    """Return the fields that place an imported conversation. Without its project, it stays as far apart."""
    project = account.projects.filter(public_id=project_id, deleted=False).first() if project_id else None
    if project is None or not project.kept_apart:
        return {"project_id": project and project.pk, "kept_apart": kept_apart, "apart_by_project": False}
    return {"project_id": project.pk, "kept_apart": True, "apart_by_project": by_project or not kept_apart}


def move(write: Write, conversations: QuerySet[Conversation], project: Project | None) -> None:
    """Move these conversations, which must be whole families, into a project or out of any."""
    moving = conversations.exclude(project=project) if project else conversations.exclude(project=None)
    moved = list(moving.select_related("project__file_log"))
    if not moved:
        return
    for conversation in moved:
        temporary.refuse(conversation)
        _follow(write, conversation, conversation.project, project)
    changed = Conversation.objects.filter(pk__in=[each.pk for each in moved])
    changed.update(project=project, revision=write.revision)
    set_apart(write, changed, bool(project and project.kept_apart))


def _follow(write: Write, conversation: Conversation, old: Project | None, new: Project | None) -> None:
    """Give it the new project's model, unless it has one of its own or is private."""
    model = new.model if new else ""
    is_own = conversation.model not in ("", old.model if old else "")
    if conversation.model != model and not (is_own or conversation.private):
        privacy.move(write, conversation, model, confirmed=False)


def follow_model(write: Write, project: Project, former: str) -> None:
    """Pass a project's new model on to its conversations. A private one never leaves its connection."""
    for conversation in Conversation.objects.visible().filter(project=project, model=former):
        with suppress(Conflict):
            privacy.move(write, conversation, project.model, confirmed=False)


def set_apart(write: Write, conversations: QuerySet[Conversation], by_project: bool) -> None:
    """Record whether their project keeps these apart. Those that are kept apart by themselves stay so."""
    changing = conversations.filter(apart_by_project=not by_project, kept_apart=not by_project)
    changing.update(kept_apart=by_project, apart_by_project=by_project, revision=write.revision)
    # Even if no value changed, they may now share with other conversations than before.
    write.withdraw()
    signals.kept_apart_changed.send(Conversation, write=write, family=conversations)
