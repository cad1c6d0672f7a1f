"""The templates page in Chromium."""

import re

from playwright.sync_api import expect

from ls_tempura.sources.opening import open_origin
from tests.web.support import TOKEN, assert_accessible, eventually, server, settled


def rows(page, table):
    return page.locator(f"#{table} > table > tbody > tr:not(.details)")


def chart_of(page, row):
    """The labels in the chart that a row's glyph opens."""
    row.get_by_title(re.compile("^Labels")).click()
    names = page.locator("#chart .label").all_inner_texts()
    page.keyboard.press("Escape")
    return names


def test_the_tempura_papers_usage_scenario(page, visit, live):
    """From the overview to a template, up to a sibling with other labels, and down to where the model errs."""
    analysis = live.snapshot.analysis
    visit("templates")
    page.get_by_label("Search (regex)").fill("^how do .* $VERB")
    page.locator("#overview").get_by_role("link", name="how do i $VERB $NOUN", exact=True).click()
    expect(page.locator("#queries-count")).to_have_text(str(len(analysis.rows("how do i $VERB $NOUN"))))
    page.get_by_label("Pattern", exact=True).fill("how long should i $VERB $NOUN")
    page.keyboard.press("Enter")
    expect(page.locator("#queries-count")).to_have_text(str(len(analysis.rows("how long should i $VERB $NOUN"))))
    page.get_by_role("link", name="Widen should: $should").click()
    rows(page, "neighbours").filter(has_text="wider").get_by_role("link").click()

    page.get_by_role("link", name="Widen $should: $VERB").click()
    sibling = rows(page, "neighbours").filter(has_text="how long $do i")
    expect(sibling.locator("mark")).to_have_text("$do")
    assert chart_of(page, sibling) == list(analysis.statistics("how long $do i $VERB $NOUN")["labels"])
    rows(page, "neighbours").filter(has_text="wider").get_by_role("link").click()
    expect(page.get_by_label("Pattern", exact=True)).to_have_value(merged := "how long $VERB i $VERB $NOUN")

    expect(page.locator(".token .term")).to_have_text(merged.split())
    first, second = page.get_by_role("link", name="Narrow $VERB: by word").all()
    shades = [
        float(arrow.locator(".arrow").evaluate("(a) => a.style.getPropertyValue('--score')"))
        for arrow in (first, second)
    ]
    assert 0 < shades[0] < shades[1] == 1
    second.click()
    child = rows(page, "neighbours").filter(has_text="$bake")
    baking = "how long $VERB i $bake $NOUN"
    expect(child).to_contain_text(f"{analysis.statistics(baking)['error_rate']:.0%}")
    child.get_by_role("button", name="Details").click()
    examples = page.locator("#neighbours .details td.main")
    expect(examples).to_have_text(analysis.match(baking)["text"].tolist())
    assert_accessible(page)

    page.reload()
    expect(examples).to_have_count(len(analysis.rows(baking)))
    page.go_back()
    expect(examples).to_have_count(0)
    expect(child).to_be_visible()


def test_a_query_is_found_generalised_saved_and_relabelled(page, visit, live):
    page.emulate_media(color_scheme="dark")
    visit("templates")
    page.get_by_label("Search the queries (regex)").fill("rain in (swedish|nothing)")
    expect(rows(page, "queries")).to_have_count(1)
    expect(page.locator("#overview-caption")).to_contain_text("with the queries found")
    expect(rows(page, "overview").first).to_contain_text("say")

    rows(page, "queries").get_by_role("button", name="Details").click()
    page.get_by_role("radiogroup", name="rain").get_by_label("$NOUN").check()
    page.get_by_role("radiogroup", name="Swedish").get_by_label("$ADJ").check()
    count = len(live.snapshot.analysis.rows(pattern := "how do you say $NOUN in $ADJ"))
    assert_accessible(page)
    page.get_by_role("link", name=f"Show {count} queries").click()
    expect(page.locator("#queries-count")).to_have_text(str(count))
    expect(page.get_by_role("radiogroup", name="rain").get_by_label("$NOUN")).to_be_checked()
    expect(page.get_by_label("Search the queries (regex)")).to_have_value("")

    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_label("Name, with no spaces").fill("saying")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status").filter(has_text="@saying")).to_be_visible()
    assert live.origin.store.patterns() == {"saying": pattern}
    live.source.forget_pattern("saying")

    page.get_by_label("Search the queries (regex)").fill("rain")
    expect(rows(page, "queries")).to_have_count(1)
    rows(page, "queries").get_by_role("checkbox").check()
    page.locator("#queries").get_by_role("button", name="Label", exact=True).click()  # the tick outlasts a redrawing
    expect(page.locator("#queries [aria-sort]")).to_be_visible()
    page.get_by_role("button", name="Label…").click()
    page.keyboard.type("transl")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Label 1 query").click()
    expect(rows(page, "queries").locator("td.name").first).to_have_text("translate")
    expect(page.get_by_role("button", name="Label…")).to_be_hidden()
    page.get_by_role("button", name="Undo").click()
    eventually(lambda: page.wait_for_timeout(50) or live.source.actions()[0].undone)


