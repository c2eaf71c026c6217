"""The command that looks after the index behind recall and search."""

import typer

from pippa.cli.engine import prepare

commands = typer.Typer()


@commands.command()
def reindex() -> None:
    """Build the index for recall and search again from the log. Safe while the server runs."""
    prepare()
    from conversations.recall import index

    typer.echo(f"Indexed {index.rebuild():,} turns.")
