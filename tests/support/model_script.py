"""What a test tells the model server to say, and what the server remembers of each call."""

import base64
import json
import math
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message

STALL = threading.Event()
"""A gate that nobody opens: the model stays silent until the client hangs up."""


@dataclass(frozen=True)
class Think:
    """Reasoning, sent in the format's own field for it. Only Anthropic's has a signature."""

    text: str
    signature: str = ""


@dataclass(frozen=True)
class Use:
    """A call of a tool. Several in one script are parallel. A string of `arguments` is sent as it stands."""

    name: str
    arguments: dict | str = field(default_factory=dict)
    id: str = ""
    """Made up if not given."""
    signature: str = ""
    """Gemini's thought signature, in OpenAI's format."""

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass(frozen=True)
class Used:
    """An earlier call that a request holds, with its result."""

    name: str
    arguments: dict
    result: str
    is_error: bool = False
    """Only Anthropic's format has a field for this."""


@dataclass(frozen=True)
class Raw:
    """Bytes for the stream as they stand, for what only some servers send."""

    text: str


@dataclass(frozen=True)
class Failure:
    """An error in the caller's format. As a step of a script, it arrives in mid-stream."""

    status: int
    message: str = "The model failed."
    code: str | None = None
    retry_after: float | str | None = None


@dataclass(frozen=True)
class Script:
    """Steps are chunks of text, `Think`, `Use`, `Raw`, seconds to pause, an event, `STALL` or a `Failure`.

    With `finish=None` the stream closes cleanly but without its end.
    """

    steps: Iterable
    prompt_tokens: int | str | None = "counted"
    finish: str | None = "stop"


def count_tokens(text):
    """The scripted model's tokenizer: four ASCII characters, or one of any other, make a token."""
    ascii_characters = len(text.encode("ascii", "ignore"))
    return math.ceil(ascii_characters / 4) + len(text) - ascii_characters


@dataclass
class ModelCall:
    """One request for an answer, read the same way whichever format it came in."""

    body: dict
    headers: Message
    closed: threading.Event = field(default_factory=threading.Event)
    """Set when the client hangs up before the end of the stream."""

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        system = [{"role": "system", "content": self.body["system"]}] if self.body.get("system") else []
        return [
            {"role": message["role"], "content": _text(message)} for message in system + self.body["messages"]
        ]

    @property
    def tools(self):
        """The schema of each tool that the request describes, by name."""
        described = [tool.get("function", tool) for tool in self.body.get("tools", [])]
        return {tool["name"]: tool.get("parameters", tool.get("input_schema")) for tool in described}

    @property
    def may_call(self):
        return bool(self.tools) and self.body.get("tool_choice") not in ("none", {"type": "none"})

    @property
    def used(self):
        """The calls that the request holds in the format's own fields, each as a `Used`."""
        calls = [call for message in self.body["messages"] for call in calls_in(message)]
        results = [result for message in self.body["messages"] for result in results_in(message)]
        return [
            Used(name, json.loads(given) if isinstance(given, str) else given, _text(result), _failed(result))
            for (_, name, given), (_, result) in zip(calls, results, strict=True)
        ]

    @property
    def results(self):
        return [used.result for used in self.used]

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.messages)

    @property
    def question(self):
        return self.messages[-1]["content"]

    @property
    def images(self):
        """The bytes of every image that was sent."""
        encoded = []
        for message in self.body["messages"]:
            encoded += message.get("images", [])
            for part in _parts(message):
                if part["type"] == "image_url":
                    encoded.append(part["image_url"]["url"].partition(",")[2])
                elif part["type"] == "image":
                    encoded.append(part["source"]["data"])
        return [base64.b64decode(image) for image in encoded]


def calls_in(message):
    """The id, name and arguments of each call in a message of any format."""
    functions = [(call.get("id"), call["function"]) for call in message.get("tool_calls", [])]
    return [(id, function["name"], function["arguments"]) for id, function in functions] + [
        (part["id"], part["name"], part["input"]) for part in _parts(message) if part["type"] == "tool_use"
    ]


def results_in(message):
    """Each result in a message of any format, after the id of its call."""
    if message["role"] == "tool":
        return [(message.get("tool_call_id"), message)]
    return [(part["tool_use_id"], part) for part in _parts(message) if part["type"] == "tool_result"]


def _failed(result):
    return result.get("is_error", False)


def _text(message):
    return "".join(part.get("text", "") for part in _parts(message))


def _parts(message):
    """The parts of a message, and those inside each of its results."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [inner for part in content for inner in [part, *(_parts(part) if "content" in part else [])]]
