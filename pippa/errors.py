"""The errors that refuse a request. The API, the pages and the commands each display them."""

import errno

from django.db import InterfaceError, InternalError, OperationalError
from django.utils.translation import gettext as _

DATABASE_TROUBLE = (OperationalError, InterfaceError, InternalError)
"""Busy, full or unreachable. `InternalError` is a transaction that PostgreSQL ended as its process froze."""


class Refusal(Exception):
    """A refused request. `code` is for programs and never changes; `message` is for people."""

    status = 400

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class Gone(Refusal):
    status = 410


class TooLarge(Refusal):
    status = 413

    def __init__(self, message: str) -> None:
        super().__init__("too_large", message)


class TooMany(Refusal):
    """Too much is under way or waiting. The request may be sent again once some of that has ended."""

    status = 429


class Unavailable(Refusal):
    """A temporary failure. Nothing is wrong with the request, and it may be sent again."""

    status = 503


def storage_trouble(error: Exception) -> Unavailable | None:
    """Return the refusal for a busy database or a full disk, or None for any other error."""
    no_space = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    if not no_space and not isinstance(error, DATABASE_TROUBLE):
        return None
    if no_space or "disk is full" in str(error) or "No space left" in str(error):
        return Unavailable("disk_full", _("Pippa's disk is full, so nothing was stored. Free some space."))
    return Unavailable("busy", _("Pippa's database is busy or out of reach. Try again in a moment."))
