"""The `import` and `export` commands."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from pippa.base import durable
from pippa.cli.engine import account_named, fail

if TYPE_CHECKING:
    from conversations.archive.report import Report
    from pippa.accounts.models import Account

commands = typer.Typer()


@commands.command("import")
def import_(
    user: str,
    files: Annotated[
        list[Path], typer.Argument(exists=True, metavar="FILE...", help="A zip, a JSON file or a folder.")
    ],
) -> None:
    """Bring in an export from Pippa, ChatGPT, Claude, Open WebUI, LibreChat or SillyTavern.

    Repeating it adds only what is new.
    """
    account = account_named(user)
    succeeded = [_import(account, path) for path in files]
    if not all(succeeded):
        raise typer.Exit(1)


@commands.command()
def export(user: str, file: Annotated[Path, typer.Argument(dir_okay=False, metavar="FILE.zip")]) -> None:
    """Write all of an account's conversations and files to a zip that `pippa import` reads."""
    account = account_named(user)
    from django.db import DatabaseError

    from conversations.archive.export import contents, zipped

    try:
        with _progress_bar("Exporting") as progress, _replacing(file) as write:
            for chunk in zipped(account, progress):
                write(chunk)
    except (OSError, DatabaseError) as error:
        fail(f"Cannot write {file}: {getattr(error, 'strerror', error)}.")
    counts = ", ".join(f"{name}: {count:,}" for name, count in contents(account).items())
    typer.echo(f"Wrote {file} ({counts}).")


def _import(account: "Account", path: Path) -> bool:
    from django.db import OperationalError

    from conversations.archive.importer import import_archive
    from conversations.archive.report import Report
    from pippa.errors import Refusal

    # Otherwise a sixth of the time goes on the collector looking through Django's own objects.
    gc.freeze()
    report, problem = Report(), ""
    try:
        with _progress_bar("Importing") as progress:
            import_archive(account, path, report, progress)
    except Refusal as refusal:
        problem = refusal.message
    except (OSError, OperationalError) as error:
        problem = f"The import of {path.name} stopped: {error}. Run it again to carry on."
    if report.seen or report.projects or not problem:
        typer.echo("\n".join(map(_printable, _report_lines(path, report))))
    if problem:
        typer.echo(_printable(problem), err=True)
    return not problem and not report.nothing_readable


def _report_lines(path: Path, report: "Report") -> Iterator[str]:
    origin = f", from {' and '.join(report.sources)}" if report.sources else ""
    yield f"{path.name}{origin}: {', '.join(report.summary)}."
    if report.suggestions:
        yield "Pippa uses imported memories and instructions once you accept them, under Settings > Import."
    for note in report.notes:
        yield f"{note.heading}: {note.count:,}"
        yield from (f"  {name}" for name in note.names)
        if note.unnamed:
            yield f"  and {note.unnamed:,} more"


def _printable(line: str) -> str:
    """Replace control characters, so that a title cannot send escape sequences to the terminal."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", line)


@contextmanager
def _progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


@contextmanager
def _replacing(path: Path) -> Iterator[Callable[[bytes], object]]:
    """Write a file that only its owner can read, replacing `path` only once it is complete."""
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as partial:
        try:
            yield partial.write
            partial.flush()
            durable.replace(Path(partial.name), path)
        finally:
            Path(partial.name).unlink(missing_ok=True)
