"""Fit a person's standing instructions, and a project's, into their share of the prompt."""

from dataclasses import dataclass

from conversations.llm import tokens
from conversations.llm.budget import Budget

SHARE = 1 / 3


@dataclass(frozen=True)
class Instructions:
    sent: str
    left_out: str


def fit_both(standing: str, of_project: str, budget: Budget) -> tuple[Instructions, Instructions]:
    """Divide the share. When both are long, each has half."""
    standing_needs = min(tokens.estimate(standing.strip()), int(budget.total * SHARE) // 2)
    project = fit(of_project, budget, taken=standing_needs)
    return fit(standing, budget, taken=tokens.estimate(project.sent)), project


def fit(text: str, budget: Budget, taken: int = 0) -> Instructions:
    """Cut at the end of a line or a sentence if there is one, because half a rule can say the opposite."""
    text = text.strip()
    sent = tokens.head(text, int(budget.total * SHARE) - taken)
    if sent != text:
        ends = (sent.rfind(end) for end in ("\n", ". ", "。", " "))
        sent = sent[: next((place + 1 for place in ends if place > len(sent) // 2), None)]
    return Instructions(sent.strip(), text[len(sent) :].strip())
