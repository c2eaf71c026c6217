"""A web site on a loopback port, whose pages a test sets."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Page:
    body: bytes | Callable[[], Iterable[bytes]] = b""
    """A function's chunks are sent as they come, with no length."""
    status: int | None = 200
    """With None, the body is the whole response."""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Visit:
    method: str
    path: str
    headers: Message
    body: bytes


class WebSite(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages: dict[str, Page] = {}
        self.visits: list[Visit] = []
        self.endpoint = ("127.0.0.1", self.server_port)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def serve(self, path, body=b"", content_type="text/html", *, status=200, **headers) -> str:
        """Put a page at a path, whatever the query, and return its address."""
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        content = body.encode() if isinstance(body, str) else body
        self.pages[path] = Page(content, status, {"Content-Type": content_type, **named})
        return self.url + path

    @property
    def paths(self) -> list[str]:
        return [visit.path for visit in self.visits]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.visits.append(Visit(self.command, self.path, self.headers, sent))
        page = self.server.pages.get(self.path.partition("?")[0], Page(status=404))
        with suppress(ConnectionError):
            if page.status is not None:
                self.send_response(page.status)
                length = {} if callable(page.body) else {"Content-Length": str(len(page.body))}
                for name, value in (length | page.headers).items():
                    self.send_header(name, value)
                self.end_headers()
            for chunk in page.body() if callable(page.body) else [page.body]:
                self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def web_site(tls=None) -> Iterator[WebSite]:
    with WebSite() as site:
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
