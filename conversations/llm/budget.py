"""Work out a model's token budget, and store learned limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from math import ceil
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from conversations import providers
from conversations.llm import selection
from conversations.llm.config import Role, effective_config
from conversations.llm.privacy import Origin
from conversations.models import Conversation, ModelProfile
from conversations.providers import Address, Message, Request
from pippa.base.prepared import first, prepared

DEFAULT_WINDOW = 32_768
LARGEST_DEFAULT_WINDOW = 131_072
"""A million-token window is paid for on every turn, so it takes PIPPA_CONTEXT_TOKENS to use one."""
SMALLEST_WINDOW = 512
LONGEST_DEFAULT_REPLY = 8192
SMALLEST_BACKGROUND_PROMPT = 384
"""What is left for a summary's instructions and text, however much room the model needs to think."""
LEARNED_LIMIT_LIFETIME = timedelta(days=1)
"""Servers are upgraded and restarted with other settings, so what one refused is tried again after this."""

SPARE_SHARE = 0.05


@dataclass(frozen=True)
class Budget:
    """A model's limits. `window` and `reply` are in its own tokens, and `total` in estimated ones."""

    address: Address
    window: int
    reply: int
    ratio: float = 1
    most_pictures: int | None = 0
    """How many one request may hold. None when no limit is known."""
    takes_options: bool = True
    takes_system_role: bool = True
    takes_tools: bool = True
    reply_limit: int | None = None
    """The longest reply that the server lets one ask for."""
    thinking_reply: int = 0
    """The reply that a background request needs, because the model reasons first."""
    background: bool = False
    origin: Origin | None = None
    """Whose words it is for. Without it, no words of the log may be sent."""

    @property
    def sees_images(self) -> bool:
        return self.most_pictures != 0

    @property
    def total(self) -> int:
        return int((self.window - self.reply) * (1 - SPARE_SHARE) / self.ratio)

    def in_model_tokens(self, estimated: int) -> int:
        return int(estimated * self.ratio)

    def limited(self, **limits: Any) -> "Budget":
        """Return this budget with other values in some fields, and a reply that suits them."""
        new = replace(self, **limits)
        reply = min(new.reply, new.window // 4) if new.window < self.window else new.reply
        if new.background:
            spare = new.window - new.in_model_tokens(SMALLEST_BACKGROUND_PROMPT)
            reply = max(reply, min(new.thinking_reply, spare))
        return replace(new, reply=min(reply, new.reply_limit or reply))

    def for_background(self) -> "Budget":
        return self.limited(background=True)

    def request(self, messages: Sequence[Message], most_tokens: int | None = None) -> Request:
        """Put `messages` in the form that the model takes."""
        max_tokens = min(most_tokens or self.reply, self.reply)
        request = Request(messages, max_tokens, self.window, self.background, self.takes_options)
        return request if self.takes_system_role else request.without_system_role()


def for_conversation(conversation: Conversation) -> Budget:
    """Return the budget for an answer. Like `for_summaries`, it may raise `NoPrivateModel`."""
    model = selection.model_for(Role.ANSWERS, conversation)
    return replace(for_model(model), origin=Origin.of(conversation))


def for_summaries(conversation: Conversation) -> Budget:
    """Return the budget for this conversation's summaries, title and facts."""
    model = selection.model_for(Role.SUMMARIES, conversation)
    return replace(for_model(model), origin=Origin.of(conversation)).for_background()


def for_model(address: Address) -> Budget:
    config, abilities = effective_config(), providers.abilities(address)
    window = config.window.value or min(abilities.window or DEFAULT_WINDOW, LARGEST_DEFAULT_WINDOW)
    if address.connection:
        # PIPPA_CONTEXT_TOKENS may be meant for a far larger model on the default connection.
        window = min(window, abilities.window or window)
    usual_reply = min(window // 4, LONGEST_DEFAULT_REPLY, abilities.max_reply_tokens or window)
    reply = min(config.reply_tokens.value or usual_reply, window // 2)
    most_pictures = 0 if abilities.sees_images is False else None
    profile = _profile(address)
    declared = Budget(address, window, reply, profile.token_ratio, most_pictures)
    declared = replace(declared, takes_tools=abilities.takes_tools is not False)
    if profile.window and profile.window < window and _is_fresh(profile.window_learned_at):
        declared = declared.limited(window=profile.window)
    return declared.limited(**_fresh_limits(profile))


def ratio_from(budget: Budget, estimated: int, counted: int | None) -> float | None:
    """Return the corrected ratio of real to estimated tokens, or None if it is unchanged.

    It rises at once, and falls by half the difference.
    """
    # In a short prompt, the chat template outweighs the text.
    if not counted or estimated < 200:
        return None
    seen = min(max(counted / estimated, 0.85), 6)
    # Rounded to a step, so that the tail's start does not move with every turn.
    ratio = ceil(round(max(seen, (seen + budget.ratio) / 2) * 20, 6)) / 20
    return None if ratio == budget.ratio else ratio


def learn_ratio(budget: Budget, estimated: int, counted: int | None) -> None:
    if ratio := ratio_from(budget, estimated, counted):
        remember(budget.address, {"ratio": ratio})


def remember(address: Address, limits: dict[str, Any]) -> None:
    """Store fields of a budget that worked, for every later budget of that model at that address."""
    others, now = dict(limits), timezone.now()
    values: dict[str, Any] = {}
    if ratio := others.pop("ratio", None):
        values["token_ratio"] = ratio
    if window := others.pop("window", None):
        values |= {"window": window, "window_learned_at": now}
    if others:
        values |= {"limits": _fresh_limits(_profile(address)) | others, "limits_learned_at": now}
    ModelProfile.objects.update_or_create(model=str(address), url=address.url, defaults=values)


def _profile(address: Address) -> ModelProfile:
    return first(_profiles(str(address), address.url)) or ModelProfile()


@prepared
def _profiles(model: str, url: str) -> QuerySet[ModelProfile]:
    return ModelProfile.objects.filter(model=model, url=url)


def _fresh_limits(profile: ModelProfile) -> dict[str, Any]:
    return profile.limits if _is_fresh(profile.limits_learned_at) else {}


def _is_fresh(learned_at: datetime | None) -> bool:
    return learned_at is not None and timezone.now() - learned_at < LEARNED_LIMIT_LIFETIME
