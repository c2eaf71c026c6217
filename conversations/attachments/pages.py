"""Find the pages in a PDF's stored text."""

import re
from bisect import bisect_left, bisect_right

MARK = "[Page "
_MARK = re.compile(r"^\[Page (\d{1,7})\]$", re.MULTILINE)


class Pages:
    """The page of each character of a text. It is 0 throughout a text that does not begin with a page."""

    def __init__(self, text: str, unmarked_length: int = 0) -> None:
        """With `unmarked_length`, such a text has pages of that many characters instead."""
        marks = list(_MARK.finditer(text)) if opening(text.lstrip()) else []
        self._starts = [mark.start() for mark in marks[1:]]
        self._numbers = [int(mark[1]) for mark in marks] or [0]
        self._length = len(text)
        if unmarked_length and not marks:
            self._starts = list(range(unmarked_length, len(text), unmarked_length))
            self._numbers = list(range(1, len(self._starts) + 2))

    def at(self, offset: int) -> int:
        return self._numbers[bisect_right(self._starts, offset)]

    def start(self, page: int) -> int:
        """Return where this page begins, or the next that has text, or else the text's end."""
        return [0, *self._starts, self._length][bisect_left(self._numbers, page)]


def opening(text: str) -> int:
    """Return the page that begins where `text` does, or 0."""
    return int(mark[1]) if (mark := _MARK.match(text)) else 0


def last(text: str) -> int:
    """Return the last page that begins in `text`, or 0."""
    return int(numbers[-1]) if (numbers := _MARK.findall(text)) else 0


def add(text: str, number: int, words: str) -> str:
    """Return `text` with these words at the top of a page, which it may not have had."""
    by_number = {opening(page): page.split("\n")[1:] for page in text.split("\n\n") if page}
    # Indented, a line that looks like a mark does not begin a page.
    lines = [_MARK.sub(r" \g<0>", line.rstrip()) for line in words.splitlines() if line.strip()]
    by_number[number] = [*lines, *by_number.get(number, [])]
    return "\n\n".join("\n".join([f"{MARK}{each}]", *by_number[each]]) for each in sorted(by_number) if each)
