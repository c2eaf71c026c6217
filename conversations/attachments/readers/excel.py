"""Read an Excel workbook (.xlsx), a sheet at a time. No formula is calculated: its saved result is read."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import repeat
from typing import Any

import openpyxl
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import range_boundaries

from conversations.attachments.readers import Notes, cells, leave_out
from conversations.attachments.readers.grids import Grid
from conversations.attachments.readers.packages import Package

LEFT_OUT = {
    "xl/media/": "pictures",
    "xl/charts/": "charts",
    "xl/embeddings/": "files",
    "xl/comments": "comments",
}
# Korean, Japanese and Chinese Excel have date formats of their own, which openpyxl takes for numbers.
BUILTIN_FORMATS.update(dict.fromkeys([*range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd"))
BUILTIN_FORMATS.update(dict.fromkeys(range(32, 36), "h:mm:ss"))

# openpyxl's streaming mode, which a large sheet needs, tells none of these.
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>]")
_NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


def sheets(content: bytes, notes: Notes) -> Iterator[str]:
    package = Package(content)
    leave_out(
        notes, *(LEFT_OUT[part] for part in LEFT_OUT for name in package.names if name.startswith(part))
    )
    # A program that cannot calculate saves 0 or nothing as each result, and asks Excel to calculate.
    no_results = (None, 0) if _NEVER_CALCULATED.search(package.read("xl/workbook.xml", b"")) else (None,)
    results, formulas = _open(content, data_only=True), None
    for sheet in results.worksheets:
        source = package.read(sheet._worksheet_path)
        grid = Grid(sheet.title, notes, is_hidden=sheet.sheet_state != "visible")
        formula_sheet = None
        if _FORMULA.search(source):
            formulas = formulas or _open(content, data_only=False)
            formula_sheet = formulas[sheet.title]
        _fill(grid, sheet, formula_sheet, no_results)
        for merged in _MERGED.findall(source):
            left, top, right, bottom = range_boundaries(merged.decode())
            grid.merge(range(top, bottom + 1), range(left, right + 1))
        yield grid.text()


def _open(content: bytes, *, data_only: bool) -> Any:
    book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=data_only, keep_links=False)
    for sheet in book.worksheets:
        # Many programs state a size that is too small.
        sheet.reset_dimensions()
    return book


def _fill(grid: Grid, sheet: Any, formula_sheet: Any, no_results: tuple[int | None, ...]) -> None:
    for row, formulas in zip(sheet.rows, formula_sheet.rows if formula_sheet else repeat(()), strict=False):
        for index, cell in enumerate(row):
            is_formula = formulas and formulas[index].data_type == "f"
            if is_formula and cell.data_type == "n" and cell.value in no_results:
                formula = formulas[index].value
                text = formula if isinstance(formula, str) else getattr(formula, "text", "")
                grid.put_formula(cell.row, cell.column, text or "")
            elif cell.value is not None:
                grid.put(cell.row, cell.column, cells.shown(cell.value, cell.number_format))
        if grid.is_full:
            return
