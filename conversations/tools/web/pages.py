"""Fetch a page through the guard, and have the reader process turn it into text."""

import json
import re
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import cast
from urllib.parse import urljoin

from conversations.attachments import notices, readers
from conversations.attachments.readers import Found, PageNotes, Problem
from conversations.tools.base import Source, ToolError
from conversations.tools.web import addresses
from pippa.base.http import guard
from pippa.base.text import storable

MOST_BYTES = 10 * 1024 * 1024
SECONDS = 20.0
ACCEPT = "text/html,application/xhtml+xml,text/plain;q=0.9,application/pdf;q=0.9,*/*;q=0.5"
SHORT_PAGE = 200
"""A page with scripts and fewer characters than this may be a shell that they would fill."""

_PLACEHOLDER = re.compile(r"\bloading\b|javascript|\benable js\b|로딩|불러오는|자바스크립트", re.IGNORECASE)
_CUT_OFF = {
    guard.CutOff.SIZE: "it was cut off at the limit of size",
    guard.CutOff.TIME: "it was cut off at the limit of time",
    guard.CutOff.CONNECTION: "the connection broke off",
}
_PROBLEMS = {
    Problem.DAMAGED: "it is damaged",
    Problem.EMPTY: "it has no text",
    Problem.LOCKED: "it needs a password",
    Problem.NO_TEXT: "it has pictures but no text, like a scan",
    Problem.PROTECTED: "it is encrypted",
    Problem.TOO_HEAVY: "it took too much time or memory",
    Problem.UNKNOWN_ENCODING: "its encoding is unknown",
}


class NotRead(ToolError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The page was not read: {cause}. Say that you could not read it.")


@dataclass(frozen=True)
class Page:
    url: str
    """Where it was found, after any redirects."""
    title: str
    text: str
    links: list[Source]
    note: str
    """What was left out of `text`, as sentences for the model."""
    is_whole: bool


def fetch(url: str, stopped: threading.Event) -> Page:
    try:
        response = guard.get(url, headers={"Accept": ACCEPT}, max_bytes=MOST_BYTES, seconds=SECONDS)
    except guard.GuardError as error:
        raise NotRead(str(error)) from None
    if not 200 <= response.status < 300:
        raise NotRead(f"its server answered with the status {response.status}")
    found = _extract(response.body, response.headers.get("Content-Type", ""), stopped)
    text, notes = storable(found.get("text", "")), cast(PageNotes, found.get("notes", {}))
    problem = found.get("problem", "")
    if not text and response.cut_off:
        raise NotRead(_CUT_OFF[response.cut_off])
    may_be_shell = notes.get("has_scripts", False) and len(text) < SHORT_PAGE
    if may_be_shell and (not text or _PLACEHOLDER.search(text)):
        raise NotRead("it needs JavaScript, which you cannot run")
    if not text:
        raise NotRead(_PROBLEMS.get(Problem(problem), "it is not HTML, text or PDF"))
    # The advice on a guessed encoding is for a file that the person can save again.
    notes.pop("encoding", None)
    sentences = [
        f"You have only its beginning: {_CUT_OFF[response.cut_off]}. Say so." if response.cut_off else "",
        notices.for_model(problem, notes),
        "The rest may need JavaScript. If so, say that you could not read it." if may_be_shell else "",
    ]
    is_whole = not (response.cut_off or problem or notes.get("unread_pages"))
    final = addresses.normalised(response.url) or url
    title = storable(notes.get("title", "")) or final
    return Page(final, title, text, _links(notes, final), " ".join(filter(None, sentences)), is_whole)


def _extract(content: bytes, content_type: str, stopped: threading.Event) -> Found:
    """Run the process that reads attachments, with its limits of time and memory. No file is written."""
    command = [sys.executable, "-P", "-m", readers.__name__, "--page"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        finished = threading.Event()
        threading.Thread(target=_kill_when_stopped, args=[process, stopped, finished], daemon=True).start()
        try:
            printed, _ = process.communicate(f"{content_type}\n".encode() + content)
        finally:
            finished.set()
    if process.returncode:
        raise NotRead(_PROBLEMS[Problem.TOO_HEAVY] if process.returncode < 0 else "the reader failed")
    found: Found = json.loads(printed)
    return found


def _kill_when_stopped(
    process: "subprocess.Popen[bytes]", stopped: threading.Event, finished: threading.Event
) -> None:
    while not finished.wait(0.1):
        if stopped.is_set():
            process.kill()


def _links(notes: PageNotes, url: str) -> list[Source]:
    """Return each link to another page once, with its whole address."""
    base, links = _joined(url, notes.get("base", "")) or url, dict[str, Source]()
    for label, target in notes.get("links", []):
        if target and (address := _joined(base, target)) and address != url:
            links.setdefault(address, Source(storable(label), address))
    return list(links.values())


def _joined(base: str, target: str) -> str:
    with suppress(ValueError):
        return addresses.normalised(urljoin(base, target.strip()))
    return ""
