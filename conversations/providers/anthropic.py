"""The provider for Anthropic's Messages API, with prompt caching."""

from collections.abc import AsyncGenerator, Sequence
from typing import Any

from anthropic import AsyncAnthropic, AsyncStream, Omit, Timeout

from . import events
from .base import (
    CONNECT_SECONDS,
    Abilities,
    Address,
    Message,
    Piece,
    Ping,
    Problem,
    Provider,
    ProviderError,
    Reasoning,
    Request,
    Text,
)
from .errors import ending
from .tools import blocks as tool_blocks

DEFAULT_URL = "https://api.anthropic.com"
API_VERSION = "2023-06-01"
PROMPT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
"""The first leaves out whatever was read from the cache or written to it."""


class AnthropicProvider(Provider):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._client = AsyncAnthropic(
            base_url=address.url.removesuffix("/v1") or DEFAULT_URL,
            api_key=address.key or "none",
            timeout=Timeout(None, connect=CONNECT_SECONDS),
            max_retries=0,
        )
        self._models = self._client.models
        # The client's defaults include whatever `ANTHROPIC_*` variables hold, so each is replaced or omitted.
        self._headers: dict[str, str | Omit] = {
            **{name.lower(): Omit() for name in self._client.default_headers},
            "accept": "application/json",
            "content-type": "application/json",
            "user-agent": self._client.user_agent,
            "anthropic-version": API_VERSION,
            "x-api-key": address.key or "none",
        }

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        finish, prompt_tokens, reply_tokens = "", None, None
        collector = tool_blocks.CallCollector()
        async with await self._open(request) as stream:
            async for event in events.server_sent(stream.response.aiter_bytes()):
                yield Ping()
                collector.feed(event)
                match event:
                    case {"type": "message_start", "message": {"usage": dict(usage)}}:
                        prompt_tokens = sum(usage.get(count) or 0 for count in PROMPT_COUNTS)
                    case {"delta": {"type": "text_delta", "text": str(text)}} if text:
                        yield Text(text)
                    case {"delta": {"type": "thinking_delta", "thinking": str(thought)}} if thought:
                        yield Reasoning(thought)
                    case {"type": "message_delta", "delta": {"stop_reason": str(finish)}}:
                        reply_tokens = (event.get("usage") or {}).get("output_tokens")
        if finish:
            for call in collector.calls():
                yield call
            yield ending(finish, prompt_tokens, reply_tokens)

    async def _open(self, request: Request) -> AsyncStream[object]:
        # Not `messages.create`, which walks every message's type on the loop that all calls share.
        return await self._client.post(
            "/v1/messages",
            body={"model": self.address.name, "max_tokens": request.max_tokens, "stream": True}
            | _tools(request)
            | _prompt(request),
            options={"headers": self._headers},
            cast_to=object,
            stream=True,
            stream_cls=AsyncStream[object],
        )

    async def abilities(self) -> Abilities:
        model = await self._models.retrieve(self.address.name, extra_headers=self._headers)
        sees_images = model.capabilities.image_input.supported if model.capabilities else None
        return Abilities(model.max_input_tokens, model.max_tokens, sees_images)

    async def models(self) -> list[str]:
        listed = await self._models.list(limit=1000, extra_headers=self._headers)
        return [model.id for model in listed.data]

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        raise ProviderError(Problem.UNKNOWN_MODEL, "Anthropic has no embedding models.")


def _tools(request: Request) -> dict[str, Any]:
    if not request.tools:
        return {}
    choice = {} if request.may_call else {"tool_choice": {"type": "none"}}
    return {"tools": [tool_blocks.described(tool) for tool in request.tools], **choice}


def _prompt(request: Request) -> dict[str, Any]:
    """Build the prompt without blank messages: the API refuses them, and joins neighbours of one role."""
    system: list[dict[str, Any]] = []
    messages: list[dict[str, Any]] = []
    for message in request.messages:
        blocks = _blocks(message)
        if message.role == "system":
            system += blocks
        elif message.role == "tool":
            # The results of parallel calls must share one message.
            if messages[-1]["role"] == "assistant":
                messages.append({"role": "user", "content": []})
            result = {"type": "tool_result", "tool_use_id": message.call_id, "is_error": message.is_error}
            messages[-1]["content"].append(result | {"content": blocks or [{"type": "text", "text": "-"}]})
        elif blocks:
            messages.append({"role": message.role, "content": blocks})
    # Writing the cache costs extra, and no background prompt is sent twice.
    if request.options and not request.background:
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
    return tool_blocks.with_calls(blocks, message.calls)
