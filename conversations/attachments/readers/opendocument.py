"""Read OpenDocument text (.odt) and spreadsheets (.ods), which store each cell as it is shown."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from io import BytesIO
from itertools import product
from xml.etree.ElementTree import Element, iterparse

from conversations.attachments.readers import Notes, cells
from conversations.attachments.readers.grids import Grid
from conversations.attachments.readers.markup import Markup, name
from conversations.attachments.readers.packages import Package

OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
MARKUP = Markup(
    texts={"p", "h", "span", "a", "meta", "ruby-base"}
    | {"date", "time", "title", "subject", "author-name", "file-name", "sheet-name", "placeholder"}
    | {"sequence", "sequence-ref", "bookmark-ref", "reference-ref", "note-ref", "bibliography-mark"}
    | {"text-input", "drop-down", "variable-set", "variable-get", "user-field-get", "user-defined"},
    lines={"p", "h"},
    row="table-row",
    cells={"table-cell", "covered-table-cell"},
    skipped={"tracked-changes"},
    marks={"s": " ", "tab": "\t", "line-break": "\n"},
    templates={"annotation": " [Comment: {}]", "note-body": " [Note: {}]"},
    left_out={"image": "pictures", "object": "files", "object-ole": "files"},
)


def text(content: bytes, notes: Notes) -> Iterator[str]:
    """Yield the body's text, with tracked changes accepted, then that of headers and footers."""
    package = Package(content)
    body = package.xml("content.xml")
    MARKUP.note_left_out(body, notes)
    yield MARKUP.text(body)
    if "styles.xml" in package.names:
        yield from map(MARKUP.text, package.xml("styles.xml").iter(f"{OFFICE}master-styles"))


def sheets(content: bytes, notes: Notes) -> Iterator[str]:
    hidden_styles, row = set(), 0
    merges: list[tuple[range, range]] = []
    # A row is dropped once it is read, since a large sheet's XML would not fit in memory.
    for event, element in iterparse(BytesIO(Package(content).read("content.xml")), ("start", "end")):
        if element.tag == f"{TABLE}table" and event == "start":
            is_hidden = element.get(f"{TABLE}style-name") in hidden_styles
            grid, row, merges = Grid(element.get(f"{TABLE}name", ""), notes, is_hidden=is_hidden), 0, []
        elif event == "start":
            continue
        elif element.tag == f"{STYLE}style" and element.find(f"*[@{TABLE}display='false']") is not None:
            hidden_styles.add(element.get(f"{STYLE}name"))
        elif element.tag == f"{TABLE}table-row":
            MARKUP.note_left_out(element, notes)
            rows = _run(element, "rows-repeated", row)
            merges += _fill(grid, element, rows)
            row = rows.stop
            element.clear()
        if (element.tag == f"{TABLE}table" and event == "end") or notes.get("has_more"):
            MARKUP.note_left_out(element, notes)
            for merge in merges:
                grid.merge(*merge)
            yield grid.text()
            if grid.is_full:
                return


def _fill(grid: Grid, row: Element, rows: range) -> Iterator[tuple[range, range]]:
    """Put a row's cells into the grid, and yield the rows and columns of each merged one."""
    columns = range(0)
    for cell in row:
        columns = _run(cell, "columns-repeated", columns.stop)
        if name(cell) != "table-cell":
            continue
        if shown := _shown(cell):
            for place in product(rows, columns):
                if grid.is_full:
                    return
                grid.put(*place, shown)
        elif (formula := cell.get(f"{TABLE}formula")) and len(cell) == 0:
            grid.put_formula(rows.start, columns.start, formula.removeprefix("of:"))
        spanned = _run(cell, "rows-spanned", rows.start), _run(cell, "columns-spanned", columns.start)
        if len(spanned[0]) * len(spanned[1]) > 1:
            yield spanned


def _run(element: Element, count: str, start: int) -> range:
    return range(start, start + int(element.get(f"{TABLE}number-{count}", 1)))


def _shown(cell: Element) -> str:
    shown = MARKUP.text(cell).strip()
    with suppress(ValueError):
        moment = datetime.fromisoformat(cell.get(f"{OFFICE}date-value", ""))
        return cells.shown(moment)
    if not shown and (value := cell.get(f"{OFFICE}value")):
        is_percentage = cell.get(f"{OFFICE}value-type") == "percentage"
        return cells.shown(float(value), "0.##%" if is_percentage else "")
    return shown or cell.get(f"{OFFICE}string-value", "")
