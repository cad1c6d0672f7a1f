"""Findings with their remedies, label health, confusions and comparisons, in Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from ls_tempura.demo.sample import read_sample
from ls_tempura.sources.opening import open_origin
from tests.web.support import TOKEN, assert_accessible, eventually, name_label, server, settled


def test_a_finding_leads_to_its_queries(page, visit, live):
    analysis = live.snapshot.analysis
    found, table = analysis.findings(), analysis.corpus.table
    second = found.iloc[at := found.index[found["template"] != ""][1]]
    visit("")
    expect(page.locator("#labels tbody tr")).to_have_count(12)
    assert_accessible(page)
    expect(page.locator("#findings a").nth(at)).to_contain_text(second["title"])
    page.locator("#findings a").nth(at).click()
    expect(page.locator("#about")).to_contain_text(second["remedy"])
    expect(page.locator("#queries td.main")).to_have_text(table["text"][table["id"].isin(second["ids"])].tolist())
    assert_accessible(page)
    page.get_by_role("link", name="Open the template").click()
    expect(page.get_by_label("Pattern", exact=True)).to_have_value(second["template"])


def test_a_models_mistakes_are_downloaded_to_train_on(page, visit, live):
    analysis = live.snapshot.analysis
    found = analysis.findings().query("kind == 'lone_error'").iloc[0]
    visit(f"findings?finding={found['id']}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 1 query to train on").click()
    rows = pd.read_csv(download.value.path(), dtype=str, encoding="utf-8-sig")
    assert (rows["id"].tolist(), rows["label"].tolist()) == (found["ids"], found["labels"])
    expect(page.locator("#about button")).to_have_text(["Label all…", "Dismiss for good"])


def test_a_cell_of_the_confusions_leads_to_its_templates(page, visit, live):
    table = live.snapshot.analysis.corpus.table
    confused = table["text"][(table["label"] == "set_timer") & (table["prediction"] == "recipe")].tolist()
    visit("confusions")
    page.get_by_role("link", name=f"{len(confused)} queries labelled set_timer and predicted recipe").click()
    expect(page.locator("#queries td.main")).to_have_text(confused)
    expect(page.locator("#behind td.main").first).to_contain_text("how long")
    assert_accessible(page)


@pytest.fixture(scope="module")
def reshaped():
    """A source with two labels that overlap, a grab bag, and a model that is always right."""
    table = read_sample().query("intended_label != ''")
    labels = table["intended_label"].replace({"play_music": "misc", "set_timer": "misc"})
    labels[(labels == "weather") & (np.random.default_rng(0).random(len(labels)) < 0.5)] = "forecast"
    content = pd.DataFrame({"text": table["text"], "label": labels, "prediction": labels}).to_csv(index=False)
    with server() as (sources, client):
        client.post("/api/files", files={"file": ("reshaped.csv", content)}).raise_for_status()
        yield sources.get("reshaped.csv"), client


@pytest.fixture
def finding(reshaped, page):
    """Opens the first finding of a kind whose summary has a word."""
    live, client = reshaped
    settled(live)
    address = "/api/sources/reshaped.csv/findings"
    eventually(lambda: client.get(address).json()["current"])

    def choose(kind, word):
        row = client.get(address, params={"kind": kind, "q": word}).json()["rows"][0]
        page.goto(f"{client.base_url}/sources/reshaped.csv/findings?finding={row['id']}&token={TOKEN}")
        expect(page.locator("#queries .pager")).to_contain_text(str(row["queries"]))
        return row

    yield choose
    for action in live.source.actions():
        if not action.undone:
            live.record(lambda source, id=action.id: source.undo(action=id))


def test_an_overlaps_link_counts_the_same_predictions(page, finding):
    count = re.search(r"(\d+) of the \d+ queries of the first", finding("overlap", "forecast")["summary"])[1]
    page.get_by_role("link", name="See forecast → weather").click()
    expect(page.locator("#queries .pager span").first).to_have_text(re.compile(f"^{count} in all|of {count}$"))


@pytest.mark.parametrize("remedy", ["Allow both", "Dismiss for good"])
def test_a_finding_leaves_with_its_verdict_and_is_back_with_the_undo(page, finding, remedy):
    finding("overlap", "forecast")
    page.locator("#about").get_by_role("button", name=remedy).dblclick()
    expect(page.locator("#findings")).not_to_contain_text("Labels overlap")
    page.locator("#said").get_by_role("button", name="Undo").click()
    expect(page.locator("#findings")).to_contain_text("Labels overlap")


def test_a_merged_overlap_says_that_it_no_longer_holds(page, finding):
    finding("overlap", "forecast")
    page.get_by_role("button", name="Merge forecast into weather").click()
    page.locator("#preview .primary").click()
    expect(page.locator("#about h2")).to_have_text("This finding no longer holds")
    expect(page.locator("#queries")).to_be_hidden()
    page.get_by_role("button", name="Show the next").click()
    expect(page.locator("#queries td.main").first).to_be_visible()


def test_a_grab_bag_is_split_from_its_finding(page, finding, reshaped):
    finding("grab_bag", "misc")
    group = reshaped[0].snapshot.analysis.label_health().set_index("label").loc["misc", "groups"][0]
    page.get_by_role("button", name="Split off…").first.click()
    name_label(page, "apart")
    page.get_by_role("button", name=f"Label {group['queries']} queries").click()
    expect(page.locator("#about h2")).to_have_text("This finding no longer holds")


def test_a_weak_labels_links_show_its_counts(page, finding):
    finding("weak_label", "forecast is")
    link = page.locator("#details li a").last
    count = link.inner_text().split()[0]
    assert_accessible(page)
    link.click()
    expect(page.locator("#queries .pager span").first).to_have_text(re.compile(f"^{count} in all|of {count}$"))
    expect(page.locator("#health tr[aria-current]")).to_contain_text("forecast")
    assert_accessible(page)


def test_a_comparison_follows_the_other_file_and_a_filter_hides_no_leak(page, tmp_path):
    one, two = tmp_path / "one.csv", tmp_path / "two.csv"
    for path in one, two:
        path.write_text("text\nplay jazz\nset a timer\n")
    with server() as (sources, client):
        first, second = (sources.follow(open_origin(str(path))) for path in (one, two))
        settled(first), settled(second)
        page.goto(f"{client.base_url}/sources/{first.slug}/compare?other={second.slug}&kind=label&token={TOKEN}")
        expect(page.locator("#differences")).to_contain_text("No difference is of this kind")
        page.get_by_label("Kind").select_option("leak")
        expect(page.locator("#differences tbody tr")).to_have_count(2)
        two.write_text("text\nplay jazz\nwill it rain today\n")
        expect(page.locator("#differences tbody tr")).to_have_count(1)
        page.goto("about:blank")


def test_labels_that_could_not_be_judged_are_not_shown_as_faultless(page):
    with server() as (sources, client):
        client.post("/api/files", files={"file": ("tiny.csv", "text,label\nplay jazz,music\nwake me,alarm\n")})
        settled(sources.get("tiny.csv"))
        page.goto(f"{client.base_url}/sources/tiny.csv/labels?token={TOKEN}")
        expect(page.locator("#queries")).to_contain_text("too few labelled queries to tell")
        page.goto("about:blank")


def test_the_report_opens_with_its_styles_and_the_latest_verdict(page, visit, live):
    live.record(lambda source: source.accept("1", "recipe", "ada"))
    visit("")
    page.goto(page.get_by_role("link", name="Open the report").evaluate("link => link.href"))
    expect(page.locator(".brief")).to_contain_text("1 reviewer corrected 1 label")
    expect(page.locator("h2").first).to_have_css("border-top-style", "solid")
    assert_accessible(page)
