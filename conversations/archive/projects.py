"""Import other products' projects, and put their conversations in them or keep them apart.

Each thing that an export says is applied once, so that what the person changes here stays changed.
"""

from collections.abc import Collection, Sequence
from uuid import UUID, uuid5

from conversations import reading
from conversations.archive.models import Applied
from conversations.archive.report import Report
from conversations.archive.sources.arrivals import default_name
from conversations.archive.sources.findings import Found, FoundProject
from conversations.facts import suggestions
from conversations.facts.suggestions import SuggestionRecord
from conversations.log import membership, projects
from conversations.log.conversations import set_kept_apart
from conversations.log.importing.projects import import_project
from conversations.log.importing.records import ConversationRecord
from conversations.log.writing import Write, writing
from conversations.models import Conversation, Suggestion
from pippa.accounts.models import Account


def add(account: Account, found: FoundProject, report: Report) -> None:
    outcome = import_project(account, found.record, found.files)
    report.add_project(found.record.name, outcome)
    report.add_left_out(found.left_out)
    if found.source and not outcome.deleted:
        _follow_description(account, found, report)


def _follow_description(account: Account, found: FoundProject, report: Report) -> None:
    """Describe a project that only its conversations had named, or offer instructions that have changed."""
    record = found.record
    described, instructed = uuid5(record.id, "described"), uuid5(record.id, f"says {record.instructions}")
    with writing(account.pk):
        project = account.projects.filter(public_id=record.id, deleted=False).first()
        if project is None:
            return
        new = _claim(account, [described, instructed])
        if described in new:
            name = record.name if project.name == default_name(found.source, record.id) else project.name
            instructions = project.instructions or record.instructions
            if (name, instructions) != (project.name, project.instructions):
                projects.update_project(account, record.id, name=name, instructions=instructions)
                report.projects += 1
            project.instructions = instructions
        if instructed in new and record.instructions not in project.instructions:
            changed = SuggestionRecord(
                kind=Suggestion.Kind.INSTRUCTIONS,
                source=found.source,
                project_id=record.id,
                text=record.instructions,
            )
            report.add_suggestions(suggestions.offer(account, [changed]))


def add_named(account: Account, group: Sequence[Found], report: Report) -> None:
    """Create the projects that these conversations name, except for conversations that were deleted."""
    named = [each for each in group if each.project]
    if not named:
        return
    held = account.projects.filter(public_id__in=[each.arrival.conversation.project_id for each in named])
    gone = account.conversations.filter(
        public_id__in=[each.arrival.conversation.id for each in named], state=Conversation.State.DELETED
    )
    skipped = {*held.values_list("public_id", flat=True), *gone.values_list("public_id", flat=True)}
    for found in named:
        if (record := found.project) and not skipped & {record.id, found.arrival.conversation.id}:
            skipped.add(record.id)
            report.add_project(record.name, import_project(account, record, {}))
            if record.name == default_name(found.source, record.id):
                report.note("unnamed_projects", record.name)


def place(account: Account, group: Sequence[Found], created: Collection[UUID]) -> set[UUID]:
    """Move or keep apart the conversations that were here already, and return the ids of those changed."""
    records = [each.arrival.conversation for each in group if each.source]
    keys = [key for record in records for key in _keys(record) if key]
    if not keys:
        return set()
    with writing(account.pk) as write:
        new = _claim(account, keys)
        due = [each for each in records if each.id not in created and new.intersection(_keys(each))]
        return {record.id for record in due if _place(write, account, record, new)}


def _place(write: Write, account: Account, record: ConversationRecord, new: set[UUID]) -> bool:
    conversation = account.conversations.get(public_id=record.id)
    moving, keeping_apart = _keys(record)
    project = None
    if record.project_id and moving in new and not conversation.project_id:
        project = account.projects.filter(public_id=record.project_id, deleted=False).first()
    if project:
        membership.move(write, reading.family(conversation), project)
    if goes_apart := keeping_apart in new and not conversation.apart_by_itself:
        set_kept_apart(write, conversation, True)
    return bool(project) or goes_apart


def _keys(record: ConversationRecord) -> tuple[UUID | None, UUID | None]:
    return (
        uuid5(record.id, f"in {record.project_id}") if record.project_id else None,
        uuid5(record.id, "kept apart") if record.kept_apart else None,
    )


def _claim(account: Account, keys: Collection[UUID]) -> set[UUID]:
    """Record these as applied, inside a write, and return those that were not before."""
    new = set(keys) - set(Applied.objects.filter(account=account, key__in=keys).values_list("key", flat=True))
    Applied.objects.bulk_create(Applied(account=account, key=key) for key in new)
    return new
