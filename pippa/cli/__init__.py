"""The `pippa` command. Django is loaded only inside the commands that run on the engine's machine."""

import io
import sys

import typer

from outbox import terminal
from pippa.cli import archive, engine, operations, recall

app = typer.Typer(
    help="Pippa never loses a message and never forgets a conversation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(engine.commands)
app.add_typer(archive.commands)
app.add_typer(operations.commands)
app.add_typer(recall.commands)
app.add_typer(terminal.commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Whatever the locale, a pipe gets every character, and a terminal those that it can draw.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    app(prog_name="pippa")
