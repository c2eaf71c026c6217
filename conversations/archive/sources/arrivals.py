"""Convert another product's messages to turns, in the same way for every importer."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath
from uuid import UUID, uuid5

from conversations.answering.titles import LONGEST
from conversations.archive.sources.findings import Found, Skipped
from conversations.archive.sources.thread import File, Message, Thread, id_for, joined
from conversations.archive.sources.tree import Tree
from conversations.log.importing import Arrival
from conversations.log.importing.projects import ProjectRecord
from conversations.log.importing.records import AttachmentRecord, ConversationRecord, ReplyRecord, TurnRecord
from conversations.log.importing.types import Contents, Misreading
from conversations.models import Turn
from pippa.base.text import one_line, storable


def as_finding(source: str, thread: Thread) -> Found | Skipped:
    tree, conversation_id = Tree(thread), id_for(source, thread.key)
    exchanges = _by_request_id(conversation_id, tree.shown)
    # Reports are kept, so they hold no title made from a message, which could later be erased.
    name = one_line(thread.title, 200) or str(conversation_id)
    if not exchanges:
        return Skipped(name, "empty")
    records, project = _Records(thread, tree), _project(source, thread)
    turns, title = records.of(exchanges), one_line(thread.title, 200)
    conversation = ConversationRecord(
        id=conversation_id,
        title=title or one_line(turns[0].text or turns[0].answer, LONGEST),
        title_seq=None if title else 1,
        created_at=thread.created_at or turns[0].created_at,
        starred=thread.starred,
        archived=thread.archived,
        kept_apart=thread.kept_apart,
        project_id=project.id if project else None,
    )
    listed = _by_request_id(conversation_id, sorted(tree.shown, key=lambda message: message.place))
    misreadings = _misreadings(exchanges, listed)
    arrival = Arrival(conversation, turns.__iter__, records.files, misreadings, bool(thread.replaced))
    superseded = conversation.model_copy(update={"superseded": True})
    paths = (_by_request_id(conversation_id, path) for path in tree.versions())
    versions = [
        Arrival(superseded, records.of(path).__iter__, records.files, _misreadings(path, path), True)
        for path in paths
    ]
    thread.left_out["branches", ""] += tree.left_out
    thread.left_out["too_many_versions", name] += tree.past_limit
    return Found(
        name,
        arrival,
        thread.left_out,
        questions=len(turns),
        empty_answers=sum(
            not (turn.answer or any(each.is_answer for each in messages))
            for turn, messages in zip(turns, exchanges.values(), strict=True)
        ),
        reordered=list(exchanges.items()) != list(listed.items()),
        source=source,
        versions=versions,
        project=project,
        memories=thread.memories,
    )


def _project(source: str, thread: Thread) -> ProjectRecord | None:
    if not thread.project:
        return None
    project_id = id_for(source, thread.project)
    name = thread.project_name.strip() or default_name(source, project_id)
    return ProjectRecord(id=project_id, name=name, instructions="")


def default_name(source: str, project_id: UUID) -> str:
    """Name a project that the export does not."""
    return f"{source} {project_id.hex[:6]}"


class _Records:
    """The turn records of one conversation. Its versions share those that they have in common."""

    def __init__(self, thread: Thread, tree: Tree) -> None:
        self._tree = tree
        self._start = thread.created_at or next((each.at for each in thread.messages if each.at), None)
        self._by_last_message: dict[Message, TurnRecord] = {}
        self.files: dict[UUID, Contents] = {}

    def of(self, exchanges: Mapping[UUID, list[Message]]) -> list[TurnRecord]:
        at = self._start
        for request_id, messages in exchanges.items():
            at = messages[0].at or at
            if messages[-1] not in self._by_last_message:
                self._by_last_message[messages[-1]] = self._turn(request_id, at, messages)
        return [self._by_last_message[messages[-1]] for messages in exchanges.values()]

    def _turn(self, request_id: UUID, at: datetime | None, messages: Sequence[Message]) -> TurnRecord:
        answers = self._tree.attempts(messages)
        replies = [_reply(number, answer) for number, answer in enumerate(answers, start=1)]
        own = (number for number, answer in enumerate(answers, start=1) if answer[-1] is messages[-1])
        shown = next(own, len(replies))
        files = {uuid5(request_id, storable(file.key)): file for each in messages for file in each.files}
        for file in (file for answer in answers for each in answer for file in each.files):
            files.setdefault(uuid5(request_id, storable(file.key)), _of_another_answer(file))
        self.files |= {file_id: file.contents for file_id, file in files.items() if file.contents}
        return TurnRecord(
            request_id=request_id,
            text=joined(messages[0].texts) if messages[0].from_person else "",
            answer=replies[shown - 1].text if replies else "",
            status=Turn.Status.ANSWERED if replies else None,
            created_at=at,
            attachments=[AttachmentRecord(id=file_id, name=file.name) for file_id, file in files.items()],
            replies=replies,
            shown=shown or None,
        )


def _reply(attempt: int, messages: Sequence[Message]) -> ReplyRecord:
    return ReplyRecord(
        attempt=attempt,
        text=joined([text for message in messages for text in message.texts]),
        reasoning=joined([thought for message in messages for thought in message.reasoning]),
        model=next((message.model for message in reversed(messages) if message.model), ""),
        started_at=messages[0].at,
        finished_at=messages[-1].at,
    )


def _of_another_answer(file: File) -> File:
    """Rename a file, so that it is not taken for the one that the answer on show wrote."""
    suffix = PurePosixPath(file.name).suffix
    return replace(file, name=f"{file.name.removesuffix(suffix)} (other answer){suffix}")


def _by_request_id(conversation_id: UUID, messages: Sequence[Message]) -> dict[UUID, list[Message]]:
    """Group messages into turns, by request id."""
    exchanges = {}
    uses: Counter[str] = Counter()
    for exchange in _exchanges(messages):
        key = exchange[0].key
        uses[key] += 1
        exchanges[uuid5(conversation_id, storable(f"{key} {uses[key]}"))] = exchange
    return exchanges


def _misreadings(
    exchanges: Mapping[UUID, list[Message]], listed: Mapping[UUID, list[Message]]
) -> dict[UUID, Misreading]:
    """Find the turns that Pippa 0.1 read in another way, given the turns that the export's order makes."""
    holders = {message.place: request_id for request_id, messages in listed.items() for message in messages}
    reordered = exchanges != listed
    misreadings = {}
    for request_id, messages in exchanges.items():
        answering = [message for message in messages if not message.from_person]
        elsewhere = {holders[each.place] for each in answering} - {request_id} if reordered else set()
        if elsewhere or any(each.raw_texts for each in answering):
            raw = joined([text for each in answering for text in each.raw_texts or each.texts])
            misreadings[request_id] = Misreading(storable(raw), frozenset(elsewhere))
    return misreadings


def _exchanges(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """Group messages: each of the person's begins a turn, and all that follows it is the answer."""
    exchange: list[Message] = []
    for message in messages:
        if message.from_person and exchange:
            yield exchange
            exchange = []
        exchange.append(message)
    if exchange:
        yield exchange
