"""The arguments of `pippa projects`. Each command imports its code when it runs."""

from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

commands = typer.Typer(help="Your projects and their files. Needs the engine.", no_args_is_help=True)

Project = Annotated[str, typer.Argument(help="Its name or its id.")]
AsJson = Annotated[bool, typer.Option("--json", help="For programs.")]
Instructions = Annotated[str | None, typer.Option(metavar="TEXT", help="What Pippa follows in it.")]
Persona = Annotated[
    bool | None,
    typer.Option("--replace-persona/--keep-persona", help="Whether the instructions say who she is."),
]
Model = Annotated[str | None, typer.Option(metavar="ID", help="One of `pippa models`, or `default`.")]
Apart = Annotated[bool | None, typer.Option("--apart/--not-apart", help="Share nothing with the rest.")]


@commands.command("list")
def list_projects(as_json: AsJson = False) -> None:
    """List the projects."""
    from outbox.terminal import projects

    projects.show_all(as_json=as_json)


@commands.command()
def show(project: Project, as_json: AsJson = False) -> None:
    """Show a project's instructions, files and latest conversations."""
    from outbox.terminal import projects

    projects.show(project, as_json=as_json)


@commands.command()
def new(
    name: str,
    instructions: Instructions = None,
    persona: Persona = None,
    model: Model = None,
    apart: Apart = None,
) -> None:
    """Create a project."""
    from outbox.terminal import projects

    projects.create(
        name=name, instructions=instructions, replaces_persona=persona, model=model, kept_apart=apart
    )


@commands.command()
def edit(
    project: Project,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    instructions: Instructions = None,
    persona: Persona = None,
    model: Model = None,
    apart: Apart = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Agree that a private one leaves its connection.")
    ] = False,
) -> None:
    """Change a project."""
    from outbox.terminal import projects

    fields = {"name": name, "instructions": instructions, "replaces_persona": persona, "model": model}
    projects.change(project, **fields, kept_apart=apart, confirm=yes)


@commands.command()
def add(project: Project, files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Add files to a project."""
    from outbox.terminal import projects

    projects.add_files(project, files)


@commands.command()
def remove(project: Project, file: Annotated[str, typer.Argument(help="The file's name.")]) -> None:
    """Erase a file from a project."""
    from outbox.terminal import projects

    projects.remove_file(project, file)


@commands.command()
def move(
    conversations: Annotated[list[UUID], typer.Argument(help="Their ids.")],
    to: Annotated[str | None, typer.Option(metavar="PROJECT", help="Its name or its id.")] = None,
    out: Annotated[bool, typer.Option("--out", help="Out of any project.")] = False,
) -> None:
    """Move conversations into a project, or out of it."""
    from outbox.terminal import projects

    if bool(to) == out:
        raise typer.BadParameter("Give either --to or --out.")
    projects.move(conversations, to or None)


@commands.command()
def delete(
    project: Project,
    conversations: Annotated[
        bool | None,
        typer.Option("--with-conversations/--keep-conversations", help="Without either, it asks."),
    ] = None,
) -> None:
    """Erase a project's instructions and files for good."""
    from outbox.terminal import projects

    projects.delete(project, conversations=conversations)
