"""Choosing queries in a table and labelling them, in Chromium, on the sample and on a project."""

import csv
import re
from threading import Event
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from ls_tempura.demo.sample import read_sample
from ls_tempura.studio.client import Studio
from tests.studio.fake import FakeStudio
from tests.web.support import NEVER_POLLS, TOKEN, assert_accessible, server, settled

PARCELS = [f"track parcel number {number}" for number in range(100, 130)]
REPEATED = "turn off the lights"


@pytest.fixture(scope="module")
def _project(tmp_path_factory):
    studio = FakeStudio()
    studio.details["label_config"] = studio.details["label_config"].replace("music", "recipe")
    sample = read_sample().query("intended_label in ['recipe', 'weather']").groupby("intended_label").head(30)
    for text, label in sample[["text", "intended_label"]].values:
        studio.add(text, label)
    for text in [*PARCELS, *[REPEATED] * 3]:
        studio.add(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEMPURA_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setattr(Studio, "from_environment", lambda: Studio(studio.url, "key", httpx.MockTransport(studio)))
        with server(NEVER_POLLS) as (sources, client):
            yield studio, sources.add_project(1), client


@pytest.fixture
def project(_project, page):
    """A project with unlabelled tasks. A test's actions are undone after it."""
    studio, live, client = _project
    settled(live)

    def open(path):
        page.goto(str(client.base_url.join(f"/sources/project-1/{path}").copy_add_param("token", TOKEN)))

    def annotated(*texts):
        return sum(bool(task["annotations"]) for task in studio.tasks.values() if task["data"]["text"] in texts)

    yield SimpleNamespace(studio=studio, live=live, open=open, annotated=annotated)
    studio.intercept = lambda request: None
    for action in live.source.actions():
        if not action.undone and action.state != "failed":
            version = live.snapshot.version
            live.record(lambda source, id=action.id: source.undo(action=id))
            settled(live, version)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def pick(page, label, opener="Label…"):
    button(page, opener).click()
    page.keyboard.type(label)
    page.keyboard.press("Enter")


def choose_all(page, count):
    page.get_by_label("Choose all on this page").check()
    button(page, f"Choose all {count} matches").click()
    expect(page.locator(".chosen")).to_contain_text(f"{count} chosen")


def creates_annotation(request):
    return request.method == "POST" and "annotations" in request.url.path


def test_ticks_outlast_paging_and_a_few_seen_labels_are_trusted(page, visit, live):
    visit("templates?label=weather")
    table, boxes = page.locator("#queries"), page.locator("#queries td input")
    boxes.first.check()
    texts = [table.locator("td.main").first.inner_text()]
    button(table, "Next page").click()
    expect(table.locator(".pager")).to_contain_text("26–50")
    boxes.first.check()
    texts.append(table.locator("td.main").first.inner_text())
    button(table, "Previous page").click()
    expect(table.locator(".pager")).to_contain_text("1–25")
    expect(boxes.first).to_be_checked()

    pick(page, "recipe")
    expect(page.locator("#preview")).to_contain_text(re.compile(r"weather→recipe\d+ queries"))
    assert_accessible(page)
    assert not [action for action in live.source.actions() if not action.undone]
    page.keyboard.press("Enter")
    expect(page.locator("#labelled")).to_contain_text("Labelled")
    action = live.source.actions()[0]
    assert (action.kind, set(action.texts), action.verdict.detail["seen"]) == ("label", set(texts), True)

    boxes.nth(5).check()
    page.get_by_label("Search the queries (regex)").fill("rain")
    expect(page.locator(".chosen")).to_be_hidden()


def test_all_matches_are_those_that_the_search_shows_less_the_unticked(page, visit, live, api):
    shown = api.get("match", params={"pattern": "...", "regex": "^how", "label": "recipe", "limit": 1000}).json()[
        "rows"
    ]
    assert len(shown) > 26
    visit("templates?label=recipe&regex=^how")
    choose_all(page, len(shown))
    page.get_by_label(f"Choose {shown[0]['text']}", exact=True).uncheck()
    pick(page, "weather")
    button(page, f"Label {len(shown) - 1} queries").click()
    page.locator("#labelled .done").get_by_role("link", name="History").click()
    action = live.source.actions()[0]
    assert {choice.id for choice in action.choices} == {row["id"] for row in shown[1:]}
    assert not action.verdict.detail["seen"]
    expect(page.get_by_label("Kind").locator(":checked")).to_have_text("Labellings")
    button(page, "Undo").click()
    expect(page.locator("#actions tbody tr").first).to_contain_text("Undone")


@pytest.mark.parametrize("name", ["findings", "labels", "confusions"])
def test_a_findings_or_a_cells_query_can_be_labelled(page, visit, live, name):
    visit(name)
    page.locator("#queries td input").first.check()
    text = page.locator("#queries td.main").first.inner_text()
    pick(page, "something else")
    page.locator("#preview .primary").click()
    expect(page.locator("#labelled")).to_contain_text("added 'something else' to the labels")
    assert live.source.actions()[0].texts == [text]


def test_a_row_opens_twice_and_the_export_follows_the_search(page, visit, api):
    visit("clusters?path=turn/VB/ROOT")
    cluster = page.locator("#cluster")
    for count in 1, 0, 1:
        button(cluster, "Details").first.click()
        expect(cluster.locator("tr.details")).to_have_count(count)
    page.get_by_label("Search the queries").fill("kitchen")
    expect(cluster.locator("td.main").filter(has_not_text="kitchen")).to_have_count(0)
    with page.expect_download() as download:
        cluster.get_by_role("link", name="Export").click()
    exported = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    shown = api.get("clusters/queries", params={"path": "turn/VB/ROOT", "search": "kitchen"}).json()["rows"]
    expect(cluster.locator("td.main")).to_have_count(len(shown))
    assert shown and {row["id"] for row in exported} == {id for row in shown for id in (row["id"], *row["repeats"])}


def test_unlabelled_tasks_get_a_new_label_and_undo_restores_the_config(page, project):
    config, gate = project.studio.details["label_config"], Event()
    project.open("templates?regex=parcel")
    choose_all(page, 30)
    pick(page, "track_parcel")
    expect(page.locator("#preview")).to_contain_text("none→track_parcel30 queries")
    expect(page.locator("#preview")).to_contain_text("changes the project's labelling config")
    assert project.studio.details["label_config"] == config

    project.studio.intercept = lambda request: (creates_annotation(request) and gate.wait(120) and None) or None
    button(page, "Label 30 queries").click()
    expect(page.locator("#labelled")).to_contain_text("Labelling 30 queries")
    gate.set()
    expect(page.locator("#labelled")).to_contain_text("Labelled 30 queries as 'track_parcel'")
    assert project.annotated(*PARCELS) == 30 and "track_parcel" in project.studio.details["label_config"]
    expect(page.locator("select[data-param=label]")).to_contain_text("track_parcel")
    assert_accessible(page)
    button(page, "Undo").click()
    expect(page.locator("#labelled")).to_be_hidden()
    assert project.annotated(*PARCELS) == 0 and project.studio.details["label_config"] == config


@pytest.mark.parametrize("count", [25, 30])
def test_a_labelling_that_stops_short_says_so_and_is_resumed(page, project, count):
    def refuse_after_ten(request):
        is_refused = creates_annotation(request) and project.annotated(*PARCELS) == 10
        return httpx.Response(403, json={"detail": "Not allowed."}) if is_refused else None

    project.open("templates?regex=parcel")
    page.get_by_label("Choose all on this page").check()
    if count > 25:
        choose_all(page, count)
    pick(page, "weather")
    project.studio.intercept = refuse_after_ten
    button(page, f"Label {count} queries").click()
    expect(page.locator("#labelled .bad")).to_contain_text(f"Labelled 10 of {count} queries")
    expect(button(page, "Undo")).to_be_visible()
    assert "status of 400" in page.errors.pop()
    stopped = project.live.source.actions()[0]
    project.studio.intercept = lambda request: None
    button(page, "Try again").click()
    button(page, f"Label {count - 10} queries").click()
    expect(page.locator("#labelled")).to_contain_text(f"Labelled {count} queries as 'weather'")
    assert project.annotated(*PARCELS) == count and project.live.source.actions()[0].id == stopped.id


def test_a_lost_answer_is_not_called_a_failure_or_a_success(page, project):
    project.open("templates?regex=parcel")
    page.locator("#queries td input").first.check()
    pick(page, "weather")
    expect(button(page, "Label 1 query")).to_be_enabled()
    page.route("**/label", lambda route: route.abort())
    button(page, "Label 1 query").click()
    expect(page.locator("#labelled .bad")).to_contain_text("Not confirmed")
    assert "ERR_FAILED" in page.errors.pop()


def test_a_tab_holds_what_the_search_shows(page, project):
    project.open("templates?pattern=track ...&regex=number 11")
    expect(page.locator("#queries-count")).to_have_text("10")
    button(page, "Send as a tab").click()
    expect(page.get_by_role("link", name="Open it")).to_be_visible()
    texts = [project.studio.tasks[id]["data"]["text"] for id in project.studio.tabs()["10 of track ..."]]
    assert texts == PARCELS[10:20]


def test_a_clusters_row_stands_for_its_repeats(page, project):
    project.open(f"clusters?path=turn&search={REPEATED}")
    button(page, "Send as a tab").click()
    expect(page.get_by_role("link", name="Open it")).to_be_visible()
    assert len(project.studio.tabs()["3 of turn"]) == 3
    page.get_by_label(f"Choose {REPEATED}").check()
    pick(page, "weather")
    button(page, "Label 3 queries").click()
    expect(page.locator("#labelled")).to_contain_text("Labelled 3 queries")
    assert project.annotated(REPEATED) == 3


def test_a_clusters_export_has_the_held_out_predictions_that_are_shown(_project, project):
    shown, exported = (
        _project[2].get(f"/api/sources/project-1/clusters/{route}", params={"label": "weather"}).json()["rows"]
        for route in ("queries", "export")
    )
    predictions = {row["id"]: row["prediction"] for row in exported}
    assert shown and all(row["prediction"] == predictions[row["id"]] != "" for row in shown)


def test_two_labels_are_merged_from_the_summary(page, project):
    project.open("")
    names = page.locator("#labels td.main")
    pick(page, "recipe", "Merge or rename recipe")
    expect(page.locator("#preview")).to_contain_text("have that label already")
    assert "status of 400" in page.errors.pop()
    expect(page.locator("#preview .primary")).to_be_disabled()
    button(page, "Cancel").click()
    pick(page, "weather", "Merge or rename recipe")
    expect(page.locator("#preview")).to_contain_text("recipe→weather30 queries")
    button(page, "Label 30 queries").click()
    expect(names).to_have_text(["weather"])
    button(page, "Undo").click()
    expect(names).to_have_count(2)
