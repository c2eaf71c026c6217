"""Find the sheets in a spreadsheet's stored text."""

from dataclasses import dataclass

from conversations.attachments.readers.grids import MARK, SEPARATOR

MOST_TITLE_ROWS = 10


@dataclass(frozen=True)
class Sheet:
    mark: str
    """The line that names it."""
    heading: list[str]
    """Its header, after any title."""
    rows: list[str]


def split(text: str) -> list[Sheet]:
    """Return a spreadsheet's sheets, or nothing for any other text."""
    parts = [part.split("\n") for part in text.split("\n\n")] if text.startswith(MARK) else []
    if not all(mark.startswith(MARK) and lines for mark, *lines in parts):
        return []
    return [_sheet(mark, lines) for mark, *lines in parts]


def _sheet(mark: str, lines: list[str]) -> Sheet:
    """Take for the header the first row that has more than half as many cells as the fullest near it."""
    counts = [sum(map(bool, line.split(SEPARATOR))) for line in lines[: MOST_TITLE_ROWS + 1]]
    end = next((number for number, count in enumerate(counts, 1) if count > max(counts) / 2), 1)
    return Sheet(mark, lines[:end], lines[end:])