def test_the_box_completes_slots_and_the_table_sorts_pages_and_downloads(page, visit, live):
    analysis = live.snapshot.analysis
    visit("templates")
    page.get_by_label("Pattern", exact=True).press_sequentially("play $NO")
    expect(page.get_by_role("option", name="$NOUN")).to_contain_text("any noun")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Matches")).to_have_text(f"{len(analysis.rows('play $NOUN'))} queries")

    overview, largest = (
        page.locator("#overview"),
        analysis.templates().sort_values("coverage", ascending=False, kind="stable"),
    )
    overview.get_by_role("button", name="Next page").click()
    expect(overview.locator(".pager")).to_contain_text("51–100")
    overview.get_by_role("button", name="Queries").click()
    expect(rows(page, "overview").first.get_by_role("link")).to_have_text(largest["template"].iloc[0])
    with page.expect_download() as download:
        overview.get_by_role("link", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == len(largest) + 1


def test_saving_shows_the_clicked_pattern_asks_before_replacing_and_forgetting_is_undone(page, visit, live):
    live.source.save_pattern("mine", "play $NOUN")
    visit("templates?pattern=how do i ...&regex=gravy")
    rows(page, "queries").get_by_role("button", name="Details").click()
    page.get_by_role("radiogroup", name="gravy").get_by_label("$NOUN").check()
    for answer, kept in ("Cancel", "play $NOUN"), ("Replace it", "how do i make $NOUN"):
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator("#to-save")).to_have_text("how do i make $NOUN")
        expect(page.get_by_label("Name, with no spaces")).to_have_value("")
        page.get_by_label("Name, with no spaces").fill("mine")
        page.keyboard.press("Enter")
        page.get_by_role("dialog", name="Replace @mine?").get_by_role("button", name=answer).click()
        expect(page.get_by_text("@mine stays" if answer == "Cancel" else "Saved. Type @mine")).to_be_visible()
        assert live.origin.store.patterns() == {"mine": kept}
        page.keyboard.press("Escape")

    page.get_by_role("button", name="Saved patterns").click()
    page.get_by_role("button", name="Forget mine").click()
    expect(page.locator("#saved")).to_contain_text("No pattern is saved yet")
    page.get_by_role("button", name="Undo").click()
    expect(rows(page, "saved-patterns")).to_contain_text("how do i make $NOUN")
    live.source.forget_pattern("mine")


def test_another_pattern_ends_the_search_and_closes_the_query(page, visit, live):
    visit("templates?regex=gravy")
    rows(page, "queries").get_by_role("button", name="Details").click()
    expect(page.locator("#overview-caption")).to_contain_text("with the open query")
    page.get_by_label("Pattern", exact=True).fill("play $NOUN")
    page.keyboard.press("Enter")
    expect(page.locator("#queries-count")).to_have_text(str(len(live.snapshot.analysis.rows("play $NOUN"))))
    expect(page.locator("#overview-caption")).to_contain_text("of the queries")


def test_shares_are_of_queries_and_the_models_own_class_can_be_chosen(page, tmp_path):
    file = tmp_path / "several.csv"
    lines = (
        f"play song {n},{('music', 'music|loud', 'loud|music')[n % 3]},{('music', 'other')[n < 3]}" for n in range(12)
    )
    file.write_text("\n".join(["text,label,prediction", *lines]))
    with server() as (sources, client):
        settled(live := sources.follow(open_origin(str(file))))
        page.goto(f"{client.base_url}/sources/{live.slug}/templates?pattern=play ...&token={TOKEN}")
        page.locator("#figures").get_by_title("Labels: 100% music").click()
        expect(page.locator("#chart li")).to_have_text(["music12100%", "loud867%"])
        page.keyboard.press("Escape")
        page.get_by_label("Prediction", exact=True).select_option("other")
        expect(page.locator("#queries-count")).to_have_text("3")
        page.goto("about:blank")
