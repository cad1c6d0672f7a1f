"""The review page past single flags: items, the whole queue, the random audit and the status."""

from contextlib import contextmanager

import pandas as pd
from playwright.sync_api import expect

from ls_tempura.sources.opening import open_origin
from tests.audit.test_queue import MINORITY, PLAIN
from tests.web.support import TOKEN, assert_accessible, eventually, press, server


@contextmanager
def reviewing(page, tmp_path, rows):
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "queries.csv", index=False)
    with server() as (sources, client):
        live = sources.follow(open_origin(str(tmp_path / "queries.csv")))
        page.goto(str(client.base_url.join(f"/sources/queries.csv/review?token={TOKEN}")))
        yield live.source
        page.close()


def answer(page, source, key):
    before = len(source.actions())
    expect(page.get_by_role("button", name="Dismiss D")).to_be_enabled()
    page.wait_for_timeout(600 if not before else 0)
    press(page, key)
    return eventually(lambda: page.wait_for_timeout(30) or source.actions()[: len(source.actions()) - before])[0]


def test_a_minority_takes_one_answer_and_the_review_goes_on_past_the_flags(page, tmp_path):
    with reviewing(page, tmp_path, MINORITY + PLAIN) as source:
        expect(page.locator("#queue li")).to_have_count(1)
        expect(page.locator("#status")).to_contain_text("lower bound")
        expect(page.locator("#evidence section").first.locator("li")).to_have_count(len(MINORITY))
        assert_accessible(page)
        assert len(answer(page, source, "d").choices) == len(MINORITY)

        page.get_by_role("link", name="Go on past the flags").click()
        expect(page.locator("#kind")).to_have_text("Not flagged")
        expect(page.locator("#reason")).not_to_have_text(" ")
        expect(page.locator("#evidence")).to_contain_text("Nearest with the given label")
        expect(page.get_by_role("button", name="Accept the group")).to_be_hidden()
        for _ in range(20):
            answer(page, source, "d")
        expect(page.locator("#status")).to_contain_text("0 of the last 20 reviewed were wrong")
        expect(page.locator("#status")).to_contain_text("Stopping is reasonable")


def test_a_duplicate_is_settled_by_picking_either_label(page, tmp_path):
    with reviewing(page, tmp_path, [("the parcel order", "order"), ("The parcel order", "parcel"), *PLAIN]) as source:
        expect(page.locator("#sides button")).to_have_count(2)
        assert [(one.id, one.new_label) for one in answer(page, source, "1").choices] == [("2", "order")]
        expect(page.get_by_role("heading", name="Nothing to review here")).to_be_visible()
        press(page, "u")
        expect(page.locator("#sides button").last).to_be_enabled()
        page.wait_for_timeout(600)
        assert [(one.id, one.new_label) for one in answer(page, source, "2").choices] == [("1", "parcel")]


def test_a_random_audit_gives_an_error_rate(page, tmp_path):
    with reviewing(page, tmp_path, PLAIN) as source:
        page.get_by_role("link", name="Random audit").click()
        expect(page.locator("#query")).to_have_text(source.analysis().audit()["text"].iloc[0])
        assert_accessible(page)
        for key in "aa" + "d" * 18:
            answer(page, source, key)
        expect(page.locator("#status")).to_contain_text("The random audit found 2 of 20 wrong, so 3% to 26%")
