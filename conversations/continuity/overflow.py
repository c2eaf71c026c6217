"""Noticing that a provider cut a prompt short without saying so."""

from collections.abc import Sequence

from conversations.continuity import tokens
from conversations.providers import End, Message, Problem, ProviderError

LEAST_CREDIBLE_COUNT = 128
"""No server cuts a prompt to less. A smaller count is a placeholder, not a measurement."""


def silent_cut(messages: Sequence[Message], end: End) -> ProviderError | None:
    counted = end.prompt_tokens or 0
    if LEAST_CREDIBLE_COUNT <= counted < tokens.fewest("".join(message.text for message in messages)):
        return ProviderError(Problem.TOO_LONG, f"Only {counted} tokens were read.", window=counted)
    return None
