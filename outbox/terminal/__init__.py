"""The terminal client's commands. Each imports its code when it runs, so that the others start quickly."""

from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from outbox.terminal import project_commands

commands = typer.Typer()
outbox = typer.Typer(help="The messages that this terminal has not yet delivered.", no_args_is_help=True)
commands.add_typer(outbox, name="outbox")
facts = typer.Typer(help="What Pippa knows about you. Needs the engine.", no_args_is_help=True)
commands.add_typer(facts, name="facts")
consent = typer.Typer(help="What Pippa is asking to do. Needs the engine.", no_args_is_help=True)
commands.add_typer(consent, name="consent")
commands.add_typer(project_commands.commands, name="projects")

Text = Annotated[str | None, typer.Argument(help="The message. Without it, standard input is read.")]
ConversationId = Annotated[UUID, typer.Argument(help="The conversation's id.")]
MessageId = Annotated[str, typer.Argument(metavar="ID", help="Its request id, or the beginning of it.")]
StepId = Annotated[str, typer.Argument(metavar="ID", help="The request's id, or the beginning of it.")]
NoWait = Annotated[bool, typer.Option("--no-wait", help="Do not wait for the rest of her answer.")]


@commands.command()
def pair(
    url: Annotated[str, typer.Argument(help="The engine's address, such as https://pippa.example.net.")],
    code: Annotated[str, typer.Argument(help="A pairing code from Pippa's settings.")],
    name: Annotated[str, typer.Option(help="A name for this device. Default: the machine's.")] = "",
) -> None:
    """Pair this terminal with an engine."""
    from outbox.terminal import device

    device.pair(url, code, name)


@commands.command()
def ask(
    text: Text = None,
    conversation: Annotated[
        UUID | None, typer.Option(metavar="ID", help="Go on with this conversation, or start it.")
    ] = None,
    attach: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A file to send with it, up to ten times.")
    ] = None,
    request_id: Annotated[
        UUID | None, typer.Option(metavar="ID", help="The same id again is the same message.")
    ] = None,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Stop once the engine has it.")] = False,
    search_web: Annotated[bool, typer.Option("--search-web", help="Search the web for it first.")] = False,
    model: Annotated[
        str, typer.Option(metavar="ID", help="Start the conversation with one of `pippa models`.")
    ] = "",
    temporary: Annotated[
        bool, typer.Option("--temporary", help="Start one that is erased a day after its last turn.")
    ] = False,
    project: Annotated[str, typer.Option(metavar="NAME", help="Start it in this project.")] = "",
    voice_note: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A recording of you, as the message or beside it.")
    ] = None,
) -> None:
    """Ask Pippa. The message is kept on this machine until she has it."""
    from outbox.terminal import asking, projects

    if conversation and (model or temporary):
        raise typer.BadParameter("--model and --temporary start a new conversation. See `pippa model`.")
    if project and (conversation or temporary):
        raise typer.BadParameter("--project starts a new, lasting conversation. See `pippa projects move`.")
    starts = {"model": model, "temporary": temporary, "project_id": project and projects.id_of(project)}
    asking.ask(
        text,
        conversation,
        attach or [],
        request_id,
        wait=not no_wait,
        search_web=search_web,
        starts=starts,
        voice_note=voice_note,
    )


@commands.command("models")
def list_models(
    words: Annotated[list[str] | None, typer.Argument(help="Only the models that hold these words.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False,
) -> None:
    """List or search every connection's models. Needs the engine."""
    from outbox.terminal import conversations

    conversations.show_models(words or [], as_json=as_json)


@commands.command("model")
def change_model(
    conversation: ConversationId,
    model: Annotated[str, typer.Argument(help="One of `pippa models`, or `default`.")],
    yes: Annotated[bool, typer.Option("--yes", help="Move a private one without asking.")] = False,
) -> None:
    """Give a conversation another model. Needs the engine."""
    from outbox.terminal import conversations

    conversations.change_model(conversation, model, confirmed=yes)


@commands.command()
def keep(conversation: ConversationId) -> None:
    """Keep a temporary conversation. Needs the engine."""
    from outbox.terminal import conversations

    conversations.keep(conversation)


@commands.command("reminders")
def list_reminders(
    as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False,
    end: Annotated[UUID | None, typer.Option(metavar="ID", help="End this one instead.")] = None,
) -> None:
    """List your reminders, soonest first. Needs the engine."""
    from outbox.terminal import reminders

    if end:
        reminders.end(end)
    else:
        reminders.show(as_json=as_json)


@outbox.command()
def status(as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False) -> None:
    """List what is kept, and check it for damage. Needs no network."""
    from outbox.terminal import listing

    listing.show(as_json=as_json)


@outbox.command()
def drain(watch: Annotated[bool, typer.Option("--watch", help="Go on until interrupted.")] = False) -> None:
    """Send what is kept, and report this outbox's health."""
    from outbox.terminal import sending

    if watch:
        sending.for_ever()
    else:
        sending.once()


@outbox.command()
def retry(message: MessageId) -> None:
    """Let the next drain try a refused message again."""
    from outbox.terminal import remedies

    remedies.retry(message)


@outbox.command()
def edit(message: MessageId, text: Text = None) -> None:
    """Reword a refused message. It keeps its place and its files."""
    from outbox.terminal import remedies

    remedies.edit(message, text)


@outbox.command()
def send_as_new(message: MessageId) -> None:
    """Move a refused message to a new conversation. From a deleted one, those behind it move too."""
    from outbox.terminal import remedies

    remedies.send_as_new(message)


@outbox.command()
def discard(message: MessageId) -> None:
    """Delete a message and its files without sending it."""
    from outbox.terminal import remedies

    remedies.discard(message)


@outbox.command()
def reset(yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Start a new outbox in place of a sealed one, which is kept beside it."""
    from outbox.terminal import remedies

    remedies.reset(confirmed=yes)


@outbox.command()
def dismiss() -> None:
    """End the notice about the last reset. The damaged copy stays."""
    from outbox.terminal import remedies

    remedies.dismiss()


@facts.command("list")
def list_facts(
    words: Annotated[list[str] | None, typer.Argument(help="Only the facts that hold these words.")] = None,
    outdated: Annotated[bool, typer.Option("--outdated", help="Those that were replaced instead.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="For programs, with the sources.")] = False,
) -> None:
    """List or search the facts, newest first."""
    from outbox.terminal import memory

    memory.show(" ".join(words or []), outdated=outdated, as_json=as_json)


@facts.command()
def add(text: Annotated[str, typer.Argument(help="One short sentence about you.")]) -> None:
    """Add a fact."""
    from outbox.terminal import memory

    memory.add(text)


@facts.command()
def forget(
    fact: Annotated[str, typer.Argument(metavar="ID", help="Its id, or the beginning of it.")],
) -> None:
    """Forget a fact for good."""
    from outbox.terminal import memory

    memory.forget(fact)


@consent.command("list")
def list_requests(as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False) -> None:
    """List the requests that wait, from every surface."""
    from outbox.terminal import consent_requests

    consent_requests.show(as_json=as_json)


@consent.command()
def allow(request: StepId, no_wait: NoWait = False) -> None:
    """Allow a request, and print her answer."""
    from outbox.terminal import consent_requests

    consent_requests.answer(request, approved=True, wait=not no_wait)


@consent.command()
def decline(request: StepId, no_wait: NoWait = False) -> None:
    """Decline a request, and print her answer."""
    from outbox.terminal import consent_requests

    consent_requests.answer(request, approved=False, wait=not no_wait)
