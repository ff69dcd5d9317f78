"""A stand-in for a chat model, on loopback. It follows a fixed plan, and stops at trouble."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

PLAN = [
    ("pick", {"object": "Fork"}),
    ("put", {"object": "Microwave"}),
    ("turn_on", {"object": "Microwave"}),
]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        replies = [json.dumps(m["content"]) for m in request["messages"] if m["role"] == "tool"]
        self.server.offered = {tool["function"]["name"] for tool in request["tools"]}
        self.server.heard += replies[-1:]
        message, reason = {"role": "assistant", "content": "I have done."}, "stop"
        if len(replies) < len(self.server.plan):
            tool, arguments = self.server.plan[len(replies)]
            function = {"name": tool, "arguments": json.dumps(arguments)}
            call = {"id": f"call_{len(replies)}", "type": "function", "function": function}
            message, reason = message | {"content": None, "tool_calls": [call]}, "tool_calls"
        body = json.dumps(
            {
                "id": "1",
                "object": "chat.completion",
                "created": 0,
                "model": request["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": reason}],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
            }
        ).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.url, server.heard = f"http://127.0.0.1:{server.server_port}/v1", []
    server.plan = PLAN
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FIREDRILL_PICTURES", "0")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
