import logging
import re

import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.live.registry import LiveSources
from ls_tempura.web.app import create_app
from ls_tempura.web.config import ServerConfig, start_logging
from tests.web.support import BEARER, TOKEN

CREDENTIALS = ("studio", "pässword")


def client_of(**settings):
    return create_app(LiveSources(), ServerConfig(token=TOKEN, **settings)).test_client()


def test_every_route_of_the_site_needs_the_token():
    client = client_of(credentials=CREDENTIALS)
    rules = [rule for rule in client.application.url_map.iter_rules() if not re.match("backend|static", rule.endpoint)]
    assert len(rules) > 20
    for rule in rules:
        path, method = re.sub("<.*?>", "x", rule.rule), min(rule.methods - {"HEAD", "OPTIONS"})
        for given in {}, {"headers": {"Authorization": "Bearer wrong"}}, {"auth": CREDENTIALS}:
            assert client.open(f"{path}?token=wröng", method=method, **given).status_code == 401, rule


def test_the_link_trades_the_token_for_a_cookie_that_does_not_hold_it():
    client = client_of()
    response = client.get(f"/?token={TOKEN}&q=x")
    assert response.location == "/?q=x"
    cookie = response.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and TOKEN not in cookie
    page = client.get("/")
    assert "No source yet" in page.text and TOKEN not in page.text
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_a_cookie_alone_cannot_act():
    client = client_of()
    page = client.get(f"/?token={TOKEN}", follow_redirects=True)
    csrf = re.search('name="csrf-token" content="(.+?)"', page.text)[1]
    assert client.post("/api/sources/x/undo", json={}).status_code == 403
    assert client.post("/api/sources/x/undo", json={}, headers={"X-CSRF-Token": csrf}).status_code == 404


@pytest.mark.parametrize(
    ("site", "destination", "path", "status"),
    [
        ("same-origin", "empty", "/api/sources", 200),
        ("cross-site", "document", "/", 200),
        ("cross-site", "document", "/api/sources", 403),
        ("same-site", "empty", "/api/sources", 403),
        ("same-site", "iframe", "/", 403),
    ],
)
def test_another_site_can_only_link_to_a_page(site, destination, path, status):
    client = client_of()
    client.get(f"/?token={TOKEN}")
    response = client.get(path, headers={"Sec-Fetch-Site": site, "Sec-Fetch-Dest": destination})
    assert response.status_code == status and "Access-Control-Allow-Origin" not in response.headers


def test_a_browser_without_the_token_is_asked_for_it():
    page = client_of().get("/", headers={"Accept": "text/html,*/*;q=0.8"})
    assert page.status_code == 401 and 'name="token"' in page.text


@pytest.mark.parametrize("path", ["/api/sources", "/health"])
@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9090", 200), ("[::1]:9090", 200), ("tempura.example", 200), ("other.example", 400), ("[", 400)],
)
def test_only_known_host_names_are_answered(path, host, status):
    client = client_of(names=("tempura.example",))
    assert client.get(path, headers=BEARER, environ_overrides={"HTTP_HOST": host}).status_code == status


@pytest.mark.parametrize(
    ("method", "path"), [("GET", "/health"), ("POST", "/setup"), ("POST", "/predict"), ("POST", "/webhook")]
)
def test_the_backend_asks_for_its_credentials(method, path):
    client, body = client_of(credentials=CREDENTIALS), {"action": "START_TRAINING"}
    for given in {}, {"auth": ("studio", "wrong")}, {"headers": BEARER}:
        assert client.open(path, method=method, json=body, **given).status_code == 401
    assert client.open(path, method=method, json=body, auth=CREDENTIALS).status_code in (200, 400)


def test_a_backend_with_no_credentials_answers_only_this_machine():
    assert client_of().get("/health", environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 403


def test_other_addresses_than_loopback_need_credentials():
    assert ServerConfig.from_environment().host == "127.0.0.1"
    with pytest.raises(TempuraError, match="BASIC_AUTH_USER"):
        ServerConfig(host="0.0.0.0")
    assert "pässword" not in repr(ServerConfig(host="0.0.0.0", credentials=CREDENTIALS))


@pytest.mark.parametrize("name", ["BASIC_AUTH_USER", "BASIC_AUTH_PASS", "TEMPURA_TOKEN"])
def test_half_set_credentials_and_a_weak_token_are_errors(monkeypatch, name):
    monkeypatch.setenv(name, "abc")
    with pytest.raises(TempuraError, match=name):
        ServerConfig.from_environment()


def test_the_log_has_no_control_characters_and_no_requests_of_libraries(monkeypatch, capsys):
    monkeypatch.setenv("LOG_LEVEL", "debug")
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.getLogger("ls_tempura"), "level", logging.NOTSET)
    start_logging()
    logging.getLogger("ls_tempura.tabs").debug("add the tab %s", "a\x1b[2J\nb")
    logging.getLogger("httpcore").debug("Authorization: Token the-key")
    assert re.fullmatch(r"\S+ add the tab a \[2J b\n", capsys.readouterr().err)
