"""The clusters page in Chromium."""

from playwright.sync_api import expect

from tests.web.support import assert_accessible

TURN, OFF = "turn", "off"


def test_syntavizs_drill_down(page, visit, live):
    analysis = live.snapshot.analysis
    subclusters, cluster = page.locator("#subclusters"), page.locator("#cluster")
    visit("clusters")
    subclusters.get_by_role("link", name="turn", exact=True).click()
    expect(subclusters.get_by_role("link", name="light", exact=True)).to_be_visible()
    subclusters.get_by_role("link", name="off", exact=True).click()
    queries, found = analysis.cluster(TURN, OFF).queries(), analysis.cluster(TURN, OFF).statistics()
    expect(cluster.locator("td.main > span[dir]")).to_have_text(queries["text"].tolist())
    expect(cluster.locator(".histogram").last.locator(".label")).to_have_text(list(found["predictions"])[:5])

    cluster.get_by_role("button", name="Details").first.click()
    expect(cluster.locator("svg .word")).to_have_text(["turn", "off", "the", "lights"])
    expect(cluster.locator("svg path")).to_have_count(3)
    assert_accessible(page)
    with page.expect_download() as download:
        cluster.get_by_role("link", name="Export").click()
    assert len(download.value.path().read_text().splitlines()) == found["coverage"] + 1

    page.get_by_role("button", name="Pin to compare").click()
    page.get_by_role("link", name="All queries").click()
    page.get_by_label("Find a word at any depth").fill("timer")
    subclusters.get_by_role("link", name="set › timer").first.click()
    expect(page.locator(".sides h2")).to_have_text(["turn › off", "set › timer"])

    page.locator("#page").get_by_label("Label", exact=True).select_option("smart_home")
    page.get_by_label("From").fill("2026-04-01")
    narrowed = analysis.cluster(TURN, OFF, label="smart_home", since="2026-04-01").queries()
    assert 0 < len(narrowed) < len(queries)
    expect(page.locator("#pinned td.main > span[dir]")).to_have_text(narrowed["text"].tolist())
    expect(cluster).to_contain_text("No query of this cluster passes the filters.")


def test_a_lemma_opens_to_its_nodes_and_no_command_is_called_a_past_verb(page, visit, live):
    nodes = live.snapshot.analysis.cluster("set").nodes()
    visit("clusters?path=set")
    page.get_by_text("Split this cluster by the parser's tags").click()
    expect(page.locator("#nodes td.main")).to_have_text(nodes["path"].tolist())
    page.get_by_role("link", name="set/VBD/ROOT").click()
    expect(page.locator("#breadcrumb li").last).to_have_text("set verb, main word")
    expect(page.locator("[data-counts=path-queries]")).to_have_text(
        str(nodes.set_index("path").queries["set/VBD/ROOT"])
    )
