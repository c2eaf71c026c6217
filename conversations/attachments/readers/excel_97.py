"""Read an Excel 97 workbook (.xls), a sheet at a time."""

from collections.abc import Iterator
from datetime import timedelta
from io import StringIO
from typing import Any

import xlrd

from conversations.attachments.readers import Notes, Problem, Unreadable, cells
from conversations.attachments.readers.grids import Grid


def sheets(content: bytes, notes: Notes) -> Iterator[str]:
    try:
        # xlrd would print its warnings among the result.
        book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=StringIO())
    except xlrd.XLRDError as error:
        raise Unreadable(Problem.LOCKED if "encrypted" in str(error) else Problem.DAMAGED) from error
    for sheet in book.sheets():
        grid = Grid(sheet.name, notes, is_hidden=bool(sheet.visibility))
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                grid.put(row, column, _shown(cell, book))
            if grid.is_full:
                break
        for top, bottom, left, right in sheet.merged_cells:
            grid.merge(range(top, bottom), range(left, right))
        yield grid.text()


def _shown(cell: Any, book: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return cells.shown(bool(cell.value))
    if cell.ctype not in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return str(cell.value)
    style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
    number_format = (style and style.format_str) or ""
    if cell.ctype == xlrd.XL_CELL_NUMBER:
        return cells.shown(cell.value, number_format)
    try:
        if cell.value < 1 or "[h" in number_format.lower():
            return cells.shown(timedelta(days=cell.value))
        return cells.shown(xlrd.xldate_as_datetime(cell.value, book.datemode), number_format)
    except OverflowError:
        return cells.shown(cell.value)
