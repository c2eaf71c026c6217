"""A real MCP server, run as `mcp_program.py FOLDER [http]`. `mcp_server.py` steers it through that folder.

It uses only the standard library, because the SDK takes a second to import.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path

FOLDER = Path(sys.argv[1])


def script():
    return json.loads((FOLDER / "script.json").read_text())


def record(name, entry):
    with (FOLDER / f"{name}.jsonl").open("a") as file:
        file.write(json.dumps(entry) + "\n")


def misbehave(method):
    while script()["faults"].get(method) == "hang":
        time.sleep(0.02)
    fault = script()["faults"].get(method)
    if fault == "crash":
        print(script()["last_words"], file=sys.stderr, flush=True)
        os._exit(1)
    time.sleep(fault or 0)


def answer(message):
    method, params = message.get("method"), message.get("params", {})
    if "id" not in message or method is None:
        return None
    if method == "tools/call":
        record("calls", {"tool": params["name"], "arguments": params.get("arguments", {})})
    misbehave(method)
    return {"jsonrpc": "2.0", "id": message["id"], **outcome(method, params)}


def outcome(method, params):
    match method:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
            return {"result": {"protocolVersion": "2025-06-18", **about}}
        case "tools/list":
            tools, start = script()["tools"], int(params.get("cursor") or 0)
            more = {"nextCursor": str(start + 2)} if tools[start + 2 :] else {}
            return {"result": {"tools": tools[start : start + 2], **more}}
        case "tools/call":
            text = f"{params['name']} ran with {json.dumps(params.get('arguments', {}), ensure_ascii=False)}"
            return script()["reply"] or {"result": {"content": [{"type": "text", "text": text}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


def serve_stdio():
    writing = threading.Lock()

    def respond(line):
        if reply := answer(json.loads(line)):
            with writing:
                print(json.dumps(reply), flush=True)

    for line in sys.stdin:
        threading.Thread(target=respond, args=[line], daemon=True).start()
    if script()["stays_after_input_ends"]:
        time.sleep(60)


def serve_http():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if any(self.headers[name] != value for name, value in script()["required_headers"].items()):
                return self.send(401, f"Refused: {self.headers}")
            reply = answer(message)
            if status := script()["statuses"].get(message.get("method")):
                return self.send(status, "Trouble")
            return self.send(200, f"data: {json.dumps(reply)}\n\n") if reply else self.send(202, "")

        def send(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "text/event-stream" if status == 200 else "text/plain")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", script()["port"]), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()


record("starts", {"pid": os.getpid(), "environment": dict(os.environ)})
misbehave("start")
serve_http() if sys.argv[2:] == ["http"] else serve_stdio()
os._exit(0)
