"""The tool that reads an attached file word for word, some pages at a time, or shows a photo again."""

import unicodedata
from pathlib import PurePosixPath

from django.utils import translation

from conversations.attachments import notices
from conversations.attachments.pages import Pages
from conversations.llm import tokens
from conversations.models import Attachment, Enclosure, Turn
from conversations.tools import references
from conversations.tools.base import Arguments, Context, Result, Tool, ToolError

PAGE_CHARACTERS = 2000
"""The length of a page in a file that has none of its own."""
NOTE_TOKENS = 90


def tools(context: Context) -> list[Tool]:
    return [READ_ATTACHMENT]


def _run(context: Context, arguments: Arguments) -> Result:
    enclosure = _named(context.turn, arguments["name"])
    file, turn = enclosure.attachment, enclosure.turn
    part = references.FilePart(
        request_id=turn.request_id, copy_key=turn.copy_key, attachment_id=file.public_id
    )
    unread = notices.for_model(file.problem, file.notes)
    match file.reading:
        case Attachment.Reading.DOCUMENT:
            room = context.room - NOTE_TOKENS - tokens.estimate(unread) - 2 * tokens.estimate(file.name)
            note = _choose_pages(context, part, file.text, int(arguments.get("from_page") or 1), room)
            return Result(f"{note} {unread}".strip(), references.stored(part))
        case Attachment.Reading.PICTURE if context.budget.sees_images:
            return Result(unread, references.stored(part))
        case Attachment.Reading.PICTURE:
            raise ToolError("That file is a picture, and you cannot see pictures. Say so.")
        case Attachment.Reading.WAITING:
            raise ToolError("That file has not been read yet.")
    with translation.override(None):
        raise ToolError(notices.explain(file.problem) if file.problem else "That file could not be read.")


def _named(turn: Turn, name: str) -> Enclosure:
    """Find the newest file of this name: in this conversation, its project, or else one that it draws on."""
    turns = references.readable_turns(turn.conversation)
    here = turns.filter(conversation=turn.conversation, seq__lte=turn.seq)
    wanted = _folded(name)
    others, project = turns.exclude(conversation=turn.conversation), turn.conversation.project
    nearby = (
        [others.filter(conversation=project.file_log_id), others.filter(conversation__project=project)]
        if project
        else []
    )
    for among in (here, *nearby, others):
        enclosures = Enclosure.objects.filter(turn__in=among).order_by(
            "turn__created_at", "turn_id", "position"
        )
        newest = {_folded(each): pk for each, pk in enclosures.values_list("attachment__name", "pk")}
        # A model often leaves out the extension.
        found = (
            [newest[wanted]]
            if wanted in newest
            else [newest[each] for each in newest if _stem(each) == wanted]
        )
        if len(found) == 1:
            return enclosures.select_related("turn").defer("turn__text").get(pk=found[0])
    # An error is stored as it is, so it must not list the names that there are.
    raise ToolError("No file has exactly that name. search_memory finds files by their name or their words.")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def _stem(name: str) -> str:
    return PurePosixPath(name).stem


def _choose_pages(context: Context, part: references.FilePart, text: str, page: int, room: int) -> str:
    """Set `part` to as much as fits from a page on, and return a note on which pages that is."""
    pages = Pages(text, unmarked_length=PAGE_CHARACTERS)
    last = pages.at(len(text) - 1)
    if page > last:
        raise ToolError(f"That file ends at page {last}.")
    part.start = _read_so_far(context, part, pages.start(page), pages.start(page + 1))
    part.end = part.start + len(tokens.head(text[part.start : part.start + _most_characters(room)], room))
    if part.end == part.start:
        raise ToolError("There is no room left to read more. Answer from what you have, and say so.")
    # Whole pages, unless even the first is too long.
    if part.end < len(text) and (whole := pages.start(pages.at(part.end))) > part.start:
        part.end = whole
    note = f"Pages {pages.at(part.start)} to {pages.at(part.end - 1)} of {last}."
    if part.end == len(text):
        return f"{note} The file ends here."
    return f"{note} You have not read the rest. To go on, call again with from_page={pages.at(part.end)}."


def _most_characters(room: int) -> int:
    return max(room, 0) * tokens.MOST_CHARACTERS_PER_TOKEN


def _read_so_far(context: Context, part: references.FilePart, start: int, end: int) -> int:
    """Return where to begin in a page: at its start, or where this reply last broke off inside it."""
    earlier = (each for step in context.steps for each in references.parsed(step.references))
    ends = [
        each.end
        for each in earlier
        if isinstance(each, references.FilePart) and each.attachment_id == part.attachment_id
    ]
    return max((each for each in ends if start < each < end), default=start)


READ_ATTACHMENT = Tool(
    name="read_attachment",
    description="Read an attached file word for word, when you have only its summary or excerpts.",
    parameters={
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "The file's name"},
            "from_page": {"type": ["integer", "null"], "minimum": 0},
        },
        "required": ["name"],
    },
    run=_run,
)
