"""Measure a long attachment and take excerpts from its start to its end, without a model."""

import csv
import io
from collections.abc import Sequence
from typing import TypeVar

from conversations.attachments import sheets
from conversations.attachments.pages import Pages
from conversations.llm import tokens
from conversations.models import Document

T = TypeVar("T")

MOST_EXCERPTS = 64
SHORTEST_EXCERPT, LONGEST_EXCERPT = 200, 800
"""In characters."""
DELIMITERS = ",\t;|"
LEAST_ROWS = 20
REGULAR_ROWS = 0.95
"""In a table, at least this share of the rows has as many cells as the first."""


def outline(attachment_id: int, text: str) -> Document:
    """Return an unsaved document for an attachment's text."""
    document = Document(attachment_id=attachment_id, length=len(text), tokens=tokens.estimate(text))
    workbook = sheets.split(text)
    if any(len(sheet.rows) >= LEAST_ROWS for sheet in workbook):
        document.rows, document.finished = sum(len(sheet.rows) for sheet in workbook), True
        document.excerpts = _sample_sheets(workbook)
        return document
    if rows := _table_rows(text):
        document.rows, document.finished = len(rows) - 1, True
        sample = spread(range(1, len(rows)), MOST_EXCERPTS)
        document.excerpts = [
            [0, "Header", rows[0][: 4 * LONGEST_EXCERPT]],
            *([0, f"Row {number}", rows[number][:LONGEST_EXCERPT]] for number in sample),
        ]
        return document
    pages = Pages(text)
    document.last_page = pages.at(len(text))
    count = max(min(len(text) // SHORTEST_EXCERPT, MOST_EXCERPTS), 2)
    size = min(len(text) // count, LONGEST_EXCERPT)
    for start in spread(range(len(text) - size + 1), count):
        # A prompt shortens the last excerpt from its start, and the others from their ends.
        page = pages.at(len(text) if start + size == len(text) else start)
        place = f"page {page}" if page else f"{100 * start // len(text)}%"
        document.excerpts.append([start, f"Excerpt at {place}", " ".join(text[start : start + size].split())])
    return document


def spread(items: Sequence[T], count: int) -> list[T]:
    """Choose at most `count` evenly spaced items, with the first and the last among them."""
    count = min(count, len(items))
    return [items[index * (len(items) - 1) // max(count - 1, 1)] for index in range(count)]


def _sample_sheets(workbook: Sequence[sheets.Sheet]) -> list[list[int | str]]:
    """Return every sheet's name, size and header, the rows of short sheets, and a sample of the rest."""
    long = [sheet for sheet in workbook if len(sheet.rows) >= LEAST_ROWS]
    short = [sheet for sheet in workbook if len(sheet.rows) < LEAST_ROWS]
    # A prompt shortens this from its end, so the names come first.
    lines = [", ".join(f"{sheet.mark} {len(sheet.rows)} rows" for sheet in workbook)]
    lines += [line for sheet in long for line in (sheet.mark, *sheet.heading)]
    lines += [line for sheet in short for line in (sheet.mark, *sheet.heading, *sheet.rows)]
    sample: list[list[int | str]] = [
        [0, f"{sheet.mark} Row {number}", row[:LONGEST_EXCERPT]]
        for sheet in long
        for number, row in spread(list(enumerate(sheet.rows, 1)), max(MOST_EXCERPTS // len(long), 1))
    ]
    return [[0, "Sheets", "\n".join(lines)[: MOST_EXCERPTS * LONGEST_EXCERPT]], *sample]


def _table_rows(text: str) -> list[str]:
    """Return the rows of a delimited table, header first, or nothing for any other text."""
    header = text.lstrip().partition("\n")[0]
    delimiter = max(DELIMITERS, key=header.count)
    if sum(bool(cell.strip()) for cell in header.split(delimiter)) < 2:
        return []
    try:
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if row]
    except csv.Error:
        return []
    regular = sum(len(row) == len(rows[0]) > 1 for row in rows)
    # Prose with a comma in every line, such as a log or a transcript, has a space after it.
    spaced = sum(delimiter == "," and row[-1].startswith(" ") and " " in row[-1].strip() for row in rows)
    if len(rows) < LEAST_ROWS or regular < REGULAR_ROWS * len(rows) or spaced > len(rows) / 2:
        return []
    return [" | ".join(" ".join(cell.split()) for cell in row) for row in rows]
