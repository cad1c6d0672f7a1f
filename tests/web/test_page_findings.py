"""From the summary to a finding's queries, and from a confusion to its templates, in Chromium."""

from playwright.sync_api import expect

from tests.web.support import assert_accessible


def test_a_finding_leads_to_its_queries(page, visit, live):
    analysis = live.snapshot.analysis
    second, table = analysis.findings().iloc[1], analysis.corpus.table
    visit("")
    expect(page.locator("#labels tbody tr")).to_have_count(12)
    assert_accessible(page)
    expect(page.locator("#findings a").nth(1)).to_contain_text(second["title"])
    page.locator("#findings a").nth(1).click()
    expect(page.locator("#about")).to_contain_text(second["remedy"])
    expect(page.locator("#queries td.main")).to_have_text(table["text"][table["id"].isin(second["ids"])].tolist())
    assert_accessible(page)
    page.get_by_role("link", name="Open the template").click()
    expect(page.get_by_label("Pattern", exact=True)).to_have_value(second["template"])


def test_a_cell_of_the_confusions_leads_to_its_templates(page, visit, live):
    table = live.snapshot.analysis.corpus.table
    confused = table["text"][(table["label"] == "set_timer") & (table["prediction"] == "recipe")].tolist()
    visit("confusions")
    page.get_by_role("link", name=f"{len(confused)} queries labelled set_timer and predicted recipe").click()
    expect(page.locator("#queries td.main")).to_have_text(confused)
    expect(page.locator("#behind td.main").first).to_contain_text("how long")
    assert_accessible(page)
