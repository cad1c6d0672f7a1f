"""The review page, driven by its keys in Chromium."""

from playwright.sync_api import expect

from ls_tempura.demo.sample import read_sample
from tests.web.support import TOKEN, assert_accessible, eventually, press, server, settled

MARKUP = "<img src=x onerror=alert(1)> 🙂 how do you say river in Spanish"


def queue_of(api, path="flags", **filters):
    return api.get(path, params={"grouped": "true", "items": "true", **filters}).json()["rows"]


def test_a_group_is_accepted_as_one_action_and_undone_from_the_history(page, visit, live, api):
    flags = queue_of(api)
    groups = [flag["group"] for flag in flags]
    assert groups == sorted(groups, key=groups.index)
    template = max((flag["template"] for flag in flags if flag["template"]), key=groups.count)
    members = [flag for flag in flags if flag["template"] == template]

    visit("review")
    page.get_by_label("Template", exact=True).select_option(template)
    expect(page.locator("#queue li")).to_have_count(len(members))
    assert_accessible(page)
    page.get_by_role("button", name=f"Accept the group of {len(members)}").click()
    expect(page.get_by_role("status")).to_contain_text("Undo")
    assert [(one.id, one.new_label) for one in live.source.actions()[0].choices] == [
        (flag["id"], flag["suggestion"]) for flag in members
    ]

    page.get_by_role("link", name="History").click()
    latest = page.locator("#actions tbody tr").first
    latest.get_by_role("button", name="Undo").click()
    expect(latest).to_contain_text("Undone")
    assert live.source.actions()[0].undone
    assert_accessible(page)


def test_an_uploaded_file_is_reviewed_by_keyboard(page, tmp_path):
    sample = read_sample()[["id", "text", "label"]]
    sample.loc[len(sample)] = "9001", MARKUP, "weather"
    sample.to_csv(tmp_path / "queries.csv", index=False)
    with server() as (sources, client):
        page.goto(str(client.base_url.join(f"/?token={TOKEN}")))
        expect(page.get_by_role("heading", name="No source yet")).to_be_visible()
        page.get_by_role("button", name="Upload a file").click()
        page.get_by_label("File", exact=True).set_input_files(tmp_path / "queries.csv")
        assert_accessible(page)
        page.get_by_role("button", name="Upload", exact=True).click()
        page.locator("#steps").get_by_role("link", name="Review").click()

        source = sources.get("queries.csv").source
        first, second, third, fourth = queue_of(client, "/api/sources/queries.csv/flags", limit=4)
        query = page.locator("#query")
        expect(query).to_have_text(first["text"])
        expect(page.locator("#evidence li").first).to_be_visible()

        press(page, "j")
        expect(query).to_have_text(second["text"])
        press(page, "k")
        page.get_by_placeholder("Your name").press_sequentially("ada")
        press(page, "Enter")
        press(page, *"adsl")
        page.keyboard.type("shop li")
        press(page, "Enter")
        eventually(lambda: page.wait_for_timeout(50) or len(source.actions()) == 4)
        assert [(a.kind, a.reviewer, a.choices[0].id, a.choices[0].new_label) for a in source.actions()[::-1]] == [
            ("accept", "ada", first["id"], first["suggestion"]),
            ("dismiss", "ada", second["id"], ""),
            ("defer", "ada", third["id"], ""),
            ("accept", "ada", fourth["id"], "shopping_list"),
        ]

        client.post("/api/sources/queries.csv/mute", json={"labels": ["recipe", "directions"]}).raise_for_status()
        press(page, "u")
        expect(query).to_have_text(fourth["text"])
        eventually(lambda: page.wait_for_timeout(50) or any(action.undone for action in source.actions()))
        assert [action.undone for action in source.actions()] == [False, True, False, False, False]
        expect(page.locator("#queue li").first).to_contain_text(first["text"])
        expect(page.locator("#queue li").nth(1)).to_contain_text("Dismissed")

        page.locator("#queue li").get_by_text("onerror").click()
        page.reload()
        expect(query).to_have_text(MARKUP)
        press(page, "?")
        expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
        press(page, "Escape")
        page.get_by_role("link", name="Deferred").click()
        expect(query).to_have_text(third["text"])
        page.close()


def test_a_queue_of_several_pages_keeps_the_servers_count_and_skips_repeats(page):
    rows = [(f"query number {n}", label) for n in range(130) for label in ["a", "a", "a", "b", "b"]]
    content = "text,label\n" + "".join(f"{text},{label}\n" for text, label in rows)
    with server() as (sources, client):
        client.post("/api/files", files={"file": ("long.csv", content)}).raise_for_status()
        live = sources.get("long.csv")
        assert settled(live).counts["flags"] == 130
        page.goto(str(client.base_url.join(f"/sources/long.csv/review?token={TOKEN}")))
        expect(page.locator("#left")).to_have_text("130 to review")
        press(page, *"aaa")
        expect(page.locator("#left")).to_have_text("127 to review")
        group, finished = page.locator("[data-key=g]"), page.locator("#finished")
        eventually(lambda: press(page, "g" if group.is_visible() else "a") or finished.is_visible())
        assert settled(live).counts["flags"] == 0
        expect(page.locator("#queue .answered")).to_have_count(130)
        page.close()
