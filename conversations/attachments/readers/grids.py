"""Collect a sheet's cells, and write them as text.

A sheet is `[Sheet: NAME]` and a line for each row that holds anything, so the stored text splits into sheets
at blank lines.
"""

import re
from collections import defaultdict

from conversations.attachments.readers import MOST_CHARACTERS, Notes

MARK = "[Sheet: "
SEPARATOR = " | "

_AMOUNT = re.compile(r"\W{0,2}[\d,.]+\D{0,2}")


class Grid:
    """The cells of one sheet that are not empty. Rows and columns may be counted from 0 or from 1."""

    def __init__(self, name: str, notes: Notes, *, is_hidden: bool = False) -> None:
        self._mark = f"{MARK}{' '.join(name.split())}]" + " (hidden)" * is_hidden
        self._notes = notes
        self._rows: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self._length = self._last_column = 0

    @property
    def is_full(self) -> bool:
        """Whether it has more text than an attachment keeps."""
        return self._length > MOST_CHARACTERS

    def put(self, row: int, column: int, text: str) -> None:
        if text := " ".join(text.split()).replace("|", "\\|"):
            self._rows[row][column] = text
            self._length += len(text) + len(SEPARATOR)
            self._last_column = max(self._last_column, column)
            if self.is_full:
                self._notes["has_more"] = True

    def put_formula(self, row: int, column: int, formula: str) -> None:
        """Show a formula that was saved without its result."""
        self._notes["uncalculated_formulas"] = self._notes.get("uncalculated_formulas", 0) + 1
        self.put(row, column, f"[not calculated: {formula}]" if formula.strip("=") else "[not calculated]")

    def merge(self, rows: range, columns: range) -> None:
        """Repeat a merged cell in all that it covers, so that each row reads alone. A title stays single."""
        first_row = self._rows.get(rows.start, {})
        if (text := first_row.get(columns.start)) and len(first_row) > 1:
            # Unmarked, an amount would be added up once for each copy.
            copy = f"{text} (merged)" if _AMOUNT.fullmatch(text) else text
            columns = columns[: self._last_column - columns.start + 1]
            for row in filter(self._rows.__contains__, rows):
                self._rows[row].update(dict.fromkeys(columns, copy))
            first_row[columns.start] = text

    def text(self) -> str:
        """Return the sheet without its empty rows and columns, or "" if it has nothing else."""
        columns = sorted({column for cells in self._rows.values() for column in cells})
        lines = [self._mark] if columns else []
        for _, cells in sorted(self._rows.items()):
            last = max(cells)
            lines.append(SEPARATOR.join(cells.get(column, "") for column in columns if column <= last))
        return "\n".join(lines)
