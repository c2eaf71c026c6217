"""Show the answer as it streams, above animated dots, a status sentence, and the seconds once it is slow."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from outbox.kit.answers import Event
from outbox.terminal.output import printable, say

SLOW_SECONDS = 3
FRAME_SECONDS = 0.35


class WaitingLine:
    """The live display. It draws nothing unless standard output is a terminal."""

    def __init__(self) -> None:
        self.drawn = sys.stdout.isatty()
        self._since = time.monotonic()
        self._sentence = "I'm listening."
        self._open_line = ""
        self._console = Console(force_terminal=self.drawn, highlight=False)
        self._live = Live(self, console=self._console, transient=True, refresh_per_second=12)

    def __enter__(self) -> Self:
        if self.drawn:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *error: object) -> None:
        if self.drawn:
            rest, self._open_line = self._open_line, ""
            self._live.stop()
            if rest:
                self._print(rest)

    def __rich__(self) -> Group:
        elapsed = time.monotonic() - self._since
        active = int(elapsed / FRAME_SECONDS) % 4
        dots = "".join("•" if place == active else "·" for place in range(3))
        seconds = f" {int(elapsed)}s" if elapsed >= SLOW_SECONDS else ""
        line = Text.assemble((dots, "green"), (f" {self._sentence}{seconds}", "dim"))
        written = [*Text(self._open_line).wrap(self._console, self._console.width)] if self._open_line else []
        # What scrolls off the top could not be drawn again.
        return Group(*written[-max(self._console.height - 3, 1) :], line)

    def show(self, event: Event) -> None:
        if not self.drawn:
            return
        match event.name:
            case "activity":
                self._sentence = printable(event.data["sentence"])
            case "delta":
                *closed, self._open_line = (self._open_line + printable(event.data["text"])).split("\n")
                if closed:
                    self._print("\n".join(closed))
            case "restart":
                self._open_line = ""
                self._console.print("Let me start that again.", style="dim")

    def note(self, sentence: str) -> None:
        """Put a quiet line after the text so far, or on standard error if the answer goes to a pipe."""
        if not self.drawn:
            say(sentence)
            return
        if written := self._open_line:
            self._open_line = ""
            self._print(written)
        self._console.print(Text(printable(sentence), "dim"), soft_wrap=True)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the terminal to a prompt."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def _print(self, text: str) -> None:
        self._console.print(Text(text), soft_wrap=True)
