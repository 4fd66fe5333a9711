import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(autouse=True)
def _no_inherited_settings(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "GCSD_ENGINE"):
        monkeypatch.delenv(name, raising=False)


class Service(ThreadingHTTPServer):
    """A stand-in for an endpoint. Each answer is a text to stream, or a function of the handler; the last repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers, self.requests, self.closing = ["Hello."], [], threading.Event()
        self.lock = threading.Lock()

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with self.server.lock:
            self.server.requests.append(self)
            answers = self.server.answers
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
        self.stream(answer) if isinstance(answer, str) else answer(self)

    def start(self, status=200, kind="text/event-stream", **headers):
        self.send_response(status)
        for name, value in {"content_type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def stream(self, text, finish="stop"):
        self.start()
        size = max(3, len(text) // 20)
        choices = [{"delta": {"content": text[start : start + size]}} for start in range(0, len(text), size)]
        for choice in [*choices, {"delta": {}, "finish_reason": finish}]:
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def refuse(self, status, message="No.", code=None, **headers):
        self.start(status, "application/json", **headers)
        self.wfile.write(json.dumps({"error": {"message": message, "code": code}}).encode())

    def log_message(self, *_):
        pass


def _serve():
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


service = pytest.fixture(_serve, name="service")
other_service = pytest.fixture(_serve, name="other_service")
