"""`pippa projects`: list, create, change and delete projects, and find one by its name."""

import json
import sys
from contextlib import suppress
from hashlib import sha256
from http import HTTPStatus
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import typer

from outbox.kit import Engine, Failure
from outbox.kit.disk import Disk
from outbox.kit.engine import Json
from outbox.kit.errors import Invalid, NotHeld, TooLarge
from outbox.kit.item import ATTACHMENT_BYTES, Attachment, storable
from outbox.terminal import device, pairing
from outbox.terminal.output import Exit, leave, printable, say

KNOWN = "projects.json"
"""The ids of the projects last listed, by hashes of their names, so that a name works offline."""


def show_all(*, as_json: bool) -> None:
    with device.online() as engine:
        projects = _list(engine)
    if as_json:
        print(json.dumps(projects, indent=2))
    elif projects:
        print(*map(_line, projects), sep="\n")
    else:
        say("There are none. To make one: pippa projects new NAME")


def show(typed: str, *, as_json: bool) -> None:
    with device.online() as engine:
        project = engine.call("GET", f"projects/{_find(engine, typed)}")
        page = engine.call(
            "GET", "conversations", params={"project": project["id"], "superseded": False, "limit": 200}
        )
    if as_json:
        print(json.dumps(project | {"conversations": page["results"]}, indent=2))
        return
    lines = [_line(project), *project["instructions"].splitlines(), "", "Files:"]
    lines += [
        f"  {each['name']}  {each['problem'] or each['notice'] or ''}".rstrip()
        for each in project["attachments"]
    ]
    lines += ["Conversations:", *(f"  {each['id']}  {each['title']}" for each in page["results"])]
    print(printable("\n".join([*lines, *["  …"] * bool(page["next"])])))


def create(**fields: Any) -> None:
    with device.online() as engine:
        project = engine.call("POST", "projects", json={"id": str(uuid4()), **_given(fields)})
        _list(engine)
    print(_line(project))


def change(typed: str, **fields: Any) -> None:
    with device.online() as engine:
        try:
            project = engine.call("PATCH", f"projects/{_find(engine, typed)}", json=_given(fields))
        except Failure as failure:
            if failure.code != "confirmation_required":
                raise
            leave(Exit.REFUSED, f"{failure}\nNothing was changed. To agree, add --yes.")
        _list(engine)
    print(_line(project))


def add_files(typed: str, paths: list[Path]) -> None:
    with device.online() as engine:
        if large := [path.name for path in paths if path.stat().st_size > ATTACHMENT_BYTES]:
            raise TooLarge(f"A file can be 50 MB at most, so nothing was added: {', '.join(large)}")
        project = engine.call("GET", f"projects/{_find(engine, typed)}")
        held = {(each["name"], each["sha256"]) for each in project["attachments"]}
        for path in paths:
            content = path.read_bytes()
            file = Attachment(
                str(uuid4()), storable(path.name), len(content), sha256(content).hexdigest(), ""
            )
            if (file.name, file.sha256) in held:
                say(f"It has {file.name} already.")
                continue
            engine.upload(file, content)
            _send(engine, "PUT", f"projects/{project['id']}/attachments/{file.id}")
            held.add((file.name, file.sha256))
            say(f"Added {file.name}.")


def remove_file(typed: str, name: str) -> None:
    with device.online() as engine:
        project = engine.call("GET", f"projects/{_find(engine, typed)}")
        if not (named := [each["id"] for each in project["attachments"] if each["name"] == name]):
            raise NotHeld(f"It has no file named {name}. `pippa projects show` lists them.")
        _send(engine, "DELETE", f"projects/{project['id']}/attachments/{named[0]}")
    say(f"Erased {'the oldest ' * (len(named) > 1)}{name}.")


def move(conversations: list[UUID], typed: str | None) -> None:
    with device.online() as engine:
        body = {
            "conversation_ids": list(map(str, conversations)),
            "project_id": typed and _find(engine, typed),
        }
        _send(engine, "POST", "conversations/move", json=body)
    say("Moved.")


def delete(typed: str, *, conversations: bool | None) -> None:
    with device.online() as engine:
        project_id = _find(engine, typed)
        if conversations is None:
            if not (sys.stdin and sys.stdin.isatty()):
                leave(
                    Exit.WRONG_CALL, "Nothing was deleted. Add --with-conversations or --keep-conversations."
                )
            if not typer.confirm("Erase this project's instructions and files for good?", err=True):
                leave(Exit.REFUSED, "Nothing was deleted.")
            conversations = typer.confirm("Delete its conversations too?", err=True)
        _send(engine, "DELETE", f"projects/{project_id}", params={"conversations": conversations})
        _list(engine)
    say(f"Deleted. Its conversations {'went with it' if conversations else 'stay'}.")


def id_of(typed: str) -> str:
    """Find a project to start a conversation in. Offline, it takes an id or a name once listed here."""
    with device.online() as engine:
        try:
            return _find(engine, typed)
        except Failure as failure:
            with suppress(ValueError):
                return str(UUID(typed))
            with suppress(OSError, ValueError, TypeError, KeyError):
                return str(UUID(json.loads((pairing.outbox_folder() / KNOWN).read_bytes())[_key(typed)]))
            raise Invalid(f"Your message was not stored. {failure} Offline, give the project's id.") from None


def _find(engine: Engine, typed: str) -> str:
    found = [each["id"] for each in _list(engine) if _folded(typed) in (_folded(each["name"]), each["id"])]
    if len(found) > 1:
        raise Invalid(f"More than one project is named {typed}. Give its id.")
    if not found:
        raise Invalid(f"No project has the name or id {typed}. `pippa projects list` shows them.")
    return str(found[0])


def _list(engine: Engine) -> list[Json]:
    projects = engine.call("GET", "projects", params={"brief": True}).get("results")
    if not isinstance(projects, list):
        raise Failure.impostor()
    keys = [_key(each["name"]) for each in projects]
    known = {key: each["id"] for key, each in zip(keys, projects, strict=True) if keys.count(key) == 1}
    with device.offline() as store, store.folder.locked():
        Disk().replace(store.folder.path / KNOWN, json.dumps(known).encode())
    return projects


def _key(name: str) -> str:
    """Salt it with the token, so that the file holds no names, and none of another account's is found."""
    return sha256(storable(f"{pairing.current().token} {_folded(name)}").encode()).hexdigest()


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _send(engine: Engine, method: str, path: str, **options: Any) -> None:
    with engine.stream(method, path, **options) as response:
        if response.status_code != HTTPStatus.NO_CONTENT:
            raise Failure.impostor()


def _given(fields: dict[str, Any]) -> Json:
    given = {
        name: storable(value) if isinstance(value, str) else value
        for name, value in fields.items()
        if value is not None
    }
    return given | {"model": ""} if given.get("model") == "default" else given


def _line(project: Json) -> str:
    marks = [project["model"], "private" * project["private"], "kept apart" * project["kept_apart"]]
    return printable("  ".join([project["id"], project["name"], *(f"[{mark}]" for mark in marks if mark)]))
