"""Read a tree of messages, and find in it the attempts at each answer and the versions of the whole."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile

from conversations.archive.sources.documents import Documents
from conversations.archive.sources.thread import Message, Thread

MOST_ATTEMPTS = 100
MOST_VERSIONS = 200
MOST_GROWTH = 25
"""Each version repeats the turns before its edit. Together they may be this many times the tree's size."""
MESSAGE_SIZE = 500
"""What a message's rows count for, in characters."""

Convert = Callable[[str, Documents], Message | None]
"""Converts the message with this key, given the documents as the messages before it left them."""


def read(thread: Thread, parents: Mapping[str, str | None], leaf: str | None, convert: Convert) -> None:
    """Add every message to the thread, with those that lead to `leaf` on show."""
    shown, ranks = set(path_to(leaf, parents)), {key: rank for rank, key in enumerate(parents)}
    children = defaultdict(list)
    for key in sorted(parents, key=shown.__contains__):
        children[parents[key] if parents[key] in parents else None].append(key)
    documents, unread = Documents(thread.left_out), len(parents)
    waiting: list[tuple[str, Message | None, int]] = [(key, None, 0) for key in children[None]]
    while waiting:
        key, before, edits = waiting.pop()
        documents.undo_to(edits)
        # A broken message that was not on show does not cost the conversation.
        with suppress(*() if key in shown else (ValueError,)):
            if message := convert(key, documents):
                message.parent, message.rank, before = before, ranks[key], message
                (thread.messages if key in shown else thread.replaced).append(message)
            unread -= 1
        waiting += [(child, before, documents.edits) for child in children[key]]
    thread.left_out["branches", ""] += unread


def in_line(keys: Collection[str]) -> dict[str, str | None]:
    """Return the parents of messages that follow one another."""
    return dict(zip(keys, [None, *keys], strict=False))


def path_to(leaf: str | None, parents: Mapping[str, str | None]) -> list[str]:
    """List keys from the root to `leaf`. The default is the last leaf, so pass the oldest first."""
    if leaf not in parents:
        inner = set(parents.values())
        leaf = next((key for key in reversed(list(parents)) if key not in inner), None)
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    if parents and (not path or leaf in path):
        raise ValueError("its messages form a loop")
    return list(reversed(path))


class Tree:
    """A thread's messages that are not blank. An answer before any question has None for its question."""

    def __init__(self, thread: Thread) -> None:
        self.shown = [message for message in thread.messages if not message.blank]
        self._parents = dict(_links(thread))
        self._questions: dict[Message | None, Message | None] = {None: None}
        for message, parent in self._parents.items():
            self._questions[message] = message if message.from_person else self._questions[parent]
        continued = {parent for message, parent in self._parents.items() if not message.from_person}
        self._answer_ends: dict[Message | None, list[Message]] = defaultdict(list)
        for message in sorted(self._parents, key=lambda each: each.rank):
            if not message.from_person and message not in continued:
                self._answer_ends[self._questions[message]].append(message)
        self.past_limit = False
        self._taken = set(self.shown)

    @property
    def left_out(self) -> int:
        """Count the messages that no attempt or version so far has held."""
        return len(self._parents) - len(self._taken)

    def attempts(self, exchange: Sequence[Message]) -> list[list[Message]]:
        """Return the messages of each answer to an exchange's question, its own included, oldest first."""
        ends = self._answer_ends[self._questions[exchange[0]]]
        self.past_limit |= len(ends) > MOST_ATTEMPTS
        others = [self._answer(end) for end in ends[-MOST_ATTEMPTS:] if end is not exchange[-1]]
        others = [answer for answer in others if any(each.is_answer for each in answer)]
        self._taken.update(*others)
        own = [message for message in exchange if not message.from_person]
        return sorted([*others, own] if own else others, key=lambda answer: answer[-1].rank)

    def versions(self) -> Iterator[list[Message]]:
        """Yield the path to each last question that is not on show, newest first, within the limits."""
        sizes = self._path_sizes()
        followed = {self._questions[self._parents[question]] for question in sizes if question}
        last = sizes.keys() - followed - set(self.shown)
        room, places = MOST_GROWTH * sum(map(_size, self._parents)), MOST_VERSIONS
        for question in sorted(filter(None, last), key=lambda each: -each.rank):
            if sizes[question] > room or not places:
                self.past_limit = True
                continue
            room, places = room - sizes[question], places - 1
            path = [*self._up_from([question, *self._answer_ends[question]][-1])][::-1]
            self._taken.update(path)
            yield path

    def _path_sizes(self) -> dict[Message | None, int]:
        """Return for each question the size of the turns up to it, with all their attempts."""
        own: Counter[Message | None] = Counter()
        for message in self._parents:
            own[self._questions[message]] += _size(message)
        sizes: dict[Message | None, int] = {None: own[None]}
        for message, parent in self._parents.items():
            if message.from_person:
                sizes[message] = sizes[self._questions[parent]] + own[message]
        return sizes

    def _answer(self, end: Message) -> list[Message]:
        return [*takewhile(lambda message: not message.from_person, self._up_from(end))][::-1]

    def _up_from(self, message: Message | None) -> Iterator[Message]:
        while message:
            yield message
            message = self._parents[message]


def _links(thread: Thread) -> Iterator[tuple[Message, Message | None]]:
    """Yield each message that is not blank with the nearest such before it, parents first."""
    nearest: dict[Message | None, Message | None] = {None: None}
    shown = zip(thread.messages, [None, *thread.messages], strict=False)
    for message, parent in [*shown, *((each, each.parent) for each in thread.replaced)]:
        nearest[message] = nearest[parent] if message.blank else message
        if nearest[message] is message:
            yield message, nearest[parent]


def _size(message: Message) -> int:
    return MESSAGE_SIZE + sum(map(len, [*message.texts, *message.reasoning]))
