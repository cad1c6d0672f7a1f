"""The whole loop, through the commands, against a real Label Studio."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from ls_tempura.review.verdicts import Choice
from ls_tempura.settings import Settings
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.sources.source import Source
from ls_tempura.studio.project import Project, create_project
from tests.studio.fake import CONFIG, ChosenAnalysis, region
from tests.studio.real import QUERIES, WRONG, command, content, predictions, tabs

pytestmark = pytest.mark.studio

UNLABELLED = "what is the weather in Cairo"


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
    def run(name, *arguments, key=label_studio.api_key, exit_code=0):
        environment = label_studio.environment | {"LABEL_STUDIO_API_KEY": key}
        return command(environment, name, project, *arguments, exit_codes=[exit_code])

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
        for title, members in shown.items():
            matched = json.loads(run("match", title.split(": ")[-1], "--format", "json").stdout)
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


def test_doctor_finds_a_backend_with_no_webhook_and_connect_mends_it(project, run):
    with backend("ls-tempura") as url:
        run("connect", "--url", url)
        project.studio.delete(f"webhooks/{project.listed('webhooks/')[0]['id']}/")
        assert "half saved" in run("doctor", exit_code=1).stdout
        run("connect", "--url", url)
        assert "reaches ours" in run("doctor").stdout
        assert (len(project.listed("ml/")), project.details()["model_version"]) == (1, "ls-tempura")
    assert "cannot use ours" in run("doctor", exit_code=1).stdout


def test_reading_does_not_run_her_model(project, run):
    with backend("hers", "timer") as url:
        project.studio.post("ml/", {"project": project.id, "url": url, "title": "Her model"})
        project.studio.patch(f"projects/{project.id}/", {"evaluate_predictions_automatically": True})
        run("flags")
    assert project.predictions() == []


def test_a_fix_spares_drafts_and_its_undo_follows_a_rename(project, run):
    wrong = next(task for task in project.tasks() if task["data"]["text"] == WRONG)
    id, annotation = wrong["id"], wrong["annotations"][0]["id"]
    draft = project.studio.post(f"tasks/{id}/annotations/{annotation}/drafts", {"result": [region("timer")]})
    assert "unsaved draft by demo@" in run("accept", id, "--label", "weather", exit_code=2).output
    project.studio.delete(f"drafts/{draft['id']}/")
    run("accept", id, "--label", "weather")
    both = CONFIG.replace("</Choices>", '<Choice value="songs"/></Choices>')
    project.studio.patch(f"projects/{project.id}/", {"label_config": both})
    project.studio.post("labels/bulk", {"project": project.id, "old_label": ["music"], "new_label": ["songs"]})
    run("undo")
    assert content(project)[id][1][0][1] == [region("songs")]
    assert "was renamed" in run("accept", id, "--label", "music", exit_code=2).output


@pytest.mark.parametrize(
    ("tag", "attributes", "label", "stored"),
    [
        ("Choices", "", "Weather", ["w"]),
        ("Choices", 'choice="multiple"', "Music|Weather", ["m", "w"]),
        ("Choices", 'allowNested="true"', "Weather > Rain", [["w", "Rain"]]),
        ("Taxonomy", "", "Weather > Rain", [["w", "Rain"]]),
    ],
)
def test_suggestions_and_fixes_are_written_in_the_controls_own_form(label_studio, tag, attributes, label, stored):
    rain = '<Choice value="Rain"/>' * (">" in label)
    config = f"""<View><Text name="query" value="$doc.body"/><Labels name="span" toName="query"><Label value="L"/>
    </Labels><Choices name="mood" toName="query"><Choice value="glad"/></Choices>
    <{tag} name="intent" toName="query" {attributes}><Choice value="Music" alias="m"/>
    <Choice value="Weather" alias="w">{rain}</Choice></{tag}></View>"""
    span = {"from_name": "span", "to_name": "query", "type": "labels", "value": {"start": 0, "end": 4, "labels": ["L"]}}

    def result(picks):
        return [span, region() | {"type": tag.lower(), "value": {tag.lower(): picks}}, region("glad", name="mood")]

    given, client = result([["m"]] if rain else ["m"]), label_studio.client()
    task = {"data": {"doc": {"body": "will it rain"}}, "annotations": [{"result": given}]}
    source = ProjectOrigin(Project(client, create_project(client, tag, config, [task])), Settings())
    source.pick_control("intent")
    ((id, _),) = content(source.project).items()
    source.publisher.push(ChosenAnalysis(source, {id: (label, 0.9)}))
    assert predictions(source.project) == [(id, "ls-tempura", stored)]
    Source(source).accept([Choice(str(id), "will it rain", "Music", label)])
    assert content(source.project)[id][1][0][1] == result(stored)
    Source(source).undo()
    assert content(source.project)[id][1][0][1] == given


def one_task(label_studio, config, data, result):
    """A source on a new project, and its only task's id."""
    client, task = label_studio.client(), {"data": data, "annotations": [{"result": result}]}
    source = ProjectOrigin(Project(client, create_project(client, "One", config, [task])), Settings())
    source.pick_control("intent")
    return source, next(iter(content(source.project)))


