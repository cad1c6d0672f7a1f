"""The whole loop, through the commands, against a real Label Studio."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from click.testing import CliRunner

from ls_tempura.cli import main
from ls_tempura.studio.project import Project, create_project
from tests.studio.fake import CONFIG, region

pytestmark = pytest.mark.studio

CITIES = [
    "Paris",
    "London",
    "Berlin",
    "Madrid",
    "Rome",
    "Tokyo",
    "Boston",
    "Chicago",
    "Dublin",
    "Vienna",
    "Oslo",
    "Lima",
]
GENRES = ["jazz", "rock", "blues", "reggae", "pop", "soul", "folk", "techno", "disco", "country", "punk", "metal"]
QUERIES = {
    **{f"what is the weather in {city}": "weather" for city in CITIES},
    **{f"play some {genre} music": "music" for genre in GENRES},
    **{f"set a timer for {minutes} minutes": "timer" for minutes in range(2, 14)},
}
WRONG, UNLABELLED = "what is the weather in Rome", "what is the weather in Cairo"


@contextmanager
def backend(version, label=None):
    """An ML backend that answers `label` for every task, or abstains."""
    prediction = {"result": [region(label)], "score": 1, "model_version": version} if label else []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"model_version": version, "results": [prediction]}).encode())

        do_GET = do_POST

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def project(label_studio):
    labels = QUERIES | {WRONG: "music"}
    tasks = [{"data": {"text": t, "from": "web"}, "annotations": [{"result": [region(labels[t])]}]} for t in labels]
    client = label_studio.client()
    return Project(client, create_project(client, "Queries", CONFIG, [*tasks, {"data": {"text": UNLABELLED}}]))


@pytest.fixture
def run(label_studio, project):
    def run(command, *arguments, key=label_studio.api_key, exit_code=0):
        environment = label_studio.environment | {"LABEL_STUDIO_API_KEY": key}
        words = [command, f"project:{project.id}", *map(str, arguments)]
        result = CliRunner().invoke(main, words, env=environment, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return run


@pytest.fixture
def writes(monkeypatch):
    """The requests from now on that change something."""
    sent, send = [], httpx.Client.send

    def watched(client, request, **options):
        if request.method != "GET" and "/token/" not in request.url.path:
            sent.append(f"{request.method} {request.url.path}")
        return send(client, request, **options)

    monkeypatch.setattr(httpx.Client, "send", watched)
    return sent


def content(project):
    kept = ("id", "result", "completed_by", "ground_truth", "was_cancelled")
    return {t["id"]: (t["data"], [[a[key] for key in kept] for a in t["annotations"]]) for t in project.tasks()}


def tabs(project):
    """Each tab's task ids, in the order that Label Studio shows them."""
    pages = {v["data"]["title"]: project.studio.get("tasks/", view=v["id"]) for v in project.listed("dm/views/")}
    return {title: [task["id"] for task in page["tasks"]] for title, page in pages.items()}


def predictions(project):
    return [(p["task"], p["model_version"], p["result"][0]["value"]["choices"]) for p in project.predictions()]


def test_connect_sync_fix_undo_and_purge(label_studio, project, run, writes):
    original = content(project)
    ids = {data["text"]: id for id, (data, _) in original.items()}
    wrong = ids[WRONG]

    with backend("ls-tempura") as url:
        run("connect", "--url", url, "--dry-run")
        assert "Label conflicts" in run("sync", "--dry-run").output
        assert writes == []
        run("connect", "--url", url)
        assert [entry["url"] for entry in project.listed("ml/") + project.listed("webhooks/")] == [
            url,
            f"{url}/webhook",
        ]

        run("sync")
        run("tab", "... (jazz|rock) ...")
        shown = tabs(project)
        assert shown.pop("All tasks") == list(original)
        assert shown.pop("Label conflicts") == [wrong]
        assert len(shown) >= 4
        for pattern, members in shown.items():
            matched = json.loads(run("match", pattern, "--format", "json").stdout)
            assert members == sorted(int(row["id"]) for row in matched) != []
        data = {id: data for id, (data, _) in content(project).items()}
        assert "weather" in data[wrong]["tempura_template"]
        assert "weather" in data[wrong]["tempura_reason"]
        assert [id for id in data if "tempura_score" in data[id]] == [wrong]
        assert predictions(project) == [(wrong, "ls-tempura", ["weather"])]

        writes.clear()
        run("sync", key=label_studio.legacy_key)
        assert writes == []

        run("accept", wrong)
        assert content(project)[wrong][1][0][1] == [region("weather")]
        run("sync")
        assert (tabs(project)["Label conflicts"], predictions(project)) == ([], [])
        run("undo", key=label_studio.legacy_key)
        run("sync")
        assert (tabs(project)["Label conflicts"], len(predictions(project))) == ([wrong], 1)

        run("disconnect", "--purge")
    assert content(project) == original
    assert [project.listed(path) for path in ("dm/views/", "ml/", "webhooks/", "predictions/")] == [[]] * 4
    assert not project.details()["model_version"]
    assert not [column for column in project.columns() if column["id"].startswith("tempura")]


def test_another_backend_keeps_answering(project, run):
    ids = {task["data"]["text"]: task["id"] for task in project.tasks()}
    with backend("hers", "timer") as hers, backend("ls-tempura") as ours:
        project.studio.post("ml/", {"project": project.id, "url": hers, "title": "Her model"})
        assert "Her model" in run("connect", "--url", ours).output
        run("sync")
        assert tabs(project)["Label conflicts"] == [ids[WRONG]]
        assert predictions(project) == []
        for text in (WRONG, UNLABELLED):
            opened = project.studio.get(f"tasks/{ids[text]}/")
            assert [prediction["model_version"] for prediction in opened["predictions"]] == ["hers"]
        run("disconnect")
        assert [entry["url"] for entry in project.listed("ml/") + project.listed("webhooks/")] == [
            hers,
            f"{hers}/webhook",
        ]
    assert project.details()["model_version"] == "Her model"
    assert len(predictions(project)) == 2


def test_a_wrong_key_and_a_stopped_backend_get_one_line(label_studio, project, run):
    for key in ("0" * 40, label_studio.api_key[:-4] + "AAAA"):
        (line,) = run("sync", key=key, exit_code=2).output.splitlines()
        assert "refused the key" in line
    with backend("ls-tempura") as url:
        pass
    (line,) = run("connect", "--url", url, exit_code=2).output.splitlines()
    assert "cannot use a backend" in line
    assert project.listed("ml/") == []
