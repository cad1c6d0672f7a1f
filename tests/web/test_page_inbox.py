"""The inbox page in Chromium and its routes, on a file of the sample and its log."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from ls_tempura.demo.sample import read_sample
from ls_tempura.errors import TempuraError
from ls_tempura.inbox.space import Space
from ls_tempura.sources.opening import open_origin
from tests.web.support import TOKEN, assert_accessible, eventually, label_sheet, name_label, press, server, settled

QUERIES = read_sample(log=True).query("intended_label in ['weather', 'set_timer', 'book_table', 'convert_currency']")
REPEATED = "convert 50 dollars to euros"


@pytest.fixture(scope="module")
def _served(tmp_path_factory):
    path = tmp_path_factory.mktemp("inbox") / "log.csv"
    path.write_text(QUERIES[["id", "text", "label"]].to_csv(index=False) + f"2001,{REPEATED},\n2002,<b>zorp</b>,\n")
    with server() as (sources, client):
        live = sources.follow(open_origin(str(path)))
        client.base_url = client.base_url.join(f"/api/sources/{live.slug}/")
        yield live, client


@pytest.fixture
def site(_served, request):
    """A test's labels are undone after it."""
    live, api = _served
    settled(live)
    eventually(lambda: api.get("inbox").json()["current"])

    def open(word="dollars"):
        page, (batch, *_) = request.getfixturevalue("page"), api.get("inbox/batches", params={"q": word}).json()["rows"]
        address = api.base_url.join(f"/sources/{live.slug}/inbox")
        page.goto(str(address.copy_merge_params({"token": TOKEN, "batch": batch["batch"]})))
        expect(page.locator("#name")).to_have_text(batch["batch"])
        return page

    def labels():
        table = settled(live).analysis.corpus.table
        return dict(table.loc[table["action"] > 0, ["text", "label"]].to_numpy())

    yield SimpleNamespace(live=live, api=api, open=open, labels=labels)
    for action in live.source.actions():
        if not action.undone and action.state != "failed":
            live.record(lambda source, id=action.id: source.undo(action=id))


def texts(page):
    return page.locator("#rows .text").all_inner_texts()


def test_the_routes_give_the_librarys_inbox_without_computing_it(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Space, "of", lambda *_: pytest.fail("The server sorted the inbox itself."))
        listed = [
            site.api.get("inbox", params=one | {"limit": 1000}).json() for one in ({}, {"next": 5}, {"like": 2001})
        ]
    analysis = site.live.ready().analysis
    for answer, table in zip(listed, (analysis.inbox(), analysis.inbox(5), analysis.inbox(like=2001)), strict=True):
        assert [(row["id"], row["batch"]) for row in answer["rows"]] == list(
            zip(table["id"], table["batch"], strict=True)
        )
    assert sum(site.api.get("inbox/batches").json()["statuses"].values()) == listed[0]["total"]
    assert [site.api.get("inbox", params=one).status_code for one in ({"like": "nobody"}, {"next": -1})] == [400] * 2


def test_a_new_intent_is_named_with_exceptions_as_one_action_and_undone(site):
    page = site.open()
    shown = texts(page)
    expect(page.locator("#status")).to_have_text("New")
    expect(page.locator("#rows li", has_text=REPEATED)).to_contain_text("2 times")
    assert_accessible(page)
    press(page, "j", "x", "j", "r")
    name_label(page, "weather")
    label_sheet(page)
    name_label(page, "money")
    expect(page.get_by_role("status")).to_contain_text("Undo")
    assert site.labels() == {text: "money" for text in shown if text != shown[1]} | {shown[2]: "weather"}
    assert len([action for action in site.live.source.actions() if not action.undone]) == 1
    expect(page.locator("#rows li").first).to_be_visible()
    assert not set(texts(page)) & set(shown)

    press(page, "u")
    expect(page.get_by_role("status")).to_contain_text("Undone")
    assert site.labels() == {} and "money" not in site.live.source.labels()
    assert texts(page) == shown
    expect(page.locator("#rows input:checked")).to_have_count(len(shown) - 1)


def test_it_learns_without_moving_the_sheet_and_marks_what_others_label(site):
    page = site.open()
    shown, taken = texts(page), texts(page)[::2]
    ids = QUERIES["id"][QUERIES["text"].isin(taken)].tolist()
    site.live.record(lambda source: source.label("money", ids, new=True, reviewer="bo"))
    expect(page.locator("#batches")).to_contain_text("money")
    expect(page.get_by_text("No longer in the inbox")).to_have_count(len(taken))
    assert texts(page) == shown


def test_a_key_pressed_twice_labels_one_sheet(site):
    page = site.open("set_timer")
    shown = texts(page)
    label_sheet(page)
    page.keyboard.press("a")
    expect(page.get_by_role("status")).to_contain_text("Undo")
    assert site.labels() == dict.fromkeys(shown, "set_timer")


def test_a_failure_is_shown_and_can_be_retried_with_its_new_label(site, monkeypatch):
    def refuse(*_, **__):
        raise TempuraError("The disk is full.")

    page = site.open("table")
    shown = texts(page)
    with monkeypatch.context() as patch:
        patch.setattr(site.live.source, "label", refuse)
        label_sheet(page)
        name_label(page, "booking")
        expect(page.locator("#refusals")).to_contain_text(re.compile(r"Not saved: \d+ queries. The disk is full"))
    page.reload()
    assert site.labels() == {}
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("status")).to_contain_text("Undo")
    assert site.labels() == dict.fromkeys(shown, "booking")


def test_more_like_this_and_skipping_change_no_label(site):
    page = site.open("weather")
    first = texts(page)[0]
    press(page, "m")
    expect(page.locator("#name")).to_have_text(f"Like “{first}”")
    expect(page.locator("#rows li").last).to_contain_text("May not belong")
    page.go_back()
    expect(page.locator("#name")).to_contain_text("weather")
    seen = set()
    while page.locator("#sheet").is_visible():
        seen |= set(texts(page))
        press(page, "s")
        page.locator("#sheet, #idle h2").filter(visible=True).wait_for()
    expect(page.locator("#idle")).to_contain_text("You have skipped the rest")
    assert "<b>zorp</b>" in seen and site.labels() == {}
