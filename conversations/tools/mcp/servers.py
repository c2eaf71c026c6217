"""The configured servers: those in the operator's file, and those added in Settings."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from django.conf import settings
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    StringConstraints,
    ValidationError,
    model_validator,
)

from conversations.providers import redaction
from conversations.tools.mcp.models import AddedServer
from pippa.base.prepared import prepared
from pippa.base.text import storable

HEADER_NAME = r"^[A-Za-z0-9!#$%&'*+.^_`|~-]+$"
HEADER_VALUE = r"^[ -~]*$"


@dataclass(frozen=True)
class Server:
    """A program or an address. Any field but the name may hold a secret."""

    name: str
    in_file: bool = False
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    command: tuple[str, ...] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    folder: str = field(default="", repr=False)
    fault: str = ""
    """What is wrong with its entry in the file. Such a server is never started."""

    @cached_property
    def fingerprint(self) -> str:
        """Tell it from any other. A new key or variable may well lead to another account or machine."""
        return fingerprint(astuple(self))

    @property
    def location(self) -> str:
        """The program's name or the address's host, which are safe to show."""
        return Path(self.command[0]).name if self.command else urlsplit(self.url).netloc.rpartition("@")[2]

    @cached_property
    def keys(self) -> set[str]:
        """What is hidden in all that the server sends."""
        flags = (word if word.startswith("-") else "" for word in self.command)
        arguments = zip(flags, self.command[1:], strict=False)
        named = [*self.env.items(), *self.headers.items(), *arguments, ("", self.url)]
        return {key for name, value in named for key in redaction.keys_in(name, value)}

    def redact(self, text: str) -> str:
        """Hide the keys in an error's text, and every other value too, since an error can do without them."""
        address = urlsplit(self.url)
        values = [*self.env.values(), *self.headers.values(), address.username or ""]
        values += [address.path, address.query, *(value for _name, value in parse_qsl(address.query))]
        words = {word for value in values for word in (value, *value.split())}
        return redaction.redact(text, self.keys | words)


class BadFile(Exception):
    """The operator's file cannot be used at all. The message quotes none of it."""


def fingerprint(value: object) -> str:
    return salted_hmac("mcp", json.dumps(value, sort_keys=True), algorithm="sha256").hexdigest()


def configured() -> list[Server]:
    """Return every server. The file's wins over one of the same name in Settings."""
    found = {row.name: Server(row.name, url=row.url, headers=row.headers) for row in _added()}
    with suppress(BadFile):
        found |= {server.name: server for server in from_file()}
    return sorted(found.values(), key=lambda server: server.name)


@prepared
def _added() -> QuerySet[AddedServer]:
    return AddedServer.objects.all()


def from_file() -> list[Server]:
    """Read the operator's file afresh, so that a change needs no restart."""
    if not settings.PIPPA_MCP_CONFIG:
        return []
    path = Path(settings.PIPPA_MCP_CONFIG).expanduser().absolute()
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise BadFile(
            _("%(path)s cannot be read: %(reason)s.") % {"path": path, "reason": error.strerror}
        ) from None
    except json.JSONDecodeError as error:
        place = {"path": path, "line": error.lineno, "column": error.colno}
        raise BadFile(_("%(path)s is not valid JSON, at line %(line)d, column %(column)d.") % place) from None
    except (UnicodeDecodeError, RecursionError):
        document = None
    match document:
        case {"mcpServers": dict(entries)}:
            servers = (_server(storable(name), entry, path.parent) for name, entry in entries.items())
            return [server for server in servers if server]
    raise BadFile(_('%(path)s must hold a JSON object named "mcpServers".') % {"path": path})


def web_address(url: str) -> str:
    """Return an http or https address, or raise a `ValueError` that does not quote it."""
    with suppress(ValueError):
        address = urlsplit(url)
        if (
            address.scheme in ("http", "https")
            and address.hostname
            and address.port != 0
            and url.isprintable()
        ):
            return url
    raise ValueError("it must be an http:// or https:// address")


class _Entry(BaseModel):
    """An entry in the file. Keys that other programs put there are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: Literal["stdio", "http", "streamable-http", "streamableHttp"] | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: Annotated[str, AfterValidator(web_address)] = ""
    headers: dict[
        Annotated[str, StringConstraints(pattern=HEADER_NAME)],
        Annotated[str, StringConstraints(pattern=HEADER_VALUE, strip_whitespace=True)],
    ] = {}

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('it needs either "command" or "url"')
        return self


def _server(name: str, written: Any, folder: Path) -> Server | None:
    if not isinstance(written, dict):
        return Server(name, in_file=True, fault="it must be a JSON object")
    if written.get("disabled") is True:
        return None
    try:
        entry = _Entry.model_validate(written)
    except ValidationError as error:
        first = error.errors()[0]
        # Only the outermost key: a header's line may have been written, secret and all, as a name.
        fault = ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")])
        return Server(name, in_file=True, fault=fault)
    if entry.url:
        return Server(name, in_file=True, url=entry.url, headers=entry.headers)
    command = (entry.command, *entry.args)
    return Server(name, in_file=True, command=command, env=entry.env, folder=str(folder / entry.cwd))
