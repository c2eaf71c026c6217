"""Ollama's own API which, unlike its /v1, can be given a window and told not to cut the prompt."""

import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any, cast

import httpx
from ollama import AsyncClient, ChatResponse, ShowResponse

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

OWN_URL = "http://127.0.0.1:11434"

DEFAULT_WINDOW = 8192
"""Ollama reserves memory for the whole window, so a model's trained maximum is often more than fits."""


class Client(AsyncClient):
    """The maker's client, less the key that it takes from `OLLAMA_API_KEY`."""

    def __init__(self, address: Address) -> None:
        super().__init__(
            host=address.url.removesuffix("/v1") or OWN_URL,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
        )
        self._client.headers.pop("Authorization", None)
        if address.key:
            self._client.headers["Authorization"] = f"Bearer {address.key}"

    async def chat_uncut(self, **body: Any) -> AsyncGenerator[ChatResponse, None]:
        """`chat` has no way to turn off truncation, or the shifting that drops a prompt's start later."""
        body |= {"stream": True, "truncate": False, "shift": False}
        parts = await self._request(ChatResponse, "POST", "/api/chat", json=body, stream=True)
        return cast(AsyncGenerator[ChatResponse, None], parts)


class OllamaProvider(Provider):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._client = Client(address)

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        # Ollama may drop the images and answer as if there had been none.
        has_images = any(message.images for message in request.messages)
        if has_images and _sees_images(await self._client.show(self.address.name)) is False:
            raise ProviderError(Problem.NO_IMAGES, f"{self.address.name} has no vision.")
        end = None
        parts = await self._client.chat_uncut(
            model=self.address.name,
            messages=[_message(message) for message in request.messages],
            options={"num_ctx": request.window, "num_predict": request.max_tokens},
        )
        async with aclosing(parts):
            async for part in parts:
                if part.message.thinking:
                    yield Reasoning(part.message.thinking)
                if part.message.content:
                    yield Text(part.message.content)
                if part.done:
                    end = End(part.done_reason == "length", part.prompt_eval_count or None, part.eval_count)
        if end:
            yield end

    async def abilities(self) -> Abilities:
        model = await self._client.show(self.address.name)
        window = await self._loaded_window() or _window_to_load(model)
        return Abilities(window=window, sees_images=_sees_images(model))

    async def _loaded_window(self) -> int | None:
        """Asking for any other window would make Ollama load the model again."""
        names = (self.address.name, f"{self.address.name}:latest")
        loaded = (await self._client.ps()).models
        return next((model.context_length for model in loaded if model.model in names), None)

    async def models(self) -> list[str]:
        return [model.model for model in (await self._client.list()).models if model.model]

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        answer = await self._client.embed(self.address.name, list(texts))
        return [list(vector) for vector in answer.embeddings]


def _message(message: Message) -> dict[str, Any]:
    images = {"images": [image.base64 for image in message.images]} if message.images else {}
    return {"role": message.role, "content": message.text, **images}


def _sees_images(model: ShowResponse) -> bool | None:
    return "vision" in model.capabilities if model.capabilities else None


def _window_to_load(model: ShowResponse) -> int:
    in_modelfile = re.search(r"^num_ctx\s+(\d+)", model.parameters or "", re.MULTILINE)
    wanted = int(in_modelfile[1]) if in_modelfile else DEFAULT_WINDOW
    facts = model.modelinfo or {}
    return min(wanted, facts.get(f"{facts.get('general.architecture')}.context_length") or wanted)
