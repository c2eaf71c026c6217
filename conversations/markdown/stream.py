"""Render an answer as HTML while it streams, at a cost proportional to its length.

A block is closed once another has begun after it, and is sent for the last time. The open block is rendered
again as it grows, within a budget that each new character adds to. In between, new text is sent plain.
"""

import re
from collections.abc import Callable

from conversations.markdown.document import Block, render_blocks, render_plain
from conversations.markdown.limits import TooCostly

# How many characters of HTML each character of text adds to the budget.
RATE = 24

# A last line that could still become a list, rule, fence or table is held back, or it would flicker.
_UNDECIDED_LINE = re.compile(r"[-+*_=#>`~|:.)$\\\[\]^\d \t]{0,200}")
_LINE_END = re.compile(r"\r\n?|\n")

Renderer = Callable[[str], list[Block]]


class MarkdownStream:
    """An incremental renderer for one answer. `feed` returns one of:

    - `closed_html` and `open_html`: blocks to add for good, and what replaces the open block. With
      `"html_replaces": "all"` they replace everything, as in the first result of every stream, so that
      a reader who resumes needs nothing from before.
    - `tail`: plain text, never HTML, to show at the end of the open block until that is next replaced.
    """

    def __init__(self, text_so_far: str = "") -> None:
        self._held = text_so_far
        self._open: list[str] = []
        self._open_cost = 0
        self._budget = 0
        self._started = False
        self._plain = False

    def feed(self, delta: str, render: Renderer = render_blocks) -> dict[str, str]:
        """Add text. Readers of one answer can share the work through `render`."""
        text = self._release(delta)
        if self._plain:
            return {"tail": text}
        self._open.append(text)
        self._budget += RATE * len(text)
        if not self._started:
            self._started = True
            return {**self._render(render), "html_replaces": "all"}
        # A new line may overrun the budget, since it is where plain text looks least like the result.
        cost = 0 if "\n" in text else self._open_cost
        return self._render(render) if text and self._budget >= cost else {"tail": text}

    def _release(self, delta: str) -> str:
        text = self._held + delta
        before, line_end, last_line = text.rpartition("\n")
        decided = before if line_end and _UNDECIDED_LINE.fullmatch(last_line) else text
        # Markdown drops a space at the end, and a tail would then run into the word before it.
        released = decided.rstrip() or decided
        self._held = text[len(released) :]
        return released

    def _render(self, render: Renderer) -> dict[str, str]:
        text = "".join(self._open)
        try:
            blocks = render(text)
        except TooCostly:
            self._plain = True
            return {"closed_html": "", "open_html": render_plain(text)}
        line_starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
        # What a line begins is only sure once the line is whole.
        sure = [index for index, block in enumerate(blocks) if block.first_line < len(line_starts) - 1]
        first_open = max(sure, default=0)
        if first_open:
            text = text[line_starts[blocks[first_open].first_line] :]
        open_html = "".join(block.html for block in blocks[first_open:])
        self._open = [text]
        self._open_cost = max(len(open_html), len(text))
        self._budget -= self._open_cost
        return {"closed_html": "".join(block.html for block in blocks[:first_open]), "open_html": open_html}
