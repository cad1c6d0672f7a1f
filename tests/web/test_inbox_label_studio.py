"""A week's labelling in Chromium, against a real Label Studio."""

import pytest
from playwright.sync_api import expect

from ls_tempura.demo.sample import read_sample
from ls_tempura.sources.opening import open_origin
from ls_tempura.studio.project import Project, create_project
from ls_tempura.studio.tasks import own_data
from tests.studio.real import content, tabs
from tests.web.support import TOKEN, label_sheet, name_label, press, server, settled
from tests.web.test_label_studio import CONFIG, result

pytestmark = pytest.mark.studio

LABELS = ["set_alarm", "set_timer", "weather"]
HIDDEN = read_sample(log=True).query("intended_label == 'convert_currency'")["text"].tolist()


@pytest.fixture
def project(label_studio, monkeypatch):
    for name, value in label_studio.environment.items():
        monkeypatch.setenv(name, value)
    known = read_sample().query("label == intended_label and label in @LABELS").groupby("label").head(20)
    tasks = [
        {"data": {"text": text}, "annotations": [{"result": result(label)}]}
        for text, label in known[["text", "label"]].to_numpy()
    ]
    tasks += [{"data": {"text": text}} for text in [*HIDDEN, "set a timer for 55 seconds", "will it snow in Oslo"]]
    config = CONFIG.format("".join(f'\n  <Choice value="{label}"/>' for label in LABELS))
    return Project(label_studio.client(), create_project(label_studio.client(), "A week", config, tasks))


def config(project):
    return project.studio.get(f"projects/{project.id}/")["label_config"]


def state(project):
    return config(project), {id: (own_data(data), answers) for id, (data, answers) in content(project).items()}


def having(project, label):
    return {
        task["data"]["text"]
        for task in project.tasks()
        if any(label in one["result"][0]["value"]["choices"] for one in task["annotations"])
    }


def test_an_intent_is_discovered_and_named_two_labels_are_merged_and_all_is_undone(project, page):
    before, timers, alarms = state(project), having(project, "set_timer"), having(project, "set_alarm")
    with server() as (sources, client):
        settled(live := sources.follow(open_origin(f"project:{project.id}")))
        page.goto(str(client.base_url.join(f"/sources/{live.slug}/inbox?token={TOKEN}")))
        expect(page.locator("#status")).to_have_text("New")
        shown = set(page.locator("#rows .text").all_inner_texts())
        assert shown <= set(HIDDEN) and len(shown) >= 10
        label_sheet(page)
        name_label(page, "money")
        expect(page.locator("#said")).to_contain_text("Undo")
        assert having(project, "money") == shown and '<Choice value="money"/>' in config(project)

        page.get_by_role("link", name="Summary").click()
        page.get_by_role("button", name="Merge or rename set_timer").click()
        name_label(page, "set_alarm")
        page.get_by_role("button", name="Label 20 queries").click()
        expect(page.locator("#labelled .done")).to_be_visible()
        assert (having(project, "set_timer"), having(project, "set_alarm")) == (set(), timers | alarms)

        page.locator("#labelled").get_by_role("button", name="Undo").click()
        expect(page.locator("#said")).to_contain_text("Undone")
        page.get_by_role("link", name="Inbox").click()
        expect(page.locator("#rows li").first).to_be_visible()
        press(page, "u")
        expect(page.locator("#said")).to_contain_text("Undone")
        expect(page.locator("#left")).to_have_text(f"{len(HIDDEN) + 2} to label")
        settled(live)
        assert state(project) == before

        page.get_by_role("button", name="Send annotators what is hard").click()
        page.locator("#label-next input").fill("5")
        page.get_by_role("button", name="Add the tab").click()
        expect(page.get_by_role("link", name="Open it")).to_be_visible()
        assert tabs(project)["Label next"] == list(map(int, live.ready().analysis.inbox(next=5)["id"]))
        page.close()
