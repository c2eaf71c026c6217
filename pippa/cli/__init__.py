"""The `pippa` command. Django is loaded only inside the commands that run on the engine's machine."""

import io
import sys
from importlib import metadata
from typing import Annotated

import typer

from outbox import terminal
from pippa.base.imports import skip_httpx_command
from pippa.cli import archive, engine, operations

app = typer.Typer(
    help="Pippa never loses a message and never forgets a conversation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(engine.commands)
app.add_typer(archive.commands)
app.add_typer(operations.commands)
app.add_typer(terminal.commands)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"pippa {metadata.version('pippa')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Take the options that come before a command."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Whatever the locale, a pipe gets every character, and a terminal those that it can draw.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    skip_httpx_command()
    app(prog_name="pippa")
