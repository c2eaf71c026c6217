"""The provider for Ollama's native API which, unlike its /v1, takes a window and can refuse to truncate.

It is called through httpx, because the vendor's client has no way to turn truncation off.
"""

import re
from collections.abc import AsyncGenerator, Sequence
from typing import Any

import httpx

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
from .tools import functions

DEFAULT_URL = "http://127.0.0.1:11434"

DEFAULT_WINDOW = 8192
"""Ollama reserves memory for the whole window, so a model's trained maximum is often more than fits."""


class OllamaProvider(Provider):
    can_forbid_calls = False

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._client = httpx.AsyncClient(
            base_url=address.url.removesuffix("/v1") or DEFAULT_URL,
            headers={"Authorization": f"Bearer {address.key}"} if address.key else {},
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
            follow_redirects=True,
        )

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        # Ollama may drop the images and answer as if there had been none.
        has_images = any(message.images for message in request.messages)
        if has_images and _is_able(await self._show(), "vision") is False:
            raise ProviderError(Problem.NO_IMAGES, f"{self.address.name} has no vision.")
        names = {call.id: call.name for message in request.messages for call in message.calls}
        body = {
            "model": self.address.name,
            "messages": [_message(message, names) for message in request.messages],
            "options": {"num_ctx": request.window, "num_predict": request.max_tokens},
            "stream": True,
            "truncate": False,
            "shift": False,
        }
        if request.tools:
            body["tools"] = [functions.described(tool) for tool in request.tools]
        part: dict[str, Any] = {}
        collector = functions.CallCollector()
        async with self._client.stream("POST", "/api/chat", json=body) as response:
            if not response.is_success:
                await response.aread()
                response.raise_for_status()
            async for line in events.lines(response.aiter_bytes()):
                yield Ping()
                if line.strip():
                    part = events.parsed(line)
                    collector.feed(message := part.get("message") or {})
                    if message.get("thinking"):
                        yield Reasoning(message["thinking"])
                    if message.get("content"):
                        yield Text(message["content"])
        if part.get("done"):
            for call in collector.calls():
                yield call
            yield ending(
                part.get("done_reason") or "stop", part.get("prompt_eval_count"), part.get("eval_count")
            )

    async def abilities(self) -> Abilities:
        model = await self._show()
        if self._runs_in_the_cloud(model):
            window = _trained_window(model)
        else:
            window = await self._loaded_window() or _window_to_load(model)
        return Abilities(
            window=window, sees_images=_is_able(model, "vision"), takes_tools=_is_able(model, "tools")
        )

    def _runs_in_the_cloud(self, model: dict[str, Any]) -> bool:
        """Return whether the model takes none of this machine's memory, whatever its window."""
        return (
            self.address.name.endswith(("-cloud", ":cloud"))
            or bool(model.get("remote_host"))
            or self._client.base_url.host == "ollama.com"
        )

    async def _loaded_window(self) -> int | None:
        """Return the window that the model is loaded with. Any other would make Ollama reload it."""
        names = (self.address.name, f"{self.address.name}:latest")
        loaded = (await self._ask("/api/ps"))["models"] or []
        return next((model.get("context_length") for model in loaded if model.get("model") in names), None)

    async def models(self) -> list[str]:
        listed = (await self._ask("/api/tags"))["models"] or []
        return [model["model"] for model in listed if model.get("model")]

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        answer = await self._ask("/api/embed", model=self.address.name, input=list(texts))
        return list(answer["embeddings"])

    async def _show(self) -> dict[str, Any]:
        return await self._ask("/api/show", model=self.address.name)

    async def _ask(self, path: str, **body: Any) -> dict[str, Any]:
        response = await (self._client.post(path, json=body) if body else self._client.get(path))
        return dict(response.raise_for_status().json())


def _message(message: Message, tool_names: dict[str, str]) -> dict[str, Any]:
    images = {"images": [image.base64 for image in message.images]} if message.images else {}
    if message.role == "tool":
        call = {"tool_call_id": message.call_id, "tool_name": tool_names[message.call_id]}
        return {"role": "tool", "content": functions.result_text(message), **call, **images}
    calls = functions.call_fields(message, parse_arguments=True)
    return {"role": message.role, "content": message.text, **calls, **images}


def _is_able(model: dict[str, Any], capability: str) -> bool | None:
    return capability in model["capabilities"] if model.get("capabilities") else None


def _trained_window(model: dict[str, Any]) -> int | None:
    facts = model.get("model_info") or {}
    return facts.get(f"{facts.get('general.architecture')}.context_length")


def _window_to_load(model: dict[str, Any]) -> int:
    in_modelfile = re.search(r"^num_ctx\s+(\d+)", model.get("parameters") or "", re.MULTILINE)
    wanted = int(in_modelfile[1]) if in_modelfile else DEFAULT_WINDOW
    return min(wanted, _trained_window(model) or wanted)
