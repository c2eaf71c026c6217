"""The `backup`, `restore`, `doctor` and `reindex` commands.

`backup` and `doctor` never migrate the database that they examine.
"""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pippa.cli.engine import fail, load_django, prepare

if TYPE_CHECKING:
    from pippa.operations.backup import Contents

commands = typer.Typer()


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The zip to write.", dir_okay=False)],
    to: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGE_RECIPIENT", help="Encrypt it with age for this public key. May be repeated."
        ),
    ] = None,
) -> None:
    """Copy the database, the attachments and the secret key into one file. Safe while Pippa runs."""
    if not file.parent.is_dir():
        fail(f"There is no folder {file.parent}. Make it first.")
    with _exit_on_error("No backup was made."):
        from pippa.operations import folder_lock
        from pippa.operations.backup import back_up, record_last

        folder_lock.share()
        contents = back_up(file.resolve(), to or ())
        record_last(file.resolve())
    _report(f"Backed up to {file}", contents)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(help="What `pippa backup` wrote.", exists=True, dir_okay=False)],
    identity: Annotated[
        Path | None,
        typer.Option(
            help="The file with the secret key of an encrypted backup.", exists=True, dir_okay=False
        ),
    ] = None,
) -> None:
    """Put a backup in the place of everything, in SQLite or PostgreSQL, and keep what it replaces."""
    with _exit_on_error("Nothing was restored."):
        from pippa.operations.restore import restore

        contents = restore(file, lambda kept: typer.echo(f"What was here is kept as {kept}"), identity)
    _report(f"Restored {file}", contents)


@commands.command()
def doctor() -> None:
    """Check the set-up and say how to mend what is wrong. Exits with 1 if there is a problem."""
    load_django()
    from pippa.operations.doctor import Level, examine

    colours = {Level.OK: "green", Level.ADVICE: "yellow", Level.PROBLEM: "red"}
    problems = 0
    for finding in examine():
        typer.echo(f"{typer.style(f'{finding.level:<8}', colours[finding.level])} {finding.message}")
        if finding.fix:
            typer.echo(f"{'':<8} Fix: {finding.fix}")
        problems += finding.level == Level.PROBLEM
    raise typer.Exit(1 if problems else 0)


@commands.command()
def reindex() -> None:
    """Build the index for recall and search again from the log. Safe while the server runs."""
    prepare()
    from conversations.recall.index import indexer

    typer.echo(f"Indexed {indexer.rebuild():,} turns.")


@contextmanager
def _exit_on_error(outcome: str) -> Iterator[None]:
    """Load Django, and turn an expected error into a message that includes `outcome`."""
    load_django()
    from django.db import DatabaseError

    from pippa.errors import Refusal

    # Exiting by an exception removes the temporary files, which can be large.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except Refusal as refusal:
        fail(f"{refusal.message} {outcome}")
    except DatabaseError as error:
        fail(f"The database failed: {error}\n{outcome} `pippa doctor` may say why.")
    except OSError as error:
        fail(f"{error}. {outcome}")


def _report(what: str, contents: "Contents") -> None:
    counts = {
        "account": contents.accounts,
        "conversation": contents.conversations,
        "turn": contents.turns,
        "attachment": contents.attachments,
    }
    typer.echo(f"{what}: {', '.join(f'{n:,} {noun}' + 's' * (n != 1) for noun, n in counts.items())}.")
    if contents.missing_files:
        typer.echo(f"Files that were already missing from the disk: {contents.missing_files:,}.", err=True)
