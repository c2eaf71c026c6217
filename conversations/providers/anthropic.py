"""Anthropic's Messages API, with prompt caching."""

from collections.abc import AsyncGenerator, Sequence
from typing import Any

from anthropic import AsyncAnthropic, AsyncStream, Timeout
from anthropic.types import RawContentBlockDelta, RawMessageStreamEvent, Usage

from .base import (
    CONNECT_SECONDS,
    Abilities,
    Address,
    End,
    Message,
    Piece,
    Problem,
    Provider,
    ProviderError,
    Reasoning,
    Request,
    Text,
)

OWN_URL = "https://api.anthropic.com"


class Client(AsyncAnthropic):
    """The maker's client, less everything that it takes from `ANTHROPIC_*` variables and profiles."""

    def __init__(self, address: Address) -> None:
        super().__init__(
            base_url=address.url.removesuffix("/v1") or OWN_URL,
            api_key=address.key or "none",
            timeout=Timeout(None, connect=CONNECT_SECONDS),
            max_retries=0,
        )
        self._custom_headers = {}


class AnthropicProvider(Provider):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._client = Client(address)
        self._models = self._client.models

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        finish = prompt_tokens = reply_tokens = None
        async with await self._open(request) as events:
            async for event in events:
                if event.type == "message_start":
                    prompt_tokens = _whole_prompt(event.message.usage)
                elif event.type == "content_block_delta" and (piece := _piece(event.delta)):
                    yield piece
                elif event.type == "message_delta":
                    finish = event.delta.stop_reason
                    reply_tokens = event.usage.output_tokens if event.usage else None
        if finish == "refusal":
            raise ProviderError(Problem.REFUSED, "The model declined to go on.")
        if finish:
            yield End(finish in ("max_tokens", "model_context_window_exceeded"), prompt_tokens, reply_tokens)

    async def _open(self, request: Request) -> AsyncStream[RawMessageStreamEvent]:
        # Not `messages.create`, which walks every message's type on the loop that all calls share.
        return await self._client.post(
            "/v1/messages",
            body={"model": self.address.name, "max_tokens": request.max_tokens, "stream": True}
            | _prompt(request),
            cast_to=object,
            stream=True,
            stream_cls=AsyncStream[RawMessageStreamEvent],
        )

    async def abilities(self) -> Abilities:
        model = await self._models.retrieve(self.address.name)
        sees_images = model.capabilities.image_input.supported if model.capabilities else None
        return Abilities(model.max_input_tokens, model.max_tokens, sees_images)

    async def models(self) -> list[str]:
        return [model.id for model in (await self._models.list(limit=1000)).data]

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        raise ProviderError(Problem.UNKNOWN_MODEL, "Anthropic has no embedding models.")


def _prompt(request: Request) -> dict[str, Any]:
    """Blank messages are left out: the API refuses them, and joins neighbours of one role by itself."""
    system: list[dict[str, Any]] = []
    messages: list[dict[str, Any]] = []
    for message in request.messages:
        blocks = _blocks(message)
        if message.role == "system":
            system += blocks
        elif blocks:
            messages.append({"role": message.role, "content": blocks})
    # Writing the cache costs extra, and no background prompt is sent twice.
    if not request.background:
        before_question = messages[-2]["content"] if len(messages) > 1 else []
        for block in system[-1:] + before_question[-1:]:
            block["cache_control"] = {"type": "ephemeral"}
    return {"system": system, "messages": messages} if system else {"messages": messages}


def _blocks(message: Message) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": image.content_type, "data": image.base64},
        }
        for image in message.images
    ]
    if message.text.strip():
        blocks.append({"type": "text", "text": message.text})
    return blocks


def _piece(delta: RawContentBlockDelta) -> Piece | None:
    if delta.type == "text_delta":
        return Text(delta.text)
    if delta.type == "thinking_delta":
        return Reasoning(delta.thinking)
    return None


def _whole_prompt(usage: Usage | None) -> int | None:
    """`input_tokens` leaves out whatever was read from the cache or written to it."""
    if usage is None:
        return None
    parts = (usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens)
    return sum(filter(None, parts)) or None
