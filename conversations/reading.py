"""Read conversations, turns and attachments, always within one account and a page at a time."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, prefetch_related_objects
from django.utils.translation import gettext as _

from conversations.models import Attachment, Conversation, Enclosure, Project, Reply, Step, Turn
from conversations.models.conversations import ConversationQuerySet
from conversations.providers import Problem
from pippa.accounts.models import Account
from pippa.base.prepared import first, prepared
from pippa.errors import Gone, NotFound, Refusal

WINDOW_TURNS = 30
PAGE_CONVERSATIONS = 50
MOST_UNSEEN = 99
HIDDEN = (Conversation.State.FILLING, Conversation.State.FILES)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Window:
    results: list[Turn]
    has_more: bool


@dataclass(frozen=True)
class Page:
    results: list[Conversation]
    next: str | None


def conversation(account: Account, public_id: UUID, *, deleted_too: bool = False) -> Conversation:
    found = first(_conversation(account.pk, public_id))
    if found is None:
        raise NotFound("conversation_not_found", _("There is no such conversation."))
    if not deleted_too:
        refuse_if_deleted(found)
    found.account = account
    return found


@prepared
def _conversation(account_id: int, public_id: UUID) -> QuerySet[Conversation]:
    return Conversation.objects.filter(account=account_id, public_id=public_id).exclude(state__in=HIDDEN)


def refuse_if_deleted(found: Conversation) -> None:
    if found.state == Conversation.State.DELETED:
        raise Gone("conversation_deleted", _("That conversation has been deleted."))


def project(account: Account, public_id: UUID, *, deleted_too: bool = False) -> Project:
    found = account.projects.filter(public_id=public_id).select_related("file_log").first()
    if found is None:
        raise NotFound("project_not_found", _("There is no such project."))
    if found.deleted and not deleted_too:
        raise Gone("project_deleted", _("That project has been deleted."))
    return found


def projects(account: Account) -> list[Project]:
    """Return the account's projects, by name."""
    found = account.projects.filter(deleted=False).select_related("file_log").order_by("pk")
    return sorted(found, key=lambda each: each.name.casefold())


def latest_projects(account: Account, count: int) -> list[Project]:
    """Return the projects that were last made or talked in, by name."""
    members = Conversation.objects.filter(project=OuterRef("pk")).order_by("-updated_at")
    used_at = Subquery(members.values("updated_at")[:1])
    latest = account.projects.filter(deleted=False).defer("instructions").order_by(used_at.desc())[:count]
    return sorted(latest, key=lambda each: each.name.casefold())


def family(of: Conversation) -> ConversationQuerySet:
    """Return the conversation, its original and all their forks, hidden and deleted ones too."""
    return Conversation.objects.filter(account_id=of.account_id, family=of.family).order_by("pk")


def versions(of: Conversation) -> ConversationQuerySet:
    """Return the conversation and its other versions, hidden and deleted ones too."""
    return Conversation.objects.filter(account_id=of.account_id).versions_of(of.first_version_id)


def relatives(of: Conversation) -> list[Conversation]:
    """Return the other members of its family that can be opened."""
    return list(family(of).visible().exclude(pk=of.pk).select_related("fork_of"))


def given_titles(of: Conversation) -> list[Conversation]:
    """Return the members of its family with a chosen or imported title, which erasing a turn leaves."""
    return list(family(of).visible().filter(title_seq=None).exclude(title="").select_related("fork_of"))


def turn(account: Account, request_id: UUID, *, erased_too: bool = False) -> Turn:
    found = first(_turn(account.pk, request_id))
    if found is None or found.conversation.state in HIDDEN:
        raise NotFound("turn_not_found", _("No message has arrived under that id."))
    if not erased_too:
        refuse_if_erased(found)
    found.account = account
    return found


@prepared
def _turn(account_id: int, request_id: UUID) -> QuerySet[Turn]:
    return Turn.objects.filter(account=account_id, request_id=request_id).select_related(
        "conversation", "reply"
    )


def refuse_if_erased(found: Turn) -> None:
    if found.status == Turn.Status.ERASED or found.conversation.state == Conversation.State.DELETED:
        raise Gone("turn_deleted", _("That message arrived, and has since been erased."))


def step(of: Turn, public_id: UUID) -> Step:
    found = of.steps.filter(public_id=public_id).first()
    if found is None:
        raise NotFound("step_not_found", _("That message has no such step."))
    return found


def steps(of: Turn, attempt: int | None = None) -> list[Step]:
    """Return the steps of one attempt. By default: of the one on show, and the changes of later ones."""
    every = of.steps.all() if of.step_count else []
    if attempt is not None:
        return [step for step in every if step.attempt == attempt]
    shown = of.reply.attempt if of.reply else of.attempt
    return [step for step in every if step.attempt == shown or (step.attempt > shown and step.changes)]


