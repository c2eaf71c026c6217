"""The three wire formats that the model server speaks. One instance writes one response."""

import json
import secrets


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


class OpenAIFormat:
    content_type = "text/event-stream"

    def __init__(self, call=None):
        self.call = call
        self.uses = 0

    def _chunk(self, choices, **more):
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0, "model": self.call.model}
        return _event({**head, "choices": choices, **more})

    def _delta(self, finish=None, **delta):
        return self._chunk([{"index": 0, "delta": delta, "finish_reason": finish}])

    def opening(self, prompt_tokens):
        return self._delta(role="assistant", content="")

    def text(self, text):
        return self._delta(content=text)

    def thought(self, think):
        return self._delta(reasoning_content=think.text)

    def use(self, use):
        head = {"id": use.id or f"call_{secrets.token_hex(6)}", "type": "function"}
        if use.signature:
            head["extra_content"] = {"google": {"thought_signature": use.signature}}
        parts = [{**head, "function": {"name": use.name, "arguments": ""}}]
        parts += [{"function": {"arguments": half}} for half in _halves(use.text)]
        self.uses += 1
        return "".join(self._delta(tool_calls=[{"index": self.uses - 1, **part}]) for part in parts)

    def ending(self, finish, prompt_tokens, reply_tokens):
        events = self._delta("tool_calls" if finish == "stop" and self.uses else finish)
        if prompt_tokens is not None and self.call.body.get("stream_options", {}).get("include_usage"):
            events += self._chunk(
                [], usage={"prompt_tokens": prompt_tokens, "completion_tokens": reply_tokens}
            )
        return events + "data: [DONE]\n\n"

    def error(self, failure):
        return {"error": {"message": failure.message, "type": "error", "code": failure.code}}

    def interruption(self, failure):
        return _event(self.error(failure))

    def too_long(self, tokens, window):
        message = (
            f"This model's maximum context length is {window} tokens. "
            f"However, your messages resulted in {tokens} tokens."
        )
        return message, "context_length_exceeded"


class AnthropicFormat:
    content_type = "text/event-stream"

    def __init__(self, call=None):
        self.call = call
        self.block = None
        self.index = -1

    def _event(self, kind, **data):
        return _event({"type": kind, **data}, kind)

    def _close_block(self):
        return self._event("content_block_stop", index=self.index) if self.block else ""

    def _open_block(self, block, **fields):
        events = self._close_block()
        self.block, self.index = block, self.index + 1
        opened = {"type": block, **fields}
        return events + self._event("content_block_start", index=self.index, content_block=opened)

    def _add(self, kind, **fields):
        return self._event("content_block_delta", index=self.index, delta={"type": f"{kind}_delta", **fields})

    def _delta(self, block, text):
        events = "" if block == self.block else self._open_block(block, **{block: ""})
        return events + self._add(block, **{block: text})

    def opening(self, prompt_tokens):
        usage = {"input_tokens": prompt_tokens, "output_tokens": 1}
        if prompt_tokens and "cache_control" in json.dumps(self.call.body):
            read, written = prompt_tokens * 3 // 4, prompt_tokens // 8
            usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"] = read, written
            usage["input_tokens"] -= read + written
        message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "usage": usage}
        return self._event("message_start", message={**message, "model": self.call.model})

    def text(self, text):
        return self._delta("text", text)

    def thought(self, think):
        events = self._delta("thinking", think.text)
        return events + (self._add("signature", signature=think.signature) if think.signature else "")

    def use(self, use):
        id = use.id or f"toolu_{secrets.token_hex(6)}"
        events = self._open_block("tool_use", id=id, name=use.name, input={})
        return events + "".join(self._add("input_json", partial_json=half) for half in _halves(use.text))

    def ending(self, finish, prompt_tokens, reply_tokens):
        whole = "tool_use" if self.block == "tool_use" else "end_turn"
        reason = {"stop": whole, "length": "max_tokens"}.get(finish, finish)
        return (
            self._close_block()
            + self._event(
                "message_delta", delta={"stop_reason": reason}, usage={"output_tokens": reply_tokens}
            )
            + self._event("message_stop")
        )

    def error(self, failure):
        return {"type": "error", "error": {"type": failure.code or "api_error", "message": failure.message}}

    def interruption(self, failure):
        return _event(self.error(failure), "error")

    def too_long(self, tokens, window):
        return f"prompt is too long: {tokens} tokens > {window} maximum", "invalid_request_error"


class OllamaFormat:
    content_type = "application/x-ndjson"

    def __init__(self, call=None):
        self.call = call

    def _line(self, message, **more):
        message = {"role": "assistant", "content": "", **message}
        return json.dumps({"model": self.call.model, "message": message, "done": False, **more}) + "\n"

    def opening(self, prompt_tokens):
        return ""

    def text(self, text):
        return self._line({"content": text})

    def thought(self, think):
        return self._line({"thinking": think.text})

    def use(self, use):
        call = {"function": {"name": use.name, "arguments": use.arguments}}
        return self._line({"tool_calls": [{**call, "id": use.id} if use.id else call]})

    def ending(self, finish, prompt_tokens, reply_tokens):
        return self._line(
            {}, done=True, done_reason=finish, prompt_eval_count=prompt_tokens, eval_count=reply_tokens
        )

    def error(self, failure):
        return {"error": failure.message}

    def interruption(self, failure):
        return json.dumps(self.error(failure)) + "\n"

    def too_long(self, tokens, window):
        return "the input length exceeds the context length", None
