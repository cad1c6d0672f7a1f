"""The server against a real Label Studio."""

import pytest
from playwright.sync_api import expect

from ls_tempura.demo.sample import read_sample
from ls_tempura.sources.opening import open_origin
from ls_tempura.studio.project import Project, create_project
from tests.web.support import NEVER_POLLS, TOKEN, assert_accessible, choice, eventually, server, settled

pytestmark = pytest.mark.studio

LABELS = ["weather", "translate", "recipe"]
CONFIG = '<View><Text name="query" value="$text"/><Choices name="intent" toName="query">{}</Choices></View>'
MISTAKE = "how do you say rain in Swedish"
RIGHT = "how do you say water in Spanish"
UNLABELLED = "how do you say river in French"


def result(label):
    return [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": [label]}}]


@pytest.fixture
def project(label_studio, monkeypatch):
    for name, value in label_studio.environment.items():
        monkeypatch.setenv(name, value)
    sample = read_sample()
    labels = dict(sample.loc[sample["intended_label"].isin(LABELS), ["text", "intended_label"]].to_numpy())
    labels[MISTAKE] = "weather"
    tasks = [{"data": {"text": text}, "annotations": [{"result": result(label)}]} for text, label in labels.items()]
    config = CONFIG.format("".join(f'<Choice value="{label}"/>' for label in LABELS))
    studio = label_studio.client()
    return Project(studio, create_project(studio, "Served", config, [*tasks, {"data": {"text": UNLABELLED}}]))


def task(project, text):
    return next(task for task in project.tasks() if task["data"]["text"] == text)


def is_flagged(project, text):
    return bool(task(project, text)["data"].get("tempura_reason"))


def suggestions(task):
    return [prediction["result"][0]["value"]["choices"][0] for prediction in task["predictions"]]


def opened(project, text):
    """Opening a task that has no prediction makes Label Studio call /predict."""
    return project.studio.get(f"tasks/{task(project, text)['id']}/")


def relabel(project, text, label):
    project.studio.patch(f"annotations/{task(project, text)['annotations'][0]['id']}/", {"result": result(label)})


def add_in_settings(project, client, **auth):
    body = {"project": project.id, "title": "My model", "url": str(client.base_url).rstrip("/"), **auth}
    return project.studio.post("ml/", body)["id"]


def test_adding_the_address_in_settings_is_enough_until_it_is_removed(project):
    credentials = "studio", "secret"
    with server(NEVER_POLLS, credentials=credentials) as (sources, client):
        auth = {"auth_method": "BASIC_AUTH", "basic_auth_user": "studio", "basic_auth_pass": "secret"}
        backend, port = add_in_settings(project, client, **auth), client.base_url.port
        live = sources.project(project.id)
        settled(live)
        assert is_flagged(project, MISTAKE) and not is_flagged(project, RIGHT)
        assert "Label conflicts" in [view["data"]["title"] for view in project.listed("dm/views/")]

        (pushed,) = task(project, MISTAKE)["predictions"]
        project.studio.delete(f"predictions/{pushed['id']}/")
        assert suggestions(opened(project, MISTAKE)) == ["translate"]
        assert suggestions(opened(project, RIGHT)) == suggestions(opened(project, UNLABELLED)) == []

        version = settled(live).version
        project.studio.post(f"ml/{backend}/train", {})
        settled(live, after=version)

    with server(NEVER_POLLS, port, credentials) as (sources, client):
        sources.recall()
        live = sources.project(project.id)
        settled(live)
        relabel(project, RIGHT, "recipe")  # only the webhook can tell of this
        eventually(lambda: is_flagged(project, RIGHT))
        settled(live)

        project.studio.delete(f"ml/{backend}")
        relabel(project, RIGHT, "translate")
        eventually(lambda: not sources.all())
        assert is_flagged(project, RIGHT)
        sources.recall()
        assert not sources.all()


def test_a_named_project_is_followed_by_polling_and_our_writes_cause_no_loop(project, monkeypatch):
    with server() as (sources, client):
        live = sources.follow(open_origin(f"project:{project.id}"))
        settled(live)
        assert is_flagged(project, MISTAKE) and not project.listed("ml/")

        looks, revision = [], live.origin.revision
        monkeypatch.setattr(live.origin, "revision", lambda *given: looks.append(1) or revision(*given))
        eventually(lambda: len(looks) >= 3)
        assert live.snapshot.version == 1

        relabel(project, RIGHT, "recipe")
        eventually(lambda: is_flagged(project, RIGHT))

        api = f"/api/sources/project-{project.id}"
        (flag,) = client.get(f"{api}/flags", params={"q": RIGHT}).json()["rows"]
        client.post(f"{api}/accept", json={"choices": [choice(flag, flag["suggestion"])]}).raise_for_status()
        assert task(project, RIGHT)["annotations"][0]["result"][0]["value"]["choices"] == ["translate"]
        eventually(lambda: not is_flagged(project, RIGHT))

        tab = client.post(f"{api}/tabs", json={"pattern": "translate ..."}).json()["url"]
        assert project.studio.get(f"dm/views/{tab.rpartition('=')[2]}/")["data"]["title"] == "translate ..."


def test_a_project_is_added_reviewed_by_keyboard_and_given_a_tab_and_a_set(project, page):
    def label():
        return task(project, MISTAKE)["annotations"][0]["result"][0]["value"]["choices"][0]

    project.studio.patch(f"projects/{project.id}/", {"title": "On the site"})
    with server() as (_, client):
        page.goto(str(client.base_url.join(f"/?token={TOKEN}&sort=-id")))
        page.get_by_role("button", name="Add a project").click()
        page.get_by_role("button", name="Add On the site").click()
        page.locator("#steps").get_by_role("link", name="Review").click()
        page.locator("#queue li").get_by_text(MISTAKE).click()
        expect(link := page.get_by_role("link", name="Open in Label Studio")).to_be_visible()
        assert link.get_attribute("href").endswith(f"task={task(project, MISTAKE)['id']}")
        assert_accessible(page)
        page.keyboard.press("a")
        expect(page.get_by_role("status")).to_contain_text("Undo")
        assert label() == "translate"
        page.keyboard.press("u")
        expect(page.get_by_role("status")).to_contain_text("Undone")
        assert label() == "weather"

        page.get_by_role("link", name="Templates").click()
        page.get_by_label("Pattern", exact=True).fill("translate ...")
        page.get_by_role("button", name="Send as a tab").click()
        expect(page.get_by_role("link", name="Open it")).to_be_visible()
        assert "translate ..." in [view["data"]["title"] for view in project.listed("dm/views/")]
        page.close()

        sets = f"/api/sources/project-{project.id}/sets"
        client.post(f"{sets}/upload", files={"file": ("one.jsonl", b'{"text": "rain?", "expected": "weather"}')})
        sent = int(client.post(f"{sets}/send", json={"name": "one"}).json()["url"].split("/projects/")[1].split("/")[0])
        client.post(f"{sets}/fetch", json={"name": "checked", "project": sent}).raise_for_status()
        (case,) = client.get(f"{sets}/queries", params={"name": "checked"}).json()["rows"]
        assert (case["text"], case["expected"]) == ("rain?", "weather")


def test_polling_alone_pushes_prelabels_and_abstains_on_a_new_intent(project):
    unknown = read_sample(log=True).query("intended_label == 'convert_currency'")["text"]
    project.studio.post(f"projects/{project.id}/import", [{"text": text} for text in unknown])
    with server(prelabel=True) as (sources, _):
        settled(sources.follow(open_origin(f"project:{project.id}")))
        assert suggestions(task(project, UNLABELLED)) == ["translate"] and not project.listed("ml/")
        assert {one["task"] for one in project.predictions()} == {task(project, t)["id"] for t in (UNLABELLED, MISTAKE)}


def test_prelabelling_labels_a_new_task(project):
    with server(prelabel=True) as (sources, client):
        add_in_settings(project, client)
        settled(sources.project(project.id))
        (pushed,) = task(project, UNLABELLED)["predictions"]
        project.studio.delete(f"predictions/{pushed['id']}/")
        assert suggestions(opened(project, UNLABELLED)) == ["translate"]
        assert suggestions(opened(project, RIGHT)) == []
