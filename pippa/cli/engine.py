"""The `serve`, `worker`, `token` and `password` commands, and the start-up that commands share."""

import os
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from pippa.base.imports import import_without, loading_for_good

if TYPE_CHECKING:
    from pippa.accounts.models import Account

commands = typer.Typer()


class DeviceSurface(StrEnum):
    API = "api"
    CLI = "cli"
    DESKTOP = "desktop"
    PHONE = "phone"


def fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)


def load_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ["DJANGO_SETTINGS_MODULE"] = "pippa.settings"
    try:
        with loading_for_good():
            # Its test client and PostgreSQL's own fields would cost 20 MB.
            import_without("rest_framework.compat", "requests", "django.contrib.postgres")
            django.setup()
    except ImproperlyConfigured as error:
        fail(str(error))
    except PermissionError as error:
        fail(f"This user cannot open {error.filename}. Run Pippa as its owner, or set PIPPA_DATA_DIR.")


def prepare() -> None:
    """Load Django, check the settings and bring the database up to date."""
    load_django()
    from django.db import DatabaseError

    from conversations.llm.checks import model_settings
    from pippa.errors import Refusal
    from pippa.operations import folder_lock, upgrading

    if problems := model_settings():
        fail("\n".join(f"{problem.msg} {problem.hint}" for problem in problems))
    try:
        folder_lock.share()
        upgrading.migrate()
    except Refusal as refusal:
        fail(refusal.message)
    except OSError as error:
        fail(f"The data folder cannot be used: {error}\nCheck PIPPA_DATA_DIR, or run `pippa doctor`.")
    except DatabaseError as error:
        fail(f"The database cannot be opened: {error}\nCheck DATABASE_URL, or run `pippa doctor`.")


def account_named(username: str) -> "Account":
    prepare()
    from pippa.accounts.models import Account

    account = Account.objects.filter(username=Account.normalize_username(username)).first()
    if account is None:
        fail(f"There is no account named {username!r}. `pippa serve` prints a link to make the first.")
    return account


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    no_worker: Annotated[
        bool, typer.Option("--no-worker", help="Leave answering to `pippa worker`.")
    ] = False,
) -> None:
    """Migrate, then serve the pages and the API, and answer."""
    prepare()
    with loading_for_good():
        from pippa.server import processes

    try:
        listener = processes.listen(host, port)
    except OSError as error:
        fail(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --host or --port.")
    processes.serve(listener, with_worker=not no_worker)


@commands.command()
def worker() -> None:
    """Run one more worker, with its sweeper. Needs REDIS_URL."""
    load_django()
    from django.conf import settings

    if not settings.REDIS_URL:
        fail("A separate worker needs REDIS_URL. Without it, `pippa serve` answers by itself.")
    prepare()
    with loading_for_good():
        from pippa.server import processes

    processes.work()


@commands.command()
def token(
    user: str,
    device: Annotated[str, typer.Option(help="A name for the device.")],
    surface: DeviceSurface = DeviceSurface.API,
) -> None:
    """Register a device and print its token."""
    account = account_named(user)
    from pippa.accounts import devices

    typer.echo(devices.register(account, device, surface.value)[1])


@commands.command()
def password(user: str) -> None:
    """Set a new password, typed or piped in. It also lifts a lockout and makes the account active."""
    account = account_named(user)
    from axes.utils import reset
    from django.contrib.auth.forms import SetPasswordForm

    typed = _new_password()
    form = SetPasswordForm(account, {"new_password1": typed, "new_password2": typed})
    if not form.is_valid():
        fail("\n".join(["The password is unchanged.", *map(str, form.errors["new_password2"])]))
    account.is_active = True
    form.save()
    reset(username=account.username)
    typer.echo(f"The password is changed. {account.username} can sign in with it.")


def _new_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("New password", hide_input=True, confirmation_prompt=True))
    try:
        return sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        fail("The password is unchanged. Pipe it in as UTF-8.")
