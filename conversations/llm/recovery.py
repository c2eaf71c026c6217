"""Revise a request that a model refused until it is accepted, and store the limits that worked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings
from django.core.cache import cache

from conversations.llm import budget as budgets
from conversations.llm import tokens
from conversations.llm.budget import Budget
from conversations.llm.outgoing import Call
from conversations.providers import Busy, Message, Problem, ProviderError

Limits = dict[str, Any]
"""Fields of a `Budget`, with the values that a model is held to."""

MOST_REVISIONS = 12
MODEST_REPLY = 2048
SMALLEST_GUESSED_WINDOW = 1024
LONGEST_THINKING = 16_384

# A refusal of these kinds that its own remedy cannot fix was misread, so it counts as unexplained.
MAY_BE_MISREAD = (
    Problem.NO_IMAGES,
    Problem.TOO_MANY_IMAGES,
    Problem.IMAGE_REFUSED,
    Problem.REPLY_LIMIT_REFUSED,
    Problem.NO_SYSTEM_ROLE,
    Problem.OPTION_REFUSED,
    Problem.NO_TOOLS,
)


@dataclass(frozen=True)
class Size:
    """A refused prompt's estimated tokens, and its number of pictures."""

    tokens: int
    pictures: int
    has_tools: bool = False

    @classmethod
    def of(cls, messages: Sequence[Message], tool_tokens: int = 0) -> "Size":
        count = sum(len(message.images) for message in messages)
        text = sum(tokens.estimate(message.text) + tokens.MESSAGE_OVERHEAD for message in messages)
        calls = sum(tokens.estimate(call.arguments) for message in messages for call in message.calls)
        return cls(text + calls + tool_tokens + count * tokens.PICTURE, count, tool_tokens > 0)