def consent_requests(account: Account) -> QuerySet[Step]:
    """Return the account's steps that await consent, oldest first."""
    unfinished = account.turns.filter(status__in=Turn.UNFINISHED, conversation__state=Conversation.State.OPEN)
    waiting = Step.objects.filter(turn__in=unfinished, status=Step.Status.AWAITING_APPROVAL)
    return waiting.select_related("turn__conversation").order_by("pk")


def attachment(account: Account, public_id: UUID) -> Attachment:
    found = account.attachments.filter(public_id=public_id).defer("text").first()
    if found is None:
        raise NotFound("attachment_not_found", _("There is no such attachment."))
    return found


def for_display(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    return turns.select_related("conversation", "reply").prefetch_related(
        "enclosures", "fact_sources", "reminders_set__account"
    )


def with_steps(turns: list[Turn]) -> list[Turn]:
    prefetch_related_objects([turn for turn in turns if turn.step_count], "steps")
    return turns


def window(
    of: Conversation, *, limit: int = WINDOW_TURNS, before: int | None = None, after: int | None = None
) -> Window:
    """Return the first turns above `after`, or else the newest below `before`; oldest first."""
    turns = for_display(of.turns.all())
    if before is not None:
        turns = turns.filter(seq__lt=before)
    if after is not None:
        found = list(turns.filter(seq__gt=after).order_by("seq")[: limit + 1])
        return Window(with_steps(found[:limit]), len(found) > limit)
    found = list(turns.order_by("-seq")[: limit + 1])
    return Window(with_steps(found[:limit][::-1]), len(found) > limit)


def conversations(
    account: Account,
    *,
    limit: int = PAGE_CONVERSATIONS,
    cursor: str = "",
    archived: bool = False,
    starred: bool | None = None,
    project: Project | None = None,
    superseded: bool | None = None,
) -> Page:
    """Return a page of every surface's conversations, latest activity first."""
    listed = Conversation.objects.visible().filter(account=account, archived=archived)
    if starred is not None:
        listed = listed.filter(starred=starred)
    if superseded is not None:
        listed = listed.filter(superseded=superseded)
    if project:
        listed = listed.filter(project=project)
    if cursor:
        moment, pk = position(cursor)
        listed = listed.filter(Q(updated_at__lt=moment) | Q(pk__lt=pk), updated_at__lte=moment)
    found = list(listed.select_related("fork_of", "project").order_by("-updated_at", "-pk")[: limit + 1])
    if len(found) <= limit:
        return Page(found, None)
    return Page(found[:limit], cursor_at(found[limit - 1].updated_at, found[limit - 1].pk))


def unseen_conversations(account: Account) -> list[UUID]:
    """Return the ids of the latest conversations, archived ones aside, that have something unseen."""
    marked = Conversation.objects.listed().filter(account=account, archived=False, unseen=True)
    return list(marked.order_by("-updated_at", "-pk").values_list("public_id", flat=True)[:MOST_UNSEEN])


def cursor_at(moment: datetime, pk: int) -> str:
    return f"{(moment - _EPOCH) // timedelta(microseconds=1)}_{pk}"


def position(cursor: str) -> tuple[datetime, int]:
    try:
        microseconds, pk = map(int, cursor.split("_"))
        return _EPOCH + timedelta(microseconds=microseconds), pk
    except (ValueError, OverflowError):
        raise Refusal("invalid", _("That cursor did not come from this list.")) from None


def retry_from(conversation_pk: int) -> int:
    """Return the lowest seq that may be retried or regenerated, or 0 if no turn has an answer.

    An answer is written with the earlier ones in view, so those are fixed as soon as it begins.
    A `say` reminder is written with nothing in view.
    """
    with_answer = Turn.objects.filter(
        conversation_id=conversation_pk, status__in=[Turn.Status.ANSWERED, Turn.Status.ANSWERING]
    ).exclude(initiator=Turn.Initiator.PIPPA, text="")
    return with_answer.order_by("-seq").values_list("seq", flat=True).first() or 0


def can_retry(of: Turn) -> bool:
    return of.seq >= retry_from(of.conversation_id)


def attempts(of: Turn) -> QuerySet[Reply]:
    """Return the turn's replies that were not abandoned, oldest first."""
    return of.replies.exclude(status=Reply.Status.ABANDONED).order_by("attempt")


def content_refused(through: str = "") -> Q:
    """Match the turns that a content filter refused, which would have any prompt refused that held them.

    `through` is the lookup from the queried model to its turn, such as `turn__`.
    """
    return Q(
        (f"{through}status", Turn.Status.FAILED), (f"{through}reply__error_code", Problem.CONTENT_REFUSED)
    )


def awaits_transcript() -> Exists:
    """Match the turns with a recording that is being transcribed. They stay pending, as do later ones."""
    recordings = Enclosure.objects.filter(turn=OuterRef("pk"), attachment__is_recording=True)
    return Exists(recordings.filter(attachment__reading=Attachment.Reading.WAITING))
