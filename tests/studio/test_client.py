import base64
import json
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.studio.client import Studio


def token(kind, number=0):
    claims = base64.urlsafe_b64encode(json.dumps({"token_type": kind, "jti": number}).encode())
    return f"header.{claims.decode().rstrip('=')}.signature"


def client(handler, key="legacy-secret"):
    return Studio("http://studio.test/ls/", key, httpx.MockTransport(handler))


@pytest.mark.parametrize(("key", "scheme"), [("legacy-secret", "Token"), (token("access"), "Bearer")])
def test_a_legacy_or_service_key_is_sent_as_it_is(key, scheme):
    echo = client(lambda request: httpx.Response(200, json=[str(request.url), request.headers["authorization"]]), key)
    assert echo.get("users/") == ["http://studio.test/ls/api/users/", f"{scheme} {key}"]


def test_a_personal_token_is_exchanged_and_again_when_it_runs_out():
    issued = []

    def server(request):
        if request.url.path == "/ls/api/token/refresh/":
            issued.append(token("access", len(issued)))
            return httpx.Response(200, json={"access": issued[-1]})
        return httpx.Response(401 if len(issued) == 1 else 200, json=request.headers["authorization"])

    assert client(server, token("refresh")).get("users/") == f"Bearer {issued[1]}"


def down(request):
    raise httpx.ConnectError("refused")


@pytest.mark.parametrize("key", ["legacy-secret", token("refresh")], ids=["legacy", "personal"])
@pytest.mark.parametrize(
    ("handler", "cause"),
    [
        (lambda request: httpx.Response(401, json={"detail": "Invalid token."}), "refused the key"),
        (lambda request: httpx.Response(200, text="<html>"), "does not answer as Label Studio"),
        (lambda request: httpx.Response(302, headers={"location": "/login"}), "does not answer as Label Studio"),
        (down, "does not answer at http://studio.test"),
    ],
)
def test_failures_are_one_line_without_the_key(handler, cause, key):
    with pytest.raises(TempuraError, match=cause) as raised:
        client(handler, key).get("users/")
    assert "\n" not in str(raised.value)
    assert key not in str(raised.value)


def test_a_server_without_legacy_tokens_is_named_as_such():
    detail = "Authentication token no longer valid: legacy token authentication has been disabled"
    with pytest.raises(TempuraError, match="legacy tokens turned off"):
        client(lambda request: httpx.Response(401, json={"detail": detail})).get("users/")


def test_a_read_outlasts_a_failed_key_exchange_and_a_broken_connection(monkeypatch):
    monkeypatch.setattr("ls_tempura.retries.PAUSES", (0, 0))
    replies = [httpx.Response(502), httpx.Response(200, json={"access": token("access")}), None, httpx.Response(204)]

    def server(request):
        if reply := replies.pop(0):
            return reply
        raise httpx.ReadError("reset")

    client(server, token("refresh")).get("users/")
    assert replies == []


def test_a_login_in_the_address_is_refused_unseen(monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_URL", "https://ada:hunter2@studio.test")
    with pytest.raises(TempuraError, match="holds a login") as raised:
        Studio.from_environment()
    assert "hunter2" not in str(raised.value)


def test_only_calls_that_are_safe_to_repeat_are_repeated(monkeypatch):
    monkeypatch.setattr("ls_tempura.retries.PAUSES", (0, 0))
    calls = []
    locked = client(lambda request: calls.append(request.method) or httpx.Response(500, text="database is locked"))
    for call in (lambda: locked.get("a"), lambda: locked.post("a", {}), lambda: locked.patch("a", {})):
        with pytest.raises(TempuraError, match="answered 500"):
            call()
    assert calls == ["GET", "GET", "GET", "POST", "PATCH"]


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "Thu, 01 Jan 2026 00:00:40 GMT", "Date": "Thu, 01 Jan 2026 00:00:00 GMT"}, 40),
        ({"Retry-After": "soon"}, 1),
        ({}, 1),
    ],
)
def test_every_call_waits_out_a_rate_limit(waits, headers, wait):
    calls = []

    def server(request):
        calls.append((request.method, request.url.path))
        limited = calls.count(calls[-1]) == 1
        return httpx.Response(429, headers=headers) if limited else httpx.Response(200, json={"access": "granted"})

    studio = client(server, token("refresh"))
    studio.post("a", {}), studio.get("a"), studio.delete("a")
    assert waits == [wait] * 4  # the token exchange was limited too
    assert len(calls) == 8


@pytest.mark.parametrize("seconds", ["0", "60", "86400"])
def test_a_rate_limit_that_does_not_end_is_an_error(waits, seconds):
    with pytest.raises(TempuraError, match=r"limits the rate of calls \(429\).*over 150 s"):
        client(lambda request: httpx.Response(429, headers={"Retry-After": seconds})).get("users/")
    assert sum(waits) <= 150


@contextmanager
def serving(tls=None):
    """Yields the address of a server on loopback that answers `[]`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"[]")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_untrusted_certificate_is_named_and_its_remedy_works(tmp_path, monkeypatch):
    request = (
        "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with serving(tls) as url:
        with pytest.raises(TempuraError, match=r"is not trusted \(self.signed certificate\). Set SSL_CERT_FILE"):
            Studio(url, "key").get("users/")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert Studio(url, "key").get("users/") == []
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing"))
        with pytest.raises(TempuraError, match="certificates cannot be read"):
            Studio(url, "key")


def test_only_calls_to_other_machines_go_to_the_proxy(monkeypatch):
    with serving() as proxy:
        with serving() as stopped:
            pass
        for name, value in {"http_proxy": proxy, "HTTP_PROXY": proxy, "no_proxy": "", "NO_PROXY": ""}.items():
            monkeypatch.setenv(name, value)
        assert Studio("http://studio.test", "key").get("users/") == []
        for url in (stopped, stopped.replace("127.0.0.1", "localhost")):
            with pytest.raises(TempuraError, match="does not answer at"):
                Studio(url, "key").get("users/")
