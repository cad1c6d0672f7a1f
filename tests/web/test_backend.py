"""The protocol with no Label Studio. `test_label_studio.py` has it with one."""

import pytest

from tests.web.support import server

TASKS = [{"id": 1, "data": {"text": "play some jazz"}}, {"id": 2, "data": {}}]


@pytest.fixture(scope="module")
def client():
    with server() as (_, client):
        yield client


def test_health_is_json(client):
    assert client.get("/health").json() == {"status": "UP"}


def test_an_unknown_project_gets_an_abstention_for_each_task(client):
    assert client.post("/predict", json={"project": "7.1798878922", "tasks": TASKS}).json() == {"results": [[], []]}


def test_an_event_cannot_connect_a_project(client):
    assert client.post("/webhook", json={"action": "ANNOTATION_CREATED", "project": {"id": 7}}).json() == {}
    assert client.get("/api/sources").json() == {"sources": []}


def test_setup_names_the_missing_setting_and_ignores_the_address_in_the_request(client, monkeypatch):
    monkeypatch.delenv("LABEL_STUDIO_URL", raising=False)
    body = {"project": "7.1", "hostname": str(client.base_url), "access_token": "theirs"}
    response = client.post("/setup", json=body)
    assert response.status_code == 400 and "LABEL_STUDIO_URL" in response.json()["error"]


@pytest.mark.parametrize(
    "sent",
    [
        {"content": '{"project": "1", "tasks": []}', "headers": {"Content-Type": "text/plain"}},
        {"content": "[" * 100_000, "headers": {"Content-Type": "application/json"}},
        {"json": []},
        {"json": {"project": "1"}},
        {"json": {"project": "1", "tasks": [None]}},
        {"json": {"project": "one", "tasks": TASKS}},
    ],
)
def test_a_malformed_call_gets_one_line(client, sent):
    response = client.post("/predict", **sent)
    assert response.status_code == 400 and "\n" not in response.json()["error"]
