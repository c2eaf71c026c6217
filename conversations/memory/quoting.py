"""Load passages for a prompt, with their day, their speaker and their conversation's title."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import Case, Exists, OuterRef, QuerySet, When

from conversations.facts.listing import forgotten_sources
from conversations.llm import tokens
from conversations.memory import days, document_pages
from conversations.models import Conversation
from conversations.models.conversations import Reader
from conversations.models.log import said_at
from conversations.reading import content_refused
from conversations.recall.index import keys
from conversations.recall.models import Passage
from pippa.base.prepared import among, prepared
from pippa.base.text import one_line

OMISSION = "… "
LONGEST_TITLE = 60


class _Title(NamedTuple):
    text: str
    is_of_project: bool


@dataclass(frozen=True)
class Quote:
    key: int
    file_name: str
    text: str
    day: date
    heading: str
    elsewhere: bool
    page: int = 0
    """Where it begins, in a file that has pages."""

    @property
    def file(self) -> str:
        return f"{self.file_name}, page {self.page}" if self.page else self.file_name

    @property
    def line(self) -> str:
        speaker = "Pippa" if keys.is_answer(self.key) else "User"
        label = f"From the user's file {self.file}" if self.file_name else speaker
        return f"{label}: {OMISSION if keys.piece(self.key) else ''}{self.text}\n"

    def sentence(self, today: date) -> str:
        """Quote it for a small model, which would copy a label."""
        if self.file_name:
            return f'The user\'s file {self.file} says: "{self.text.strip()}"\n'
        when = "earlier" if self.day == today else f"on {days.label(self.day)}"
        return f'{"You" if keys.is_answer(self.key) else "The user"} said {when}: "{self.text.strip()}"\n'

    @cached_property
    def tokens(self) -> int:
        return tokens.estimate(self.line)


def read(conversation: Conversation, wanted: Collection[int]) -> dict[int, Quote]:
    """Return those of the `wanted` keys that name a passage here, or in a conversation shared with this."""
    account = conversation.account
    titles: dict[int, _Title | None] = {conversation.pk: None}
    if others := set(map(keys.conversation_id, wanted)) - {conversation.pk}:
        titles.update(_titles(conversation, others))
    quotes, zone = {}, account.zone
    rows = _passages(list(wanted)) if wanted else []
    heading = cache(_heading)
    pages = document_pages.of_passages([key for key, file_name, *_ in rows if file_name])
    for key, file_name, arrived_at, written_at, text, is_forgotten in rows:
        if (source := keys.conversation_id(key)) in titles and (
            source == conversation.pk or not is_forgotten
        ):
            day = said_at(arrived_at, written_at).astimezone(zone).date()
            quotes[key] = Quote(
                key,
                file_name,
                text,
                day,
                heading(day, titles[source]),
                source != conversation.pk,
                pages.get(key, 0),
            )
    return quotes


@prepared
def _passages(wanted: list[int]) -> QuerySet[Passage, Any]:
    passages = Passage.objects.filter(pk__in=among(wanted)).exclude(content_refused("turn__"))
    # The source of a forgotten fact stays in its own conversation.
    forgotten = Exists(forgotten_sources().filter(turn=OuterRef("turn")))
    return passages.values_list("pk", "file_name", "said_at", "turn__written_at", "text", forgotten)


def _titles(reader: Conversation, ids: Collection[int]) -> dict[int, _Title]:
    """Return the titles of these conversations, but none that was made from a forgotten fact's source."""
    rows = _title_rows(list(ids), reader=reader.as_reader)
    return {
        pk: _Title("" if is_forgotten else name or title, bool(name))
        for pk, title, name, is_forgotten in rows
    }


@prepared
def _title_rows(ids: list[int], *, reader: Reader) -> QuerySet[Conversation, Any]:
    forgotten = forgotten_sources().filter(turn__conversation=OuterRef("pk"), turn__seq=OuterRef("title_seq"))
    found = Conversation.objects.with_files().shared_with(reader).with_keys(ids)
    project = Case(When(state=Conversation.State.FILES, then="project__name"))
    return found.values_list("pk", "title", project, Exists(forgotten))


def written(quotes: Sequence[Quote]) -> str:
    """Write one turn's quotes in order, joining pieces that follow one another."""
    text = quotes[0].line
    for previous, quote in pairwise(quotes):
        follows = quote.key == previous.key + 1 and quote.file_name == previous.file_name
        text = f"{text[:-1]}{quote.text}\n" if follows else text + quote.line
    return text


def _heading(day: date, title: _Title | None) -> str:
    if title is None:
        return days.mark(day)
    name = one_line(title.text, LONGEST_TITLE) or "untitled"
    if title.is_of_project:
        return f'[In the files of the project "{name}"]\n'
    return f'[{days.label(day)}, in another conversation, "{name}"]\n'
