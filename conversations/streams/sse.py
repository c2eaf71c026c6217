"""Serve a follower's events as a `text/event-stream` response."""

from collections.abc import AsyncIterator

from django.http import HttpRequest, StreamingHttpResponse
from django.utils import translation
from rest_framework.request import Request

from conversations.streams.events import Follower
from conversations.streams.poller import Stream, poller
from pippa.accounts.authentication import Access


def event_stream(follower: Follower, request: HttpRequest | Request) -> StreamingHttpResponse:
    """Stream a follower's events until it finishes, or whoever made the request loses access."""
    stream = Stream(follower, Access.of(request), translation.get_language())
    poller.open(stream)
    return StreamingHttpResponse(
        _follow(stream),
        content_type="text/event-stream; charset=utf-8",
        headers={"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"},
    )


async def _follow(stream: Stream) -> AsyncIterator[bytes]:
    try:
        while events := await poller.read(stream):
            yield events
            if stream.follower.finished:
                return
    finally:
        poller.close(stream)
