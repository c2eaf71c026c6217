"""Middleware for compression, static files and storage errors."""

import gzip
import logging
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from whitenoise.middleware import WhiteNoiseMiddleware

from pippa.base.http import script_comments, static_version
from pippa.errors import storage_trouble

logger = logging.getLogger(__name__)


class CompressionMiddleware(GZipMiddleware):
    """Gzip middleware that skips streams, because a compressor would buffer an answer's words."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        return response if response.streaming else super().process_response(request, response)


class StaticFilesMiddleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    """WhiteNoise with compressed, unstreamed responses. The files are small, and that suits ASGI.

    Django's compressor would add random padding to hide secrets that these files do not hold.
    """

    def __init__(self, get_response: Any) -> None:
        super().__init__(get_response)
        for folder in (static_version.FOLDER, static_version.HTMX_FOLDER):
            self.add_files(folder, prefix=static_version.prefix())

    def immutable_file_test(self, path: str, url: str) -> bool:
        return url.startswith(static_version.prefix())

    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        # WhiteNoise compares tags exactly, and a proxy that compresses makes them weak.
        if tag := request.META.get("HTTP_IF_NONE_MATCH"):
            request.META["HTTP_IF_NONE_MATCH"] = tag.removeprefix("W/")
        found = static_file.get_response(request.method, request.META)
        response = HttpResponse(status=found.status, headers=dict(found.headers))
        if found.file:
            with found.file:
                response.content = found.file.read()
        patch_vary_headers(response, ["Accept-Encoding"])
        if (
            response.status_code == 200
            and found.file
            and "gzip" in request.headers.get("Accept-Encoding", "")
        ):
            content = script_comments.strip(Path(found.file.name), response.content)
            response.content = gzip.compress(content, mtime=0)
            response["Content-Encoding"] = "gzip"
            response["Content-Length"] = len(response.content)
            response["ETag"] = f"W/{response['ETag']}"
        return response


class StorageTroubleMiddleware(MiddlewareMixin):
    """Middleware that turns a busy database or a full disk into a 503 for pages, as the API does."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        trouble = storage_trouble(exception)
        if trouble is None:
            return None
        logger.warning("%s: %s", trouble.code, exception)
        return HttpResponse(trouble.message, "text/plain; charset=utf-8", status=trouble.status)
