import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import settings as hypothesis_settings

from tests.wire import KEY

hypothesis_settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_settings(monkeypatch):
    """Whatever a test connects to or exports is forgotten afterwards."""
    monkeypatch.setattr("toolcall_lab.settings._connected", None)
    monkeypatch.setenv("TOOLCALL_LANGUAGE", "")
    monkeypatch.delenv("TOOLCALL_LANGUAGE")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def course(tmp_path, monkeypatch):
    """An empty course folder as the working directory, where .env decides the mode."""
    (tmp_path / ".env.example").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TOOLCALL_MODE")
    return tmp_path


class Server(ThreadingHTTPServer):
    """Answers each request with the next thing queued, and keeps what it was sent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.queue = []
        self.default = None
        self.finished = threading.Event()

    def send(self, body, status=200, kind="application/json", **headers):
        """The body is JSON, bytes, or a generator of bytes that is sent as it yields."""
        self.queue.append((body, status, {"content-type": kind, **headers}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        self.server.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=sent))
        body, status, headers = self.server.queue.pop(0) if self.server.queue else self.server.default(sent)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        body = json.dumps(body).encode() if isinstance(body, dict | list | str) else body
        with suppress(ConnectionError):
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=(0.005,), daemon=True).start()
        yield running
        running.finished.set()
        running.shutdown()


@pytest.fixture
def live(course, server):
    """The server, named as the provider in the course's .env."""
    lines = [f"OPENAI_BASE_URL={server.url}/v1", f"OPENAI_API_KEY={KEY}", "OPENAI_MODEL=mock-model"]
    (course / ".env").write_text("\n".join(["TOOLCALL_MODE=live", "TOOLCALL_WEATHER=sample", *lines, ""]))
    return server
