"""Seeded random use of every page. It fails on a script error, a fault of the server, or counts that disagree.

CLICKS and CLICK_SEED in the environment make a longer or another walk.
"""

import csv
import io
import json
import os
import random
import time
from pathlib import Path

import pytest

from ls_tempura.demo.sample import sample_file
from ls_tempura.sources.opening import open_origin
from ls_tempura.web.pages import PAGES
from tests.web.support import TOKEN, server, settled

CLICKS, SEED = int(os.environ.get("CLICKS", 20)), os.environ.get("CLICK_SEED", "")
SCRIPT = Path(__file__).with_name("random_clicks.js")
TEXTS = ["", "timer", "the", "weather", "play $NOUN", "set ...", "(", "<b>é"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server of its own, since the walks give verdicts and store things."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEMPURA_HOME", str(tmp_path_factory.mktemp("home")))
        with server() as (sources, client):
            settled(live := sources.follow(open_origin(str(sample_file(tmp_path_factory.mktemp("sample"))))))
            yield live, client


def downloaded(client, address):
    answer = client.get(address) if address else None
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))) if answer else []


def disagreements(table, client):
    listed = downloaded(client, table.get("csv"))
    if table["rows"] != table["range"]:
        yield f"{table['rows']} rows are shown, and the pager says {table['range']}"
    if {len(listed), *table["headings"]} != {table["total"]}:
        yield f"the pager says {table['total']}, the headings {table['headings']}, and the CSV has {len(listed)}"
    if (table["chosen"] or 0) < table["ticked"]:
        yield f"{table['ticked']} rows are ticked, and {table['chosen']} chosen"
    if table.get("export"):
        shown = {id for row in listed for id in [row["id"], *json.loads(row["repeats"])]}
        if shown != {row["id"] for row in downloaded(client, table["export"])}:
            yield "Export holds other queries than the table"


def lasting_faults(page, client, checked):
    """A page lags behind a verdict for a moment, so only what stays wrong counts. The limit ends a failing test."""
    deadline = time.monotonic() + 60
    while True:
        tables = [table for table in page.evaluate("monkey.tables()") if table not in checked]
        faults = [f"{table['name']}: {fault}" for table in tables for fault in disagreements(table, client)]
        if not faults or time.monotonic() > deadline:
            checked += tables
            return faults
        page.wait_for_timeout(300)


@pytest.mark.parametrize("name", [*PAGES, "home"])
def test_random_clicks_break_nothing(page, site, name):
    live, client = site
    chance, steps, checked = random.Random(SEED + name), [], []
    address = client.base_url.join("/" if name == "home" else f"/sources/{live.slug}/{name}")
    page.add_init_script(path=SCRIPT)
    page.on("response", lambda answer: answer.status >= 500 and page.errors.append(f"{answer.status} {answer.url}"))
    refusal = {"status": 400, "json": {"error": "The other walks need this source."}}
    page.route(
        f"**/api/sources/{live.slug}",
        lambda route: route.fulfill(**refusal) if route.request.method == "DELETE" else route.fallback(),
    )
    wanted = str(address.copy_add_param("token", TOKEN))
    for _ in range(CLICKS):
        if wanted:
            page.goto(wanted)
            page.locator("main:visible").first.wait_for()
            lasting_faults(page, client, [])
        steps.append(
            page.evaluate("([a, b]) => monkey.step(a, b)", [[chance.random() for _ in range(4)], chance.choice(TEXTS)])
        )
        faults, wanted = lasting_faults(page, client, checked), page.evaluate("monkey.wanted")
        page.errors[:] = [error for error in page.errors if "status of 4" not in error]  # bad input is refused
        assert not faults + page.errors, "\n".join([*steps, page.url])
    assert set(steps) != {"nothing"}
    page.goto("about:blank")
    page.errors[:] = [error for error in page.errors if "status of 4" not in error]


def test_a_wrong_heading_and_a_wrong_export_are_noticed(page, site):
    live, client = site
    page.add_init_script(path=SCRIPT)
    page.goto(f"{client.base_url}/sources/{live.slug}/clusters?search=timer&token={TOKEN}")
    page.locator("#path-queries .pager").wait_for()
    page.locator("[data-counts=path-queries]").evaluate("(node) => (node.textContent = 1)")
    page.locator("#cluster .export").evaluate("(node) => (node.search = 'format=csv')")
    faults = [fault for table in page.evaluate("monkey.tables()") for fault in disagreements(table, client)]
    assert len(faults) == 2 and "the headings [1]" in faults[0] and "Export" in faults[1]
