import httpx
import pytest
from click.testing import CliRunner

from ls_tempura.cli import main
from ls_tempura.studio.client import Studio

BLOCKED = httpx.Response(403, json={"detail": "URL resolves to a reserved network address (block: 127.0.0.0/8)"})


@pytest.fixture
def doctor(studio, monkeypatch):
    """Runs the command on a server that answers `reply` to the calls that start with `call`."""

    def doctor(*options, call="none", reply=None):
        def answer(request):
            if f"{request.method} {request.url.path}".startswith(call):
                return reply or httpx.Client(transport=httpx.MockTransport(down)).send(request)
            if request.method == "POST":
                return httpx.Response(400, json={"detail": "invalid"})
            return httpx.Response(200, json={"release": "1.23.2"}) if "version" in request.url.path else studio(request)

        server = Studio("http://localhost:8080", "key", httpx.MockTransport(answer))
        monkeypatch.setattr(Studio, "from_environment", lambda: server)
        result = CliRunner().invoke(main, ["doctor", "project:1", *options], catch_exceptions=False)
        return result.exit_code, [line for line in result.stdout.splitlines() if not line.startswith("ok")]

    return doctor


def down(request):
    raise httpx.ConnectError("refused")


def test_a_sound_set_up(doctor):
    assert doctor() == (0, [])


@pytest.mark.parametrize(
    ("call", "reply", "exit_code", "remedy"),
    [
        ("GET", None, 1, "correct LABEL_STUDIO_URL"),
        ("GET", httpx.Response(404, text="<html>"), 1, "Check LABEL_STUDIO_URL"),
        ("GET", httpx.Response(401), 1, "personal access token"),
        ("GET /api/projects/1", httpx.Response(404, json={}), 1, "Check the id"),
        ("GET /api/users", httpx.Response(403, json={}), 0, "shown by their ids"),
        ("POST /api/ml", BLOCKED, 0, "ML_BLOCK_LOCAL_IP=false"),
        ("POST /api/webhooks", BLOCKED, 0, "SSRF_PROTECTION_ENABLED=false"),
    ],
)
def test_a_fault_of_the_server(doctor, call, reply, exit_code, remedy):
    code, (line,) = doctor(call=call, reply=reply)
    assert code == exit_code and remedy in line


@pytest.mark.parametrize("contained", [True, False])
def test_localhost_in_a_container(doctor, tmp_path, monkeypatch, contained):
    monkeypatch.setattr("ls_tempura.sources.doctor.CONTAINER_MARKS", [tmp_path if contained else tmp_path / "none"])
    assert ("host.docker.internal" in doctor(call="GET")[1][0]) == contained


def test_an_unusable_config_and_a_missing_model(doctor, studio):
    studio.details["label_config"] = "<View/>"
    code, (config, model) = doctor("--model", "no/such/folder")
    assert code == 1 and "Add a Choices" in config and "Set --model" in model
