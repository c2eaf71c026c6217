"""The provider for OpenAI's Chat Completions API, and for servers that are compatible with it."""

import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import suppress
from typing import Any

from openai import (
    APIStatusError,
    AsyncOpenAI,
    AsyncStream,
    BadRequestError,
    Omit,
    RequestOptions,
    Timeout,
    omit,
)

from . import events, transcripts
from .base import (
    CONNECT_SECONDS,
    Abilities,
    Address,
    Image,
    Message,
    Piece,
    Ping,
    Problem,
    Provider,
    ProviderError,
    Reasoning,
    Request,
    Sound,
    Text,
    Transcript,
)
from .errors import ending
from .tools import functions

DEFAULT_URL = "https://api.openai.com/v1"

# What vLLM, OpenRouter, Groq and Mistral call the window in their lists of models.
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length")

AFTER_RESULTS = Message("assistant", "I have the result.")
"""Mistral refuses a user message straight after a tool's."""
PICTURES_CAPTION = "[Not from the person. These pictures are part of the tool's result.]"


class Client(AsyncOpenAI):
    """OpenAI's client, without anything that it takes from `OPENAI_*` variables."""

    def __init__(self, address: Address) -> None:
        super().__init__(
            base_url=address.url or DEFAULT_URL,
            api_key=address.key or "never sent",
            timeout=Timeout(None, connect=CONNECT_SECONDS),
            max_retries=0,
        )
        self.admin_api_key = self.organization = self.project = None

    @property
    def default_headers(self) -> dict[str, str | Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }


class OpenAIProvider(Provider):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._client = Client(address)
        self._options: RequestOptions = {} if address.key else {"headers": {"Authorization": omit}}
        # OpenAI's newer models refuse `max_tokens`, while Ollama ignores `max_completion_tokens`.
        self._limit_field = "max_completion_tokens" if address.url in ("", DEFAULT_URL) else "max_tokens"
        self._transcript_format = "verbose_json"

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        finish, done = "", False
        usage: dict[str, int] = {}
        collector = functions.CallCollector()
        async with await self._open(request) as stream:
            async for chunk in events.server_sent(stream.response.aiter_bytes()):
                if done := events.DONE in chunk:
                    break
                pieces: list[Piece] = []
                usage = chunk.get("usage") or usage
                for choice in chunk.get("choices") or ():
                    finish = choice.get("finish_reason") or finish
                    collector.feed(delta := choice.get("delta") or {})
                    pieces += _pieces(delta)
                for piece in pieces or [Ping()]:
                    yield piece
        # Some servers give no reason, and mark the end with `[DONE]` alone.
        if finish or done:
            for call in collector.calls():
                yield call
            yield ending(finish or "stop", usage.get("prompt_tokens"), usage.get("completion_tokens"))

    async def _open(self, request: Request) -> AsyncStream[object]:
        try:
            return await self._post(request, self._limit_field)
        except BadRequestError as error:
            if error.code != "unsupported_parameter" or "max_tokens" not in error.message:
                raise
        # One of OpenAI's own models, behind Azure or a gateway.
        stream = await self._post(request, "max_completion_tokens")
        self._limit_field = "max_completion_tokens"
        return stream

    async def _post(self, request: Request, limit_field: str) -> AsyncStream[object]:
        # Not `chat.completions.create`, which walks every message's type on the loop that all calls share.
        return await self._client.post(
            "/chat/completions",
            body={
                "model": self.address.name,
                "messages": list(_messages(request.messages)),
                limit_field: request.max_tokens,
                "stream": True,
                **({"stream_options": {"include_usage": True}} if request.options else {}),
                **_tools(request),
            },
            options=self._options,
            cast_to=object,
            stream=True,
            stream_cls=AsyncStream[object],
        )

    async def abilities(self) -> Abilities:
        listed = await self._listed()
        # A server with one model, such as llama-server, answers to any name.
        named = [model for model in listed if self._is_this_model(model["id"]) or len(listed) == 1]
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
            takes_tools=_takes_tools(model),
        )

    async def _window_served_by_ollama(self) -> int | None:
        """Ask Ollama's native API for the window, since its /v1 silently truncates a longer prompt."""
        with suppress(APIStatusError):
            for model in (await self._get(f"{self.address.url.removesuffix('/v1')}/api/ps"))["models"]:
                if self._is_this_model(model["name"]):
                    return int(model["context_length"])
        return None

    def _is_this_model(self, name: str) -> bool:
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

    async def transcribe(self, sound: Sound) -> Transcript:
        # Only the verbose format says how likely it is that nobody spoke, but newer models refuse it.
        try:
            return await self._transcribe(sound, self._transcript_format)
        except APIStatusError as error:
            if not re.search("response.format|verbose_json", error.message, re.I):
                raise
        transcript = await self._transcribe(sound, "json")
        self._transcript_format = "json"
        return transcript

    async def _transcribe(self, sound: Sound, response_format: str) -> Transcript:
        headers = {**self._options.get("headers", {}), "Content-Type": "multipart/form-data"}
        answer = await self._client.post(
            "/audio/transcriptions",
            body={"model": self.address.name, "response_format": response_format},
            files=[("file", (sound.name, sound.content, sound.content_type))],
            options={"headers": headers},
            cast_to=object,
        )
        return transcripts.parse(answer)


def _takes_tools(model: dict[str, Any]) -> bool | None:
    """Read what OpenRouter or Mistral says in its list of models."""
    match model:
        case {"supported_parameters": [_, *_] as parameters}:
            return "tools" in parameters
        case {"capabilities": {"function_calling": bool(takes)}}:
            return takes
    return None


def _tools(request: Request) -> dict[str, Any]:
    if not request.tools:
        return {}
    choice = {} if request.may_call else {"tool_choice": "none"}
    return {"tools": [functions.described(tool) for tool in request.tools], **choice}


def _messages(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    """Yield the messages. A result can hold only text, so its pictures follow in a user message."""
    pictures: tuple[Image, ...] = ()
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        if message.role != "tool":
            yield _message(message)
            continue
        yield {"role": "tool", "tool_call_id": message.call_id, "content": functions.result_text(message)}
        pictures += message.images
        next_role = following.role if following else None
        if pictures and next_role != "tool":
            yield from map(_message, [AFTER_RESULTS, Message("user", PICTURES_CAPTION, pictures)])
            pictures = ()
        if next_role == "user":
            yield _message(AFTER_RESULTS)


def _message(message: Message) -> dict[str, Any]:
    if not message.images:
        return {"role": message.role, "content": message.text, **functions.call_fields(message)}
    images = [
        {"type": "image_url", "image_url": {"url": f"data:{image.content_type};base64,{image.base64}"}}
        for image in message.images
    ]
    text = [{"type": "text", "text": message.text}] if message.text else []
    return {"role": message.role, "content": [*images, *text]}


def _pieces(delta: dict[str, Any]) -> Iterator[Piece]:
    # The first name is llama-server's and DeepSeek's, the second Ollama's and OpenRouter's.
    if thought := _text(delta.get("reasoning_content") or delta.get("reasoning")):
        yield Reasoning(thought)
    content = delta.get("content") or delta.get("refusal")
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict) and (thought := _text(part.get("thinking"))):
            yield Reasoning(thought)
        elif text := _text(part):
            yield Text(text)


def _text(content: Any) -> str:
    """Return the words of a string, of a part, or of a list of parts such as Mistral sends."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text"))
    return content if isinstance(content, str) else ""
