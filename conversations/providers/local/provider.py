"""The provider for local models, from the hub or a folder. Heavy imports wait until first use."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING

from ..addresses import BUILT_IN, provider_at
from ..base import (
    Abilities,
    Address,
    Busy,
    End,
    Piece,
    Problem,
    Provider,
    ProviderError,
    Request,
    Sound,
    Transcript,
)
from .download import Download, Files
from .runner import HEARTBEAT_SECONDS, Runner

if TYPE_CHECKING:
    from .embedder import Embedder
    from .whisper import Whisper
    from .writer import Writer

# On a CPU, reading the prompt is the slow part.
ABILITIES = Abilities(window=2048, max_reply_tokens=384, sees_images=False, takes_tools=False)
EMBEDDING_BATCH = 16

Vectors = list[list[float]]

_writing: Runner[Piece] = Runner("local-writing")
_embedding: Runner[Vectors] = Runner("local-embedding")
_transcribing: Runner[str] = Runner("local-transcribing")
# transformers changes process-wide state while it imports and while it loads a model.
_loading = threading.Lock()


class LocalProvider(Provider):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self.download: Download | None = None
        self._starting = threading.Lock()
        self._writer: Writer | None = None
        self._embedder: Embedder | None = None
        self._whisper: Whisper | None = None

    def prepare(self) -> None:
        self._begin_download()

    def download_percent(self) -> int | None:
        download = self.download
        # Not None while the size is unknown, which a page would take for the end and stop asking.
        return (download.percent or 0) if download and download.outcome is None else None

    def _begin_download(self) -> Download:
        with self._starting:
            if self.download is None or self.download.failure:
                self.download = Download(self.address)
            return self.download

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        if any(message.images for message in request.messages):
            raise ProviderError(Problem.NO_IMAGES, "Local models read text only.")
        download = self._begin_download()
        while (files := await _wait_briefly(download)) is None:
            yield Busy("downloading", download.percent)
        async with aclosing(_writing.run(self._write(files, request), request.background)) as pieces:
            async for piece in pieces:
                yield piece

    def _write(self, files: Files, request: Request) -> Iterator[Piece]:
        if self._writer is None:
            yield Busy("loading")
        # Checked again, because another job may have loaded it during the yield.
        if self._writer is None:
            with _loading:
                from .writer import Writer

                self._writer = Writer(files.folder)
        for piece in self._writer.write(request):
            if isinstance(piece, End) and files.name != self.address.name:
                piece = replace(piece, model=str(Address("local", files.name)))
            yield piece

    async def abilities(self) -> Abilities:
        return ABILITIES

    async def models(self) -> list[str]:
        return list({BUILT_IN.name, self.address.name})

    async def embed(self, texts: Sequence[str]) -> Vectors:
        files = await self._files()
        # A single text is a question that someone is waiting on; many are the index being filled.
        async with aclosing(_embedding.run(self._embed(files, texts), background=len(texts) > 1)) as batches:
            return [vector async for batch in batches if not isinstance(batch, Busy) for vector in batch]

    def _embed(self, files: Files, texts: Sequence[str]) -> Iterator[Vectors]:
        if self._embedder is None:
            with _loading:
                from .embedder import Embedder

                self._embedder = Embedder(files.folder)
        for start in range(0, len(texts), EMBEDDING_BATCH):
            yield self._embedder.embed(texts[start : start + EMBEDDING_BATCH])

    async def transcribe(self, sound: Sound) -> Transcript:
        steps = self._transcribe(await self._files(), sound)
        async with aclosing(_transcribing.run(steps, background=False)) as results:
            return Transcript("".join([text async for text in results if not isinstance(text, Busy)]))

    def _transcribe(self, files: Files, sound: Sound) -> Iterator[str]:
        if self._whisper is None:
            with _loading:
                from .whisper import Whisper

                self._whisper = Whisper(files.folder)
        yield self._whisper.transcribe(sound.content)

    async def _files(self) -> Files:
        download, files = self._begin_download(), None
        while files is None:
            files = await _wait_briefly(download)
        return files


def download_of(address: Address) -> Download | None:
    """Return this process's latest attempt to get a local model's files. Starts nothing."""
    provider = provider_at(address) if address.kind == BUILT_IN.kind else None
    return provider.download if isinstance(provider, LocalProvider) else None


async def _wait_briefly(download: Download) -> Files | None:
    """Return the files, or None if they are still downloading after one heartbeat."""
    deadline = time.monotonic() + HEARTBEAT_SECONDS
    while download.outcome is None and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    if isinstance(download.outcome, ProviderError):
        raise download.outcome
    return download.outcome
