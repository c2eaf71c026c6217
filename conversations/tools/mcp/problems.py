"""Why a server cannot be used, in words for Settings and `pippa doctor`."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Problem(models.TextChoices):
    INVALID = "invalid", _("Its entry in the file is not valid.")
    EXITED = "exited", _("Its program did not start, or has stopped.")
    NO_CONNECTION = "no_connection", _("Pippa could not connect to it.")
    SLOW = "slow", _("It did not answer in time.")
    UNAUTHORISED = "unauthorised", _("It refused Pippa's credentials.")
    BAD_ANSWER = "bad_answer", _("It did not answer as an MCP server does.")


FIXES = {
    Problem.INVALID: _("Give it either a command with args and env, or a url with headers."),
    Problem.EXITED: _("Run its command by hand, as the user that Pippa runs as."),
    Problem.NO_CONNECTION: _("Check its address, and that it is running."),
    Problem.SLOW: _("Check that it is not stuck, or waiting for someone to sign in."),
    Problem.UNAUTHORISED: _("Check its headers. Pippa cannot sign in through a browser."),
    Problem.BAD_ANSWER: _("Check that it speaks MCP over stdio or streamable HTTP, and read its own log."),
}


class Unreachable(Exception):
    """The server could not list its tools, so no call was sent. `detail` holds none of its secrets."""

    def __init__(self, problem: Problem, detail: str = "") -> None:
        super().__init__(problem.value)
        self.problem = problem
        self.detail = detail
