"""`pippa ask`: store the message, drain the outbox, and print the answer."""

import sys
from collections.abc import Mapping
from pathlib import Path
from uuid import UUID

from outbox.kit import Drained, Failure, Item, Outcome, State, VoiceNote, drain_in_turn
from outbox.kit.engine import Json
from outbox.kit.errors import Invalid, TooLarge
from outbox.kit.item import TEXT_BYTES
from outbox.terminal import conversations, device, reminders
from outbox.terminal.output import Exit, leave, news, say, sealed
from outbox.terminal.steps import Unanswered, follow_answer, say_sources
from outbox.terminal.waiting import WaitingLine

MOST_INPUT_BYTES = 4 * TEXT_BYTES
"""No encoding spends more than four bytes on a character."""
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")


def ask(
    text: str | None,
    conversation: UUID | None,
    attach: list[Path],
    request_id: UUID | None,
    *,
    wait: bool,
    search_web: bool = False,
    starts: Mapping[str, object] | None = None,
    voice_note: Path | None = None,
) -> None:
    with device.connected() as (store, engine):
        # The report tells the desktop of the seal, and its reply may be the operator's reset.
        if store.status().seal and (seal := drain_in_turn(store, engine).status.seal):
            leave(Exit.REFUSED, f"Your message was not stored. {sealed(seal)}")
        if text is None:
            text = "" if voice_note else standard_input()
        item = store.enqueue(
            text,
            conversation_id=conversation,
            attachments=[*attach, VoiceNote(voice_note)] if voice_note else attach,
            request_id=request_id,
            search_web=search_web,
            starts=starts,
        )
        try:
            with WaitingLine() as line:
                drained = drain_in_turn(store, engine)
                arrived = _has_arrived(item, drained)
                ending = follow_answer(engine, item.request_id, line) if arrived and wait else None
        except KeyboardInterrupt:
            say(f"Your message is kept. To see its answer, ask again with --request-id {item.request_id}")
            raise
        marks = conversations.marks(engine, item.conversation_id) if arrived and sys.stderr.isatty() else []
    print_answer(ending, line)
    for sentence in [*marks, *news(drained)]:
        say(sentence)
    if conversation is None and sys.stderr.isatty():
        say(f"To go on: pippa ask --conversation {item.conversation_id}")
    if not arrived:
        leave(*_why_it_is_kept(item, drained))
    if isinstance(ending, dict):
        _say_how_files_were_read(ending["attachments"])
    if ending is not None:
        leave(*how_it_ended(item.request_id, ending))


def standard_input() -> str:
    if sys.stdin is None:
        return ""
    if sys.stdin.isatty():
        say("Write your message, then press Ctrl-D on a line of its own.")
    content = sys.stdin.buffer.read(MOST_INPUT_BYTES + 1)
    if len(content) > MOST_INPUT_BYTES:
        raise TooLarge("A message can hold 1 MB of text at most. Attach it as a file instead.")
    import chardet  # Here, so that no other command waits for it.

    # Only Unicode: a message is too short to guess another encoding from.
    found = chardet.detect(content, include_encodings=UNICODE, no_match_encoding="utf-8")
    try:
        return content.decode(found["encoding"] or "utf-8")
    except UnicodeError:
        raise Invalid("Standard input is not UTF-8 text. Convert it, or send it with --attach.") from None


def _say_how_files_were_read(attachments: list[Json]) -> None:
    for attachment in attachments:
        # An older engine sends no notice.
        if sentences := " ".join(filter(None, [attachment["problem"], attachment.get("notice")])):
            say(f"{attachment['name']}: {sentences}")
        if attachment.get("voice_note") and attachment["transcript"]:
            say(f"I heard: {attachment['transcript']}")
        if attachment.get("unread_rest"):
            say("To have the rest read, open this conversation on the desktop or the phone.")


def _has_arrived(item: Item, drained: Drained) -> bool:
    if drained.status.seal:
        return any(each.request_id == item.request_id for each in drained.delivered)
    # Another process's drain may have been the one to deliver it.
    return not drained.status.find(item.request_id)


def print_answer(ending: Json | Unanswered | Failure | None, line: WaitingLine) -> None:
    if isinstance(ending, dict):
        if ending["answer"] and not line.drawn:
            print(ending["answer"], flush=True)
        say_sources(ending)
        reminders.say_those_set(ending)


def _why_it_is_kept(item: Item, drained: Drained) -> tuple[Exit, str]:
    held = drained.status.find(item.request_id)
    if held is None or held.state is State.FAILED or drained.outcome is Outcome.UNPAIRED:
        return Exit.REFUSED, ""
    if refused := drained.status.waits_for(held):
        return Exit.REFUSED, f"I'm holding this one until {refused.request_id[:8]}, before it, is settled."
    cause = drained.failure or "Another process is sending from this outbox."
    return Exit.OUT_OF_REACH, (
        f"I'm holding this until we're connected. {cause}\n"
        "It goes with your next `pippa ask`, or with `pippa outbox drain`."
    )


def how_it_ended(request_id: str, ending: Json | Unanswered | Failure) -> tuple[Exit, str]:
    if isinstance(ending, Unanswered):
        return Exit.NEEDS_CONSENT, str(ending)
    if isinstance(ending, Failure):
        if ending.status in (401, 410):
            return Exit.REFUSED, str(ending)
        return Exit.OUT_OF_REACH, (
            f"Pippa has your message, but her answer did not come through. {ending}\n"
            f"To see it, ask again with --request-id {request_id}"
        )
    if ending["error"]:
        return Exit.REFUSED, ending["error"]["message"]
    cut_short = {"cancelled": ["The answer was stopped."], "erased": ["That message has been erased."]}
    return Exit.DELIVERED, "\n".join([*ending["notices"], *cut_short.get(ending["status"], [])])
