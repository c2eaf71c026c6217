"""List a project's files, and decide which of them a prompt holds whole."""

from collections.abc import Sequence
from dataclasses import dataclass

from conversations.llm import tokens
from conversations.llm.budget import Budget
from conversations.memory.documents import SHORT_FILE
from conversations.models import Attachment, Project
from pippa.base.json_rows import in_one_row

SHARE = 0.3
MOST_TOKENS = 24_000
"""Every turn pays for the files, so a large window does not take its whole share."""
SHARE_WHEN_CROWDED = 0.6
"""Of the files' room, what whole ones may take when the others need the rest."""
LABEL_TOKENS = 12


@dataclass(frozen=True, slots=True)
class Listed:
    tokens: int
    attachment_id: int
    seq: int
    """Its turn in the project's file log."""
    name: str
    reading: str

    @property
    def cost(self) -> int:
        """What it takes whole, between its two labels."""
        return self.tokens + 2 * tokens.estimate(self.name) + LABEL_TOKENS


def listed(project: Project) -> list[Listed]:
    """Return its files, smallest first."""
    columns = ("tokens", "attachment_id", "turn__seq", "attachment__name", "attachment__reading")
    return [Listed(*row) for row in sorted(in_one_row(project.files.all(), *columns))]


def room(budget: Budget) -> int:
    return min(int(budget.total * SHARE), MOST_TOKENS)


def divide(files: Sequence[Listed], room: int) -> tuple[list[Listed], list[Listed]]:
    """Return the files that go in whole, and those of the rest that are worth summarising."""
    texts = [file for file in files if file.reading == Attachment.Reading.DOCUMENT]
    if sum(file.cost for file in files) <= room:
        return texts, []
    left, whole = int(room * SHARE_WHEN_CROWDED), []
    for file in texts:
        if (left := left - file.cost) < 0:
            break
        whole.append(file)
    return whole, [file for file in texts[len(whole) :] if file.tokens > SHORT_FILE]
