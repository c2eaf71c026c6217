"""List the files in an account's messages and projects, with the room that they take."""

from dataclasses import dataclass

from django.db import models
from django.db.models import Count, Exists, OuterRef, Q, Subquery, Sum
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from conversations.models import Attachment, Conversation, Enclosure, Project, Turn
from pippa.accounts.models import Account
from pippa.errors import Refusal

PAGE_FILES = 50


class Order(models.TextChoices):
    NEWEST = "newest", gettext_lazy("Newest")
    LARGEST = "largest", gettext_lazy("Largest")


@dataclass(frozen=True)
class File:
    attachment: Attachment
    turn: Turn
    """One that holds it: in the version that is listed, if that has it."""

    @property
    def conversation(self) -> Conversation | None:
        return None if self.project else self.turn.conversation

    @property
    def project(self) -> Project | None:
        """The project that has it among its own files."""
        holder = self.turn.conversation
        return holder.project if holder.state == Conversation.State.FILES else None


@dataclass(frozen=True)
class Page:
    results: list[File]
    next: str | None
    count: int
    size: int
    """Of all the files, in bytes. One that forks share counts once."""


def page(account: Account, *, order: str = Order.NEWEST, cursor: str = "", limit: int = PAGE_FILES) -> Page:
    holders = Enclosure.objects.filter(
        attachment=OuterRef("pk"),
        turn__conversation__state__in=[Conversation.State.OPEN, Conversation.State.FILES],
    )
    held = Attachment.objects.filter(Exists(holders), account=account)
    totals = held.aggregate(count=Count("pk"), total=Sum("size", default=0))
    key = "size" if order == Order.LARGEST else "pk"
    if cursor:
        value, pk = _position(cursor)
        held = held.filter(Q((f"{key}__lt", value)) | Q((key, value), pk__lt=pk))
    best = holders.order_by("turn__conversation__superseded", "turn_id").values("turn_id")[:1]
    found = list(held.defer("text").annotate(turn_id=Subquery(best)).order_by(f"-{key}", "-pk")[: limit + 1])
    shown = found[:limit]
    turns = Turn.objects.select_related("conversation__project").defer(
        "text", "conversation__project__instructions"
    )
    by_id = turns.in_bulk([each.turn_id for each in shown])
    following = f"{getattr(shown[-1], key)}_{shown[-1].pk}" if len(found) > limit else None
    files = [File(each, by_id[each.turn_id]) for each in shown]
    return Page(files, following, totals["count"], totals["total"])


def _position(cursor: str) -> tuple[int, int]:
    try:
        value, pk = map(int, cursor.split("_"))
    except ValueError:
        raise Refusal("invalid", _("That cursor did not come from this list.")) from None
    return value, pk
