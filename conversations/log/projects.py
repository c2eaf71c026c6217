"""Create, change and delete projects, add and remove their files, and move conversations among them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone
from django.utils.translation import gettext as _

from conversations import limits, reading
from conversations.llm import tokens
from conversations.log import erasing, membership, privacy, recordings, signals
from conversations.log.attachments import uploaded
from conversations.log.conversations import check_model, create_conversation
from conversations.log.writing import BATCH_TURNS, Write, writing
from conversations.models import Attachment, Conversation, Enclosure, Project, ProjectFile, Turn
from conversations.workers import jobs
from pippa.accounts.models import Account, Surface
from pippa.base.text import one_line, storable
from pippa.errors import Conflict, Refusal, TooLarge


def create_project(
    account: Account,
    public_id: UUID,
    *,
    name: str,
    instructions: str = "",
    replaces_persona: bool = False,
    model: str = "",
    private: bool = False,
    kept_apart: bool = False,
    attachments: Sequence[UUID] = (),
    created_at: datetime | None = None,
) -> tuple[Project, bool]:
    """Return the project under this id, and whether this call created it."""
    name, instructions = _name(name), _instructions(instructions)
    counted = _count_tokens(account, attachments)
    with writing(account.pk) as write:
        if account.projects.filter(public_id=public_id).exists():
            return reading.project(account, public_id), False
        file_log, _created = create_conversation(
            account,
            uuid4(),
            origin_surface=Surface.DESKTOP,
            state=Conversation.State.FILES,
            model=model,
            private=private,
            kept_apart=kept_apart,
            apart_by_project=kept_apart,
        )
        project = account.projects.create(
            public_id=public_id,
            name=name,
            instructions=instructions,
            replaces_persona=replaces_persona,
            kept_apart=kept_apart,
            file_log=file_log,
            created_at=created_at or timezone.now(),
        )
        write.change(file_log, project=project)
        _add_files(write, project, attachments, counted)
        return project, True


def update_project(account: Account, public_id: UUID, *, confirm: bool = False, **changes: Any) -> Project:
    """Change any of `name`, `instructions`, `replaces_persona`, `model`, `kept_apart` and `attachments`.

    `attachments` is the whole new list. A private project needs `confirm` to leave its connection.
    """
    if changes.get("model") != reading.project(account, public_id).model:
        check_model(account, changes.get("model", ""))
    counted = _count_tokens(account, changes.get("attachments", ()))
    with writing(account.pk) as write:
        project = reading.project(account, public_id)
        if changes.get("model", project.model) != project.model:
            _change_model(write, project, changes["model"], confirm)
        if changes.get("kept_apart", project.kept_apart) != project.kept_apart:
            project.kept_apart = changes["kept_apart"]
            membership.set_apart(write, project.conversations.all(), project.kept_apart)
        if "attachments" in changes:
            for file in project.files.exclude(attachment__public_id__in=changes["attachments"]):
                _remove_file(write, file)
            _add_files(write, project, changes["attachments"], counted)
        instructions = _instructions(changes.get("instructions", project.instructions))
        if project.instructions not in instructions:
            jobs.request("scrub", jobs.WHOLE_ENGINE)
        project.name, project.instructions = _name(changes.get("name", project.name)), instructions
        project.replaces_persona = changes.get("replaces_persona", project.replaces_persona)
        project.save()
        write.change(project.file_log)
        return project


def _name(typed: str) -> str:
    if name := one_line(typed, limits.PROJECT_NAME_CHARACTERS):
        return name
    raise Refusal("invalid", _("A project needs a name."))


def _instructions(typed: str) -> str:
    if len(typed) > limits.PROJECT_INSTRUCTIONS_CHARACTERS:
        raise TooLarge(_("A project's instructions can hold 50,000 characters at most."))
    return storable(typed)


def _change_model(write: Write, project: Project, model: str, confirmed: bool) -> None:
    former = project.model
    try:
        privacy.move(write, project.file_log, model, confirmed=confirmed)
    except Conflict as error:
        question = _("This project is private. Send its files and instructions to another connection?")
        raise Conflict(error.code, question) from None
    membership.follow_model(write, project, former)
    jobs.request("project", project.pk)


def add_files(
    account: Account, project_id: UUID, attachments: Sequence[UUID], *, surface: str = Surface.API
) -> Project:
    """Add uploaded files. One that the project has already stays as it is."""
    counted = _count_tokens(account, attachments)
    with writing(account.pk) as write:
        project = reading.project(account, project_id)
        _add_files(write, project, attachments, counted, surface)
        return project


def _count_tokens(account: Account, public_ids: Sequence[UUID]) -> dict[tuple[int, int], int]:
    """Count new files' tokens before the write, by each one's key and the size that its text has now."""
    new = account.attachments.filter(public_id__in=public_ids[: limits.PROJECT_FILES], project_files=None)
    rows = new.values_list("pk", "text_bytes", "text").iterator(1)
    return {(key, size): tokens.estimate(text) for key, size, text in rows}


def _add_files(
    write: Write,
    project: Project,
    public_ids: Sequence[UUID],
    counted: Mapping[tuple[int, int], int],
    surface: str = Surface.API,
) -> None:
    held = set(project.files.values_list("attachment__public_id", flat=True))
    new = [each for each in dict.fromkeys(public_ids) if each not in held]
    if not new:
        return
    if len(held) + len(new) > limits.PROJECT_FILES:
        raise TooLarge(_("A project can hold 1,000 files at most."))
    file_log, turns = project.file_log, []
    for seq, attachment in enumerate(uploaded(project.account, new), start=file_log.turn_count + 1):
        turn = file_log.turns.create(
            account_id=project.account_id,
            request_id=uuid4(),
            seq=seq,
            surface=surface,
            status=Turn.Status.ANSWERED,
            revision=write.revision,
        )
        Enclosure.objects.create(turn=turn, attachment=attachment, position=0)
        if attachment.reading == Attachment.Reading.WAITING:
            recordings.claim(write, turn, [attachment])
        count = counted.get((attachment.pk, attachment.text_bytes))
        if count is None:
            count = tokens.estimate(attachment.text)
        project.files.create(attachment=attachment, turn=turn, tokens=count)
        turns.append(turn)
    signals.send_turns_changed(turns)
    write.change(file_log, turn_count=file_log.turn_count + len(new))
    jobs.request("project", project.pk)


def remove_file(account: Account, project_id: UUID, attachment_id: UUID) -> None:
    """Erase a file from a project, with its passages and summaries. It stays in any message that has it."""
    with writing(account.pk) as write:
        project = reading.project(account, project_id)
        if file := project.files.filter(attachment__public_id=attachment_id).first():
            _remove_file(write, file)
            write.change(project.file_log)


def _remove_file(write: Write, file: ProjectFile) -> None:
    file.delete()
    # The erased turn keeps the file's id, so that no import brings it back.
    write.change(file.turn, forgotten_files=[str(each.public_id) for each in file.turn.attachments])
    erasing.erase(write, [file.turn])
    jobs.request("project", file.project_id)


def move_conversations(account: Account, conversation_ids: Sequence[UUID], project_id: UUID | None) -> None:
    """Move conversations, each with its family of forks, into a project. With None, out of any."""
    if project_id:
        reading.project(account, project_id)
    families = list({reading.conversation(account, each).family for each in conversation_ids})
    for first in range(0, len(families), BATCH_TURNS):
        with writing(account.pk) as write:
            project = reading.project(account, project_id) if project_id else None
            batch = account.conversations.filter(family__in=families[first : first + BATCH_TURNS])
            membership.move(write, batch, project)


def delete_project(account: Account, public_id: UUID, *, conversations: bool = False) -> None:
    """Erase a project's name, instructions and files, and with `conversations` delete those too.

    Otherwise they stay, with their model, and stay apart if the project was.
    """
    project = reading.project(account, public_id, deleted_too=True)
    members = project.conversations.exclude(state__in=[Conversation.State.DELETED, Conversation.State.FILES])
    while True:
        with writing(account.pk) as write:
            if conversations and (member := members.first()):
                erasing.discard(write, member)
                continue
            standing = account.projects.filter(pk=project.pk, deleted=False)
            if standing.update(deleted=True, name="", instructions=""):
                left = Conversation.objects.filter(pk__in=list(members.values_list("pk", flat=True)))
                members.update(project=None, apart_by_project=False, revision=write.revision)
                write.withdraw()
                signals.kept_apart_changed.send(Conversation, write=write, family=left)
                signals.project_deleted.send(Project, project=project)
                project.files.all().delete()
                erasing.discard(write, project.file_log)
            return
