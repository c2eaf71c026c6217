import logging
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.utils.deprecation import MiddlewareMixin
from whitenoise.middleware import WhiteNoiseMiddleware

from pippa.errors import storage_trouble

logger = logging.getLogger(__name__)


class CompressionMiddleware(GZipMiddleware):
    """Leaves streams alone: a compressor would hold an answer's words back."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        return response if response.streaming else super().process_response(request, response)


class StaticFilesMiddleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    """Sends each file, all of them small, in one piece, which suits ASGI and can be compressed."""

    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        found = static_file.get_response(request.method, request.META)
        response = HttpResponse(status=found.status, headers=dict(found.headers))
        if found.file:
            with found.file:
                response.content = found.file.read()
        return response


class StorageTroubleMiddleware(MiddlewareMixin):
    """A busy database or a full disk is a 503 on a page, as it is in the API."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        trouble = storage_trouble(exception)
        if trouble is None:
            return None
        logger.warning("%s: %s", trouble.code, exception)
        return HttpResponse(trouble.message, "text/plain; charset=utf-8", status=trouble.status)