class Recovery:
    """The budget for one answer, summary or title, as it is revised after each refusal.

    A refusal that names its cause gets that cause's remedy. Any other gets ever simpler requests.
    Nothing is stored until `remember`, so a request that never works changes no stored limit.
    """

    def __init__(self, budget: Budget, tick: Callable[[], None]) -> None:
        """`tick` is called often while a request is under way, and may raise to end it."""
        self.budget = budget
        self.tick = tick
        self._revisions = 0
        self._remedies: Limits = {}
        self._last_guess: Limits = {}
        self._pictures_key = ""
        self._refused_filler: int | None = None
        self._content_is_refused = False

    def revise(self, error: ProviderError, messages: Sequence[Message], tool_tokens: int = 0) -> bool:
        """Change `budget` so that the next request may be accepted. Return False if nothing is left."""
        if self._revisions >= MOST_REVISIONS:
            return False
        size = Size.of(messages, tool_tokens)
        if limits := self._remedy(error, size):
            self._remedies |= limits
        elif limits := self._guess(error, size):
            # Each earlier guess was followed by another refusal, so only the last has shown anything.
            self._last_guess = limits
            if "takes_tools" in limits and any(message.calls for message in messages):
                # This server took the tools a round ago, so what it refuses lies in this reply.
                self._last_guess = {}
        else:
            return False
        if size.pictures and not self._pictures_key:
            self._pictures_key = self._cache_key(messages)
        self._apply(limits)
        return True

    def verdict(self, error: ProviderError) -> ProviderError:
        """Return the error to report when `revise` has given up."""
        is_outage = error.problem.transient and (error.status or not error.unknown_wording)
        if self._content_is_refused and not is_outage:
            return replace(error, problem=Problem.CONTENT_REFUSED)
        return error

    def make_room_to_think(self) -> bool:
        """Double a background reply's limit, and say whether the window had room for more."""
        limits = {"thinking_reply": min(2 * self.budget.reply, LONGEST_THINKING)}
        if self._revisions >= MOST_REVISIONS or self.budget.limited(**limits).reply <= self.budget.reply:
            return False
        self._remedies |= limits
        self._apply(limits)
        return True

    def avoid_refused_pictures(self, messages: Sequence[Message]) -> bool:
        """Lower `budget` if this model has refused these very pictures before, and say whether it did."""
        count = sum(len(message.images) for message in messages)
        most = cache.get(self._cache_key(messages), count) if count else 0
        if most < count:
            self.budget = self.budget.limited(most_pictures=most)
        return bool(most < count)

    def remember(self) -> None:
        """Store what made the request work. Call it only once it has."""
        guess = dict(self._last_guess)
        # The cause may be one photo's size or content, which must not turn off pictures for this model.
        if (most := guess.pop("most_pictures", None)) is not None:
            cache.set(self._pictures_key, most, budgets.LEARNED_LIMIT_LIFETIME.total_seconds())
        if worked := guess.keys() | self._remedies.keys():
            budgets.remember(self.budget.address, {name: getattr(self.budget, name) for name in worked})

    def _apply(self, limits: Limits) -> None:
        self._revisions += 1
        self.budget = self.budget.limited(**limits)

    def _cache_key(self, messages: Sequence[Message]) -> str:
        shown = tuple(image for message in messages for image in message.images)
        return f"refused-pictures-{hash((self.budget.address, shown))}"

    def _remedy(self, error: ProviderError, size: Size) -> Limits:
        budget = self.budget
        match error.problem:
            case Problem.TOO_LONG if not error.unknown_wording:
                return self._fitted(error, size) or self._halved(size, budgets.SMALLEST_WINDOW)
            case Problem.NO_IMAGES if size.pictures:
                return {"most_pictures": 0}
            case Problem.TOO_MANY_IMAGES if size.pictures:
                return {"most_pictures": _lowered(size.pictures, error.limit)}
            case Problem.REPLY_LIMIT_REFUSED if (lower := _lowered(budget.reply, error.limit)) >= 16:
                return {"reply_limit": lower}
            case Problem.NO_SYSTEM_ROLE if budget.takes_system_role:
                return {"takes_system_role": False}
            case Problem.OPTION_REFUSED if budget.takes_options:
                return {"takes_options": False}
            case Problem.NO_TOOLS if size.has_tools:
                return {"takes_tools": False}
        return {}

    def _guess(self, error: ProviderError, size: Size) -> Limits:
        fewer_pictures = {"most_pictures": min(size.pictures - 1, 1)} if size.pictures else {}
        if error.problem is Problem.IMAGE_REFUSED and fewer_pictures:
            return fewer_pictures
        if not error.unknown_wording and error.problem not in MAY_BE_MISREAD:
            return {}
        match error.problem:
            case Problem.TOO_LONG:
                # A bare 413 is about bytes, and pictures are most of those.
                return fewer_pictures or self._halved(size, budgets.SMALLEST_WINDOW)
            case Problem.BUSY if error.status is None:
                # Some servers, such as LM Studio, send their refusals inside the stream.
                return self._simplified(size, fewer_pictures)
            case Problem.BUSY if error.status == 500:
                return fewer_pictures
            case Problem.BAD_KEY if error.status == 403:
                # Filters and firewalls answer 403 too.
                if not (fewer_pictures or self._content_is_refused):
                    self._content_is_refused = self._accepts_filler(size)
                return fewer_pictures
            case problem if problem is Problem.REFUSED or problem in MAY_BE_MISREAD:
                return self._simplified(size, fewer_pictures)
        return {}

    def _simplified(self, size: Size, fewer_pictures: Limits) -> Limits:
        if self.budget.takes_options:
            return {"takes_options": False}
        if fewer_pictures:
            return fewer_pictures
        if size.has_tools:
            return {"takes_tools": False}
        if self.budget.takes_system_role:
            return {"takes_system_role": False}
        if self.budget.reply > MODEST_REPLY:
            return {"reply_limit": MODEST_REPLY}
        # Less text may happen to drop the words that a filter refuses, and the window would be blamed.
        less_text = self._halved(size, SMALLEST_GUESSED_WINDOW)
        if self._refused_filler is None or (not less_text and size.tokens < self._refused_filler):
            self._content_is_refused = self._content_is_refused or self._accepts_filler(size)
            self._refused_filler = size.tokens
        return {} if self._content_is_refused else less_text

    def _fitted(self, error: ProviderError, size: Size) -> Limits:
        """Return the window and the ratio that the server's figures show, if they change the request."""
        budget, limits = self.budget, Limits()
        if error.window and budgets.SMALLEST_WINDOW <= error.window < budget.window:
            limits["window"] = error.window
        if not size.pictures and (ratio := budgets.ratio_from(budget, size.tokens, error.prompt_tokens)):
            limits["ratio"] = ratio
        return limits if self._shrinks(limits, size) else {}

    def _halved(self, size: Size, smallest: int) -> Limits:
        """Return a window of half the refused request. Servers count the reply's limit as part of it."""
        half = (self.budget.in_model_tokens(size.tokens) + self.budget.reply) // 2
        limits = {"window": max(half, smallest)}
        return limits if limits["window"] < self.budget.window and self._shrinks(limits, size) else {}

    def _shrinks(self, limits: Limits, size: Size) -> bool:
        smaller = self.budget.limited(**limits)
        return smaller.total < size.tokens or smaller.reply < self.budget.reply

    def _accepts_filler(self, size: Size) -> bool:
        """Send harmless text of the same size and form, to tell refused content from a refused format."""
        filler = "Say OK." + " and" * self.budget.in_model_tokens(size.tokens)
        request = self.budget.request([Message("user", filler)])
        stall_seconds = 3 * settings.PIPPA_STALL_SECONDS
        try:
            with Call(self.budget.address, request, stall_seconds, origin=self.budget.origin) as call:
                while all(isinstance(piece, Busy) for piece in call.take(timeout=0.2)):
                    self.tick()
        except ProviderError:
            return False
        return True


def _lowered(refused: int, named: int | None) -> int:
    return named if named is not None and named < refused else refused // 2
