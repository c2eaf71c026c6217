"""A scripted model on loopback that speaks OpenAI's, Anthropic's and Ollama's wire formats.

with ModelServer() as model:
    model.queue(Failure(503), Script(["Hel", 0.1, "lo"]))
    ...
    assert model.calls[-1].question.endswith("Hi")

    model.queue(Use("search_memory", {"query": "tea"}), "You like oolong.")
    ...
    assert "search_memory" in model.calls[0].tools and "oolong" in model.calls[1].results[0]
"""

import json
import math
import re
import selectors
import socket
import threading
import zlib
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .model_formats import AnthropicFormat, OllamaFormat, OpenAIFormat
from .model_rules import broken_rule
from .model_script import STALL, Failure, ModelCall, Raw, Script, Think, Use, Used, count_tokens
from .sounds import Sound

__all__ = [
    "STALL",
    "SUMMARY_MODEL",
    "Failure",
    "ModelCall",
    "ModelServer",
    "Raw",
    "Script",
    "Think",
    "Use",
    "Used",
    "count_tokens",
]

SUMMARY_MODEL = "summary"
FACTS_SHAPE = '{"facts": ['


def bag_of_words(text, dimensions=64):
    """A vector that is close to those of texts with the same words."""
    vector = [0.0] * dimensions
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % dimensions] += 1
    length = math.hypot(*vector)
    return [value / length for value in vector]


