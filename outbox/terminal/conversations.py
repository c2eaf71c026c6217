"""`pippa models`, `pippa model` and `pippa keep`: choose a conversation's model, and whether it lasts."""

import json
import sys
from contextlib import suppress
from uuid import UUID

import typer

from outbox.kit import Engine, Failure
from outbox.kit.engine import Json
from outbox.kit.item import storable
from outbox.terminal import device
from outbox.terminal.output import Exit, leave, printable, say


def show_models(words: list[str], *, as_json: bool) -> None:
    with device.online() as engine:
        offers = engine.call("GET", "models")
        if not isinstance(offers.get("models"), list):
            raise Failure.impostor()
    found = [each for each in offers["models"] if _holds(each, words)]
    if as_json:
        print(json.dumps(found, indent=2))
    elif found:
        print(*(_line(each, is_default=each is offers["models"][0]) for each in found), sep="\n")
    else:
        say("No model has those words.")
    for name in offers["unlisted"]:
        say(f"The connection “{name}” gave no list of its models.")


def change_model(conversation_id: UUID, model: str, *, confirmed: bool) -> None:
    path, change = (
        f"conversations/{conversation_id}",
        {"model": "" if model == "default" else storable(model)},
    )
    with device.online() as engine:
        try:
            moved = engine.call("PATCH", path, json={**change, "confirm": confirmed})
        except Failure as failure:
            if failure.code != "confirmation_required":
                raise
            _confirm(str(failure))
            moved = engine.call("PATCH", path, json={**change, "confirm": True})
    say(f"It now has {moved.get('model') or 'the default model'}.")
    for sentence in _marks(moved):
        say(sentence)


def keep(conversation_id: UUID) -> None:
    with device.online() as engine:
        kept = engine.call("PATCH", f"conversations/{conversation_id}", json={"temporary": False})
        if kept.get("id") != str(conversation_id):
            raise Failure.impostor()
    say("It is kept.")


def marks(engine: Engine, conversation_id: str) -> list[str]:
    """Say that a conversation is private or temporary, if the engine can be asked."""
    with suppress(Failure):
        return _marks(engine.call("GET", f"conversations/{conversation_id}"))
    return []


def _marks(conversation: Json) -> list[str]:
    sentences = {
        "private": "Private: what is said here goes only to private connections.",
        "temporary": (
            "Temporary: it is erased a day after its last message. "
            f"To keep it: pippa keep {conversation.get('id')}"
        ),
    }
    return [sentence for mark, sentence in sentences.items() if conversation.get(mark)]


def _confirm(question: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        leave(Exit.REFUSED, f"{question}\nNothing was changed. To agree, add --yes.")
    if not typer.confirm(printable(question), err=True):
        leave(Exit.REFUSED, "Nothing was changed.")


def _holds(model: Json, words: list[str]) -> bool:
    described = f"{model['id']} {'private' * model['private']}".casefold()
    return all(word.casefold() in described for word in words)


def _line(model: Json, *, is_default: bool) -> str:
    return printable(model["id"] + "  [default]" * is_default + "  [private]" * model["private"])
