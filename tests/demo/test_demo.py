"""The `demo` command."""

import os
import signal
import socket
from contextlib import closing

import pytest

from ls_tempura.demo.sample import MODEL, read_sample
from ls_tempura.studio.local import LocalStudio
from ls_tempura.studio.project import Project, projects
from tests.web.support import Command, choice, eventually


@pytest.fixture
def demo(tmp_path):
    """Starts demos whose environment names a Label Studio, and checks that nothing connected to it."""
    with socket.create_server(("127.0.0.1", 0)) as theirs:
        url = f"http://127.0.0.1:{theirs.getsockname()[1]}"
        environment = {"LABEL_STUDIO_URL": url, "LABEL_STUDIO_API_KEY": "theirs", "TEMPURA_HOME": str(tmp_path)}
        yield lambda *options: closing(Command(tmp_path / "log", "demo", "--port", "0", *options, **environment))
        theirs.setblocking(False)
        with pytest.raises(BlockingIOError):
            theirs.accept()


def test_the_sample_alone_needs_no_network_and_has_its_planted_mistakes_flagged(demo, no_network):
    with demo("--no-studio") as command, command.site() as site:
        flags = site.get("/api/sources/assistant-queries.csv/flags?limit=1000").json()["rows"]
        assert site.post("/setup", json={"project": "1.1"}).status_code == 400
        os.killpg(command.process.pid, signal.SIGINT)  # as Ctrl-C does
        assert command.process.wait(60) == 0
    eventually(lambda: not command.survivors(), 30)
    assert "Traceback" not in command.output
    assert no_network == []

    sample = read_sample()
    planted = set(sample["id"][(sample["label"] != "") & (sample["label"] != sample["intended_label"])])
    disputed = set(sample["id"][(sample["label"] == "") & (sample["annotator_1"] != "")])
    flagged = {flag["id"] for flag in flags}
    assert disputed and disputed <= flagged
    assert len(planted & flagged) >= 0.6 * max(len(planted), len(flagged - disputed))


@pytest.mark.studio
def test_the_demo_connects_its_own_label_studio_and_a_second_run_reuses_it(demo, tmp_path):
    def tabs(command):
        port = int(command.printed(r"Label Studio: +http://127.0.0.1:(\d+)", seconds=900)[1])
        studio = LocalStudio(tmp_path / "demo/label-studio", port)
        assert studio.password in command.output and studio.api_key not in command.output
        (project,) = (Project(studio.client(), one["id"]) for one in projects(studio.client()))
        assert [backend["state"] for backend in project.listed("ml/")] == ["CO"]
        return [view["data"]["title"] for view in project.listed("dm/views/")]

    with demo() as command:
        first_tabs = tabs(command)
        with command.site() as site:
            (source,) = site.get("/api/sources").json()["sources"]
            api = f"/api/sources/{source['id']}"
            flag = site.get(f"{api}/flags").json()["rows"][0]
            site.post(f"{api}/dismiss", json={"choices": [choice(flag)]}).raise_for_status()
    eventually(lambda: not command.survivors(), 30)
    assert "Label conflicts" in first_tabs
    assert (source["counts"]["queries"], source["model"]) == (len(read_sample(log=True)), MODEL)

    with demo() as command:
        assert tabs(command) == first_tabs
        with command.site() as site:
            assert site.get(f"{api}/flags", params={"id": flag["id"]}).json()["total"] == 0
