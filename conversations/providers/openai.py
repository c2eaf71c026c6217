"""OpenAI's Chat Completions, and the many servers that speak it."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing, suppress
from typing import Any, cast

from openai import APIStatusError, AsyncOpenAI, AsyncStream, BadRequestError, RequestOptions, Timeout, omit
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDelta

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

OWN_URL = "https://api.openai.com/v1"

# What vLLM, OpenRouter, Groq and Mistral call the window in their lists of models.
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length")


class Client(AsyncOpenAI):
    """The maker's client, less everything that it takes from `OPENAI_*` variables."""

    def __init__(self, address: Address) -> None:
        super().__init__(
            base_url=address.url or OWN_URL,
            api_key=address.key or "never sent",
            timeout=Timeout(None, connect=CONNECT_SECONDS),
            max_retries=0,
        )
        self.admin_api_key = self.organization = self.project = None
        self._custom_headers = {}


class Chunks(AsyncStream[ChatCompletionChunk]):
    """Notes `[DONE]`, which the maker's client swallows. Some servers mark the end in no other way."""

    done = False

    async def _iter_events(self) -> AsyncIterator[Any]:
        async with aclosing(cast("AsyncGenerator[Any]", super()._iter_events())) as events:
            async for event in events:
                self.done = event.data.startswith("[DONE]")
                yield event


class OpenAIProvider(Provider):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._client = Client(address)
        self._options: RequestOptions = {} if address.key else {"headers": {"Authorization": omit}}
        # OpenAI's newer models refuse `max_tokens`, while Ollama ignores `max_completion_tokens`.
        self._limit_field = "max_completion_tokens" if address.url in ("", OWN_URL) else "max_tokens"

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        finish = usage = None
        async with await self._open(request) as chunks:
            async for chunk in chunks:
                usage = chunk.usage or usage
                for choice in chunk.choices or ():
                    finish = choice.finish_reason or finish
                    for piece in _pieces(choice.delta):
                        yield piece
        if finish == "content_filter":
            raise ProviderError(Problem.REFUSED, "The provider's content filter stopped the answer.")
        if finish or chunks.done:
            yield End(
                cut_off=finish == "length",
                prompt_tokens=(usage.prompt_tokens or None) if usage else None,
                reply_tokens=usage.completion_tokens if usage else None,
            )

    async def _open(self, request: Request) -> Chunks:
        try:
            return await self._post(request)
        except BadRequestError as error:
            if error.code != "unsupported_parameter" or "max_tokens" not in error.message:
                raise
        # One of OpenAI's own models, behind Azure or a gateway.
        self._limit_field = "max_completion_tokens"
        return await self._post(request)

    async def _post(self, request: Request) -> Chunks:
        # Not `chat.completions.create`, which walks every message's type on the loop that all calls share.
        return await self._client.post(
            "/chat/completions",
            body={
                "model": self.address.name,
                "messages": [_message(message) for message in request.messages],
                self._limit_field: request.max_tokens,
                "stream": True,
                "stream_options": {"include_usage": True},
            },
            options=self._options,
            cast_to=ChatCompletionChunk,
            stream=True,
            stream_cls=Chunks,
        )

    async def abilities(self) -> Abilities:
        listed = await self._listed()
        # A server with one model, such as llama-server, answers to any name.
        named = [model for model in listed if self._is_mine(model["id"]) or len(listed) == 1]
        if not named:
            return Abilities()
        model = named[0]
        windows = [(model.get("meta") or {}).get("n_ctx"), *map(model.get, WINDOW_FIELDS)]
        if model.get("owned_by") == "library":
            windows.append(await self._window_served_by_ollama())
        inputs = (model.get("architecture") or {}).get("input_modalities")
        return Abilities(
            window=next(filter(None, windows), None),
            max_reply_tokens=(model.get("top_provider") or {}).get("max_completion_tokens"),
            sees_images="image" in inputs if inputs else None,
        )

    async def _window_served_by_ollama(self) -> int | None:
        """Ollama cuts a longer prompt without a word, and names its window only in its own API."""
        with suppress(APIStatusError):
            for model in (await self._get(f"{self.address.url.removesuffix('/v1')}/api/ps"))["models"]:
                if self._is_mine(model["name"]):
                    return int(model["context_length"])
        return None

    def _is_mine(self, name: str) -> bool:
        return self.address.name in (name, name.removesuffix(":latest"))

    async def models(self) -> list[str]:
        return [model["id"] for model in await self._listed()]

    async def _listed(self) -> list[dict[str, Any]]:
        listing = await self._get("/models")
        if not isinstance(listing, dict):
            raise ProviderError(Problem.REFUSED, "That is no list of models. Does the address end in /v1?")
        return listing["data"] or []

    async def _get(self, path: str) -> Any:
        return await self._client.get(path, cast_to=object, options=self._options)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        body = {"model": self.address.name, "input": list(texts), "encoding_format": "float"}
        answer: Any = await self._client.post("/embeddings", body=body, cast_to=object, options=self._options)
        return [item["embedding"] for item in sorted(answer["data"], key=lambda item: item.get("index", 0))]


def _message(message: Message) -> dict[str, Any]:
    if not message.images:
        return {"role": message.role, "content": message.text}
    images = [
        {"type": "image_url", "image_url": {"url": f"data:{image.content_type};base64,{image.base64}"}}
        for image in message.images
    ]
    text = [{"type": "text", "text": message.text}] if message.text else []
    return {"role": message.role, "content": [*images, *text]}


def _pieces(delta: ChoiceDelta | None) -> Iterator[Piece]:
    if delta is None:
        return
    # The first name is llama-server's and DeepSeek's, the second Ollama's and OpenRouter's.
    if thought := getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None):
        yield Reasoning(thought)
    if text := delta.content or delta.refusal:
        yield Text(text)
