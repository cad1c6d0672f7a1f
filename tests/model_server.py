"""A model's HTTP server on this machine, with scripted answers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest


@pytest.fixture
def model_server(monkeypatch):
    """Gives each (status, body) of `answers` in turn, repeating the last, and lists the `calls`. Status 0 hangs up."""
    state = SimpleNamespace(answers=[], calls=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, answer = state.answers[min(len(state.calls), len(state.answers) - 1)]
            state.calls.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            if status:
                self.send_response(status)
                self.end_headers()
                self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    monkeypatch.setattr("ls_tempura.retries.PAUSES", (0,))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield state
        server.shutdown()