def test_a_fix_removes_the_answers_that_it_hides_and_undo_restores_them(label_studio):
    genre = """<Choices name="genre" toName="query" visibleWhen="choice-selected" whenTagName="intent"
    whenChoiceValue="music"><Choice value="jazz"/></Choices><TextArea name="note" toName="query"/></View>"""
    note = {"from_name": "note", "to_name": "query", "type": "textarea", "value": {"text": ["odd"]}}
    given = [region("music"), region("jazz", name="genre"), note]
    source, id = one_task(label_studio, CONFIG.replace("</View>", genre), {"text": "will it rain"}, given)
    command(label_studio.environment, "accept", source.project, id, "--label", "weather")
    assert content(source.project)[id][1][0][1] == [region("weather"), note]
    command(label_studio.environment, "undo", source.project)
    assert content(source.project)[id][1][0][1] == given


def test_suggestions_and_fixes_keep_to_a_tasks_own_options(label_studio):
    config = '<View><Text name="query" value="$text"/><Choices name="intent" toName="query" value="$own"/></View>'
    data = {"text": "will it rain", "own": [{"value": "a"}, {"value": "b"}]}
    source, id = one_task(label_studio, config, data, [region("a")])
    other = {"data": {"text": "play", "own": [{"value": "x"}]}, "annotations": [{"result": [region("x")]}]}
    source.project.studio.post(f"projects/{source.project.id}/import", [other])
    for label, suggested in [("x", []), ("b", [(id, "ls-tempura", ["b"])])]:
        assert source.publisher.push(ChosenAnalysis(source, {id: (label, 0.9)})).notes == []
        assert predictions(source.project) == suggested
    refused = command(label_studio.environment, "accept", source.project, id, "--label", "x", exit_codes=[2])
    assert "no label 'x'" in refused.output
    command(label_studio.environment, "accept", source.project, id, "--label", "b")
    assert content(source.project)[id][1][0][1] == [region("b")]


def test_our_export_of_a_synced_project_can_be_imported(project, run, tmp_path):
    original = content(project)
    assert "ls-tempura export" in run("sync").output
    run("export", "-o", tmp_path / "tasks.json")
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    copy = Project(project.studio, create_project(project.studio, "Copy", CONFIG, tasks))

    def labelled(tasks):
        return [(data, [annotation[1] for annotation in annotations]) for data, annotations in tasks.values()]

    assert labelled(content(copy)) == labelled(original)


def test_labelling_respects_the_overlap_and_leaves_a_task_with_a_draft(project, run):
    project.studio.patch(f"projects/{project.id}/", {"maximum_annotations": 2})
    project.studio.post(f"projects/{project.id}/import", [{"text": "what is the weather in Quito"}])
    drafted, free = list(original := content(project))[-2:]
    project.studio.post(f"tasks/{drafted}/drafts", {"result": [region("timer")]})
    assert f"annotating task {drafted}" in run("label", "weather", drafted, free, exit_code=2).output
    left, labelled = project.tasks_by_id([drafted, free])
    assert (left["annotations"], labelled["is_labeled"]) == ([], False)
    assert [annotation["ground_truth"] for annotation in labelled["annotations"]] == [False]
    run("undo")
    assert content(project) == original


def test_a_tab_of_chosen_tasks_leaves_out_an_unchosen_duplicate(label_studio):
    texts = ["play jazz", "play jazz", "play rock", "play pop"]
    client = label_studio.client()
    project = Project(client, create_project(client, "Chosen", CONFIG, [{"data": {"text": text}} for text in texts]))
    ids = sorted(task["id"] for task in project.tasks())
    Source(ProjectOrigin(project, Settings())).tab("play ...", ids=ids[1:3])
    assert sorted(tabs(project)["2 of play ..."]) == ids[1:3]
