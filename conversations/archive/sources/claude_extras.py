"""Import Claude's projects and memories, which are in files of their own."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Annotated, Any
from uuid import UUID, uuid5

from pydantic import Field

from conversations.archive.sources import decoding
from conversations.archive.sources.arrivals import default_name
from conversations.archive.sources.bundle import Member
from conversations.archive.sources.findings import Finding, FoundProject, Memories, Progress, Remark
from conversations.archive.sources.shapes import ConversationShape, OrDefault, Shape, When
from conversations.archive.sources.thread import id_for, text_file
from conversations.facts.memory_lists import statements, without_front_matter
from conversations.log.importing.projects import ProjectRecord
from conversations.log.importing.records import AttachmentRecord
from pippa.base.text import storable

NAME = "Claude"
PATH = re.compile(r"(.*/)?(projects|memories)(/[^/]+|(-\d+)?( \d+| ?\(\d+\))?)\.(json|zip)")

_ABOUT_THE_PERSON = ("", "profile", "preferences")


class _Document(Shape):
    uuid: str = ""
    filename: str = ""
    content: Annotated[str, OrDefault] = ""


class _Project(ConversationShape):
    uuid: str
    name: str = ""
    prompt_template: str = ""
    created_at: When = None
    is_starter_project: bool = False
    docs: list[_Document] = Field(default_factory=list)


class _MemoryFile(Shape):
    path: str = ""
    content: str = ""


class _Memory(ConversationShape):
    conversations_memory: str = ""
    project_memories: dict[str, str | None] = Field(default_factory=dict)
    memory_files: list[_MemoryFile] = Field(default_factory=list)


def recognises(item: dict[str, Any]) -> bool:
    return _is_memory(item) or ("uuid" in item and bool(item.keys() & {"docs", "prompt_template"}))


def _is_memory(item: dict[str, Any]) -> bool:
    return bool(item.keys() & _Memory.model_fields.keys())


def read(member: Member, beside: Sequence[Member], progress: Progress) -> Iterator[Finding]:
    for number, piece in enumerate(decoding.records(member, progress), start=1):
        try:
            item = decoding.parse(piece.data)
            yield from (
                _memories(_Memory.model_validate(item))
                if _is_memory(item)
                else [_project(_Project.model_validate(item))]
            )
        except (ValueError, RecursionError):
            yield Remark("unreadable_records", f"{decoding.name_of(piece, number)} ({member.path})")


def _project(project: _Project) -> Finding:
    if project.is_starter_project:
        return Remark("starter_project", project.name)
    project_id = id_for(NAME, project.uuid)
    documents = {
        uuid5(project_id, storable(each.uuid or f"{each.filename} {each.content}")): each
        for each in project.docs
    }
    files = {key: text_file(each.uuid, each.filename, each.content) for key, each in documents.items()}
    record = ProjectRecord(
        id=project_id,
        name=project.name.strip() or default_name(NAME, project_id),
        instructions=project.prompt_template.strip(),
        created_at=project.created_at,
        attachments=[AttachmentRecord(id=key, name=file.name) for key, file in files.items()],
    )
    contents = {key: file.contents for key, file in files.items() if file.contents and documents[key].content}
    return FoundProject(
        record, contents, NAME, Counter(("project_fields", name) for _, name in project.unread())
    )


def _memories(memory: _Memory) -> list[Finding]:
    lines = [each.text for each in statements(memory.conversations_memory, prose=True)]
    notes: dict[UUID, list[str]] = {
        id_for(NAME, key): [text or ""] for key, text in memory.project_memories.items()
    }
    for file in memory.memory_files:
        path = PurePosixPath(file.path.lstrip("/"))
        if len(path.parts) > 2 and path.parts[0] == "projects":
            notes.setdefault(id_for(NAME, path.parts[1]), []).append(without_front_matter(file.content))
        else:
            # A line in the file about someone or something else does not name its subject.
            subject = (
                "" if path.stem in _ABOUT_THE_PERSON else f"{path.stem.replace('-', ' ').capitalize()}: "
            )
            lines += [subject + each.text for each in statements(file.content, prose=True)]
    return [
        Memories(NAME, "memory", None, "\n".join(f"- {line}" for line in lines)),
        *(
            Memories(NAME, str(key), None, instructions="\n\n".join(texts), project_id=key)
            for key, texts in notes.items()
        ),
        *(Remark("unreadable_records", name) for _, name in memory.unread()),
    ]
