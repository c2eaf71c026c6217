"""Run the synchronous views under ASGI, which the event streams need."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import IO, Any, TypeVar

from django.core.handlers.asgi import ASGIHandler
from django.db import connection
from django.http import HttpRequest, HttpResponseBase

from pippa.base.database import release_connection

T = TypeVar("T")

VIEW_THREADS = 16


class PooledHandler(ASGIHandler):
    """A handler that runs a request's middleware and view in one call, on a fixed thread pool.

    Django's own handler crosses between threads at each middleware, and gives every request a database
    connection of its own, which a stream then holds for as long as it is open.
    """

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(VIEW_THREADS, "view")
        self.load_middleware(is_async=False)

    def create_request(self, scope: Any, body_file: IO[bytes]) -> Any:
        request, refusal = super().create_request(scope, body_file)
        if request:
            # DRF takes a body that came in chunks, with no stated length, for an empty one.
            request.META.setdefault("CONTENT_LENGTH", str(body_file.seek(0, os.SEEK_END)))
            body_file.seek(0)
        return request, refusal

    async def run_get_response(self, request: HttpRequest) -> HttpResponseBase:
        return await self.on_view_thread(self.get_response, request)

    async def on_view_thread(self, work: Callable[[HttpRequest], T], request: HttpRequest) -> T:
        view = asyncio.wrap_future(self._threads.submit(copy_context().run, _with_database, work, request))
        try:
            result: T = await asyncio.shield(view)
        except asyncio.CancelledError:
            # The client has gone, but the request's body must stay open until the view is done with it.
            await view
            raise
        return result


def _with_database(work: Callable[[HttpRequest], T], request: HttpRequest) -> T:
    try:
        return work(request)
    finally:
        if connection.errors_occurred:
            connection.close_if_unusable_or_obsolete()
        release_connection()