class ModelServer:
    """A response is a string, a `Use`, a `Script` or a `Failure`."""

    def __init__(self, port=0):
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.model = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.reset()

    def reset(self):
        self.calls = []
        self.summary_calls = []
        self.fact_calls = []
        self.embedded = []
        self.sounds = []
        self.transcribe: Callable = lambda sound: "Here is what I said."
        """From a `Sound` to its words, to a whole answer as a dict, or to a `Failure`."""
        self.respond: Callable = lambda call: "Here is my answer."
        self.respond_summary: Callable = lambda call: "A short summary."
        self.respond_facts: Callable = lambda call: '{"facts": []}'
        self.embed = bag_of_words
        """From a text to its vector, or to a `Failure`."""
        self.models = ["test"]
        self.key = None
        """If set, a request without it is refused."""
        self.window = None
        """If set, a longer prompt is refused."""
        self.declared_window = None
        self.sees_images = None
        """If False, the server says so when asked, and refuses images."""
        self.takes_tools = None
        """If False, the server refuses tools. If not None, it says which when asked."""
        self._queued = deque()

    def queue(self, *responses):
        """Responses (or callables like `respond`) for the next answers, one each."""
        self._queued.extend(responses)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        self.drop_connections()

    def drop_connections(self):
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def response_to(self, call, wire):
        is_summary = call.model == SUMMARY_MODEL
        is_for_facts = FACTS_SHAPE in call.prompt and '"quote"' in call.prompt
        (self.fact_calls if is_for_facts else self.summary_calls if is_summary else self.calls).append(call)
        if self.window and (tokens := count_tokens(call.prompt)) > self.window:
            return Failure(400, *wire.too_long(tokens, self.window))
        if self.sees_images is False and call.images:
            return Failure(400, "This model does not support image input.")
        if self.takes_tools is False and call.tools:
            return Failure(400, f"{call.model} does not support tools")
        if rule := broken_rule(call, wire):
            return Failure(400, rule, "invalid_request_error")
        if is_for_facts:
            return self.respond_facts(call)
        if is_summary:
            return self.respond_summary(call)
        try:
            response = self._queued.popleft()
        except IndexError:
            response = self.respond
        return response(call) if callable(response) else response


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.connections = set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    @property
    def model(self):
        return self.server.model

    def log_message(self, *arguments):
        pass

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def do_GET(self):
        self.route(None)

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) == length:
            is_form = self.path.endswith("/audio/transcriptions")
            self.route(Sound.parse(self.headers, body) if is_form else json.loads(body))

    def route(self, body):
        path = self.path.partition("?")[0]
        if path.startswith("/api/"):
            self.format = OllamaFormat
        else:
            self.format = AnthropicFormat if "anthropic-version" in self.headers else OpenAIFormat
        key = self.headers["X-Api-Key"] or self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.model.key and key != self.model.key:
            self.fail(Failure(401, f"Incorrect API key provided: {key}"))
        elif path in ("/v1/chat/completions", "/v1/messages", "/api/chat"):
            self.chat(ModelCall(body, self.headers))
        elif path == "/v1/audio/transcriptions":
            self.transcription(body)
        elif path in ("/v1/embeddings", "/api/embed"):
            self.embeddings(body["input"])
        elif (description := self.describe(path)) is not None:
            self.send_json(200, description)
        else:
            self.fail(Failure(404, "No such path."))

    def describe(self, path):
        names, window, sees = self.model.models, self.model.declared_window, self.model.sees_images
        takes = self.model.takes_tools
        if path == "/api/tags":
            return {"models": [{"name": name, "model": name} for name in names]}
        if path == "/api/ps":
            return {"models": [{"name": name, "model": name, "context_length": window} for name in names]}
        if path == "/api/show":
            able = {"completion": True, "vision": sees, "tools": takes is not False}
            capabilities = None if sees is takes is None else [name for name in able if able[name]]
            trained = {"general.architecture": "llama", "llama.context_length": window}
            return {"model_info": trained, "capabilities": capabilities}
        if self.format is AnthropicFormat:
            facts = {"type": "model", "max_input_tokens": window}
            if sees is not None:
                facts["capabilities"] = {"image_input": {"supported": sees}}
        else:
            facts = {"object": "model", "meta": {"n_ctx": window}}
            if sees is not None:
                facts["architecture"] = {"input_modalities": ["text", "image"] if sees else ["text"]}
            if takes is not None:
                facts["supported_parameters"] = ["max_tokens", "tools"] if takes else ["max_tokens"]
        if path == "/v1/models":
            return {"object": "list", "data": [{"id": name, **facts} for name in names], "has_more": False}
        if path.startswith("/v1/models/"):
            return {"id": path.removeprefix("/v1/models/"), **facts}
        return None

    def transcription(self, sound):
        self.model.sounds.append(sound)
        answer = self.model.transcribe(sound)
        if isinstance(answer, Failure):
            self.fail(answer)
        else:
            self.send_json(200, answer if isinstance(answer, dict) else {"text": answer})

    def embeddings(self, texts):
        self.model.embedded.extend(texts)
        vectors = [self.model.embed(text) for text in texts]
        if failures := [vector for vector in vectors if isinstance(vector, Failure)]:
            self.fail(failures[0])
        elif self.format is OllamaFormat:
            self.send_json(200, {"embeddings": vectors})
        else:
            data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
            self.send_json(200, {"object": "list", "data": data})

    def chat(self, call):
        wire = self.format(call)
        response = self.model.response_to(call, wire)
        if isinstance(response, Failure):
            self.fail(response)
            return
        response = Script([response]) if isinstance(response, Use) else response
        script = Script(re.findall(r"\S+\s*|\s+", response)) if isinstance(response, str) else response
        try:
            self.send_response(200)
            self.send_header("Content-Type", wire.content_type)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            for events in filter(None, self.play(script, call, wire)):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(events.encode()), events.encode()))
            self.wfile.write(b"0\r\n\r\n")
        except ConnectionError:
            call.closed.set()
            raise

    def play(self, script, call, wire):
        prompt_tokens = (
            count_tokens(call.prompt) if script.prompt_tokens == "counted" else script.prompt_tokens
        )
        said = []
        yield wire.opening(prompt_tokens)
        for step in script.steps:
            match step:
                case str():
                    said.append(step)
                    yield wire.text(step)
                case Think():
                    yield wire.thought(step)
                case Use():
                    yield wire.use(step)
                case Raw():
                    yield step.text
                case Failure():
                    yield wire.interruption(step)
                    return
                case int() | float():
                    self.listen_for_hang_up(step)
                case _:
                    while not step.wait(0.02):
                        self.listen_for_hang_up(0)
        if script.finish:
            yield wire.ending(script.finish, prompt_tokens, count_tokens("".join(said)))

    def listen_for_hang_up(self, seconds):
        """A client that is reading a stream sends nothing, so a readable socket is a closed one."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            if selector.select(seconds):
                raise ConnectionResetError

    def fail(self, failure):
        headers = {} if failure.retry_after is None else {"Retry-After": failure.retry_after}
        self.send_json(failure.status, self.format().error(failure), headers)

    def send_json(self, status, data, headers=None):
        body = json.dumps(data).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
