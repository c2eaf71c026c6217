"""`pippa outbox status`: list the outbox as text or JSON."""

import json
from dataclasses import asdict
from typing import Any

from outbox.kit import Item, State, Status
from outbox.terminal import device, output

OPENING_CHARACTERS = 60


def show(*, as_json: bool) -> None:
    with device.offline() as store:
        store.verify()
        status = store.status()
    if as_json:
        print(json.dumps(_described(status), indent=2))
    else:
        print(output.printable("\n".join([f"Outbox: {store.folder.path}", *_lines(status)])))


def _described(status: Status) -> dict[str, Any]:
    return status.report() | {
        "items": [_item(item, status) for item in status.items],
        "reset_notice": status.reset_notice and str(status.reset_notice),
        "held_for_others": status.held_for_others,
    }


def _item(item: Item, status: Status) -> dict[str, Any]:
    refused = status.waits_for(item)
    shown = (
        "request_id",
        "conversation_id",
        "state",
        "text",
        "attachments",
        "written_at",
        "search_web",
        "tries",
        "problem",
    )
    record = asdict(item)
    return {name: record[name] for name in shown} | {"waits_for": refused and refused.request_id}


def _lines(status: Status) -> list[str]:
    if status.seal:
        return [f"Sealed, because {status.seal.explanation}.", output.SEALED_ADVICE]
    lines = [f"{output.messages(len(status.items))} not yet sent:" if status.items else "Nothing to send."]
    for item in status.items:
        opening = " ".join([*(f"[{each.name}]" for each in item.attachments), *item.text.split()])
        cut = opening[:OPENING_CHARACTERS] + "…" * (len(opening) > OPENING_CHARACTERS)
        lines.append(f"  {item.request_id}  {item.state}  {item.written_at}  {cut}")
        if refused := status.waits_for(item):
            lines.append(f"    waits for {refused.request_id}")
    lines += [output.refusal(item) for item in status.items if item.state is State.FAILED]
    if status.held_for_others:
        lines.append(output.held_for_others(status))
    if status.reset_notice:
        lines.append(output.reset_notice(status))
    elif status.damaged_copies:
        lines.append("Unsent messages may be in a damaged copy: see the outbox's damaged-* folders.")
    return lines
