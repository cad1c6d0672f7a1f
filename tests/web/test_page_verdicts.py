"""Two reviewers in Chromium, on a project whose Label Studio is slow or fails."""

import re
from threading import Event
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from ls_tempura.demo.sample import read_sample
from ls_tempura.studio.client import Studio
from tests.studio.fake import FakeStudio
from tests.web.support import NEVER_POLLS, TOKEN, assert_accessible, choice, eventually, press, server, settled

RAIN = [f"will it rain in {city} tomorrow" for city in ("Oslo", "Lima", "Cairo")]
OTHERS = ["how cold is it outside", "what is the forecast for Friday", "do I need an umbrella today"]
RECIPES = ["how do I bake banana bread", "give me a recipe for onion soup"]


@pytest.fixture(scope="module")
def _project(tmp_path_factory):
    studio = FakeStudio()
    studio.details["label_config"] = studio.details["label_config"].replace("music", "recipe")
    sample = read_sample().query("intended_label in ['recipe', 'weather']")[["text", "intended_label"]]
    sample = sample[~sample["text"].str.lower().isin([text.lower() for text in RAIN + OTHERS + RECIPES])]
    for text, label in [*((t, "recipe") for t in RAIN + OTHERS), *((t, "weather") for t in RECIPES), *sample.values]:
        studio.add(text, label)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEMPURA_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setattr(Studio, "from_environment", lambda: Studio(studio.url, "key", httpx.MockTransport(studio)))
        with server(NEVER_POLLS) as (sources, client):
            client.base_url = client.base_url.join("/api/sources/project-1/")
            yield SimpleNamespace(studio=studio, sources=sources, live=sources.add_project(1), api=client)


@pytest.fixture
def site(_project, browser):
    """`open` gives a page in the browser of a named reviewer. A test's verdicts are undone after it."""
    live, studio, contexts, errors = _project.live, _project.studio, {}, []
    settled(live)
    earlier, gate = len(live.source.actions()), Event()

    def open(name="ada", path="review"):
        if name not in contexts:
            contexts[name] = browser.new_context(viewport={"width": 1100, "height": 800})
            contexts[name].add_init_script(f"location.host && localStorage.setItem('reviewer', {name!r})")
            contexts[name].on("weberror", lambda error: errors.append(error.error.message))
        page = contexts[name].new_page()
        page.goto(str(_project.api.base_url.join(f"/sources/project-1/{path}").copy_add_param("token", TOKEN)))
        expect(page.locator("#flag" if path.startswith("review") else "#actions > *").first).to_be_visible()
        return page

    def on_write(respond):
        """`respond` gets the id of the task whose annotation is about to be written."""
        tasks = {a["id"]: id for id, task in studio.tasks.items() for a in task["annotations"]}

        def intercept(request):
            found = request.method == "PATCH" and re.search(r"annotations/(\d+)", request.url.path)
            return found and respond(tasks[int(found[1])])

        studio.intercept = intercept

    yield SimpleNamespace(
        **vars(_project),
        open=open,
        on_write=on_write,
        stall=lambda: on_write(lambda task: gate.wait() and None),
        resume=gate.set,
        actions=lambda: live.source.actions()[::-1][earlier:],
        flags=_project.api.get("flags", params={"grouped": "true", "items": "true"}).json()["rows"],
    )
    gate.set()
    for context in contexts.values():
        context.close()
    _project.sources.submissions.wait_for(live)
    _project.sources.cursors.__init__()
    studio.intercept = lambda request: None
    for action in live.source.actions():
        if not action.undone and action.state != "failed":
            live.record(lambda source, id=action.id: source.undo(action=id))
    assert errors == []


def row(page, flag):
    return page.locator("#queue li").filter(has_text=flag["text"])


def fail(task):
    return httpx.Response(500, json={"detail": "The disk is full."})


@pytest.mark.parametrize("leaving", ["history", "reload", "close"])
def test_leaving_while_label_studio_is_slow_loses_no_verdict_and_repeats_none(site, leaving):
    page = site.open()
    site.stall()
    press(page, *"aaaaaaa")  # more than a browser has connections
    expect(page.locator("#queue .saving")).to_have_count(7)
    assert "Changed" not in page.locator("#queue").inner_text()
    expect(page.locator("#left")).to_have_text(f"{len(site.flags)} to review")
    if leaving == "history":
        page.get_by_role("link", name="History").click()
        expect(page.locator("#outbox")).to_contain_text("Still saving 7 actions")
    elif leaving == "reload":
        page.reload()
        expect(page.locator("#queue .saving")).to_have_count(7)
        expect(page.locator("#query")).to_have_text(site.flags[7]["text"])
    else:
        page.close()
    site.resume()
    eventually(lambda: [action.state for action in site.actions()] == ["done"] * 7)
    page = site.open(path="history") if leaving == "close" else page
    page.wait_for_function("() => !Object.keys(localStorage).some((name) => name.startsWith('outbox'))")
    assert [action.choices[0].id for action in site.actions()] == [flag["id"] for flag in site.flags[:7]]
    assert all(site.studio.labels(int(flag["id"])) == [flag["suggestion"]] for flag in site.flags[:7])


def test_a_verdict_given_while_the_server_is_away_is_sent_later(site):
    page = site.open()
    page.route("**/submissions", lambda route: route.abort())
    press(page, "d")
    expect(row(page, site.flags[0])).to_contain_text("Not sent yet")
    page.close()
    assert site.actions() == []
    expect(site.open(path="history").locator("#actions tbody tr").first).to_contain_text(site.flags[0]["text"])
    eventually(lambda: [action.kind for action in site.actions()] == ["dismiss"])


def test_a_failure_stays_on_its_row_blocks_the_undo_key_and_can_be_retried(site):
    page, (first, second, third) = site.open(), site.flags[:3]
    site.on_write(lambda task: fail(task) if task == int(second["id"]) else None)
    press(page, *"aaa")
    expect(row(page, third)).to_contain_text("Changed to")
    expect(row(page, second)).to_contain_text(re.compile("Not saved.*500"))
    expect(page.get_by_role("status")).to_contain_text("Not saved")  # the later success has not replaced it

    press(page, *"uuu")
    expect(page.get_by_role("status")).to_contain_text("The undo after it was not tried")
    press(page, "u")
    expect(page.get_by_role("status")).to_have_text(re.compile("That verdict was not saved.*earlier ones.Close"))
    assert [action.state for action in site.actions()] == ["done", "failed", "undone"]

    history = site.open("bob", "history").locator("#actions tbody tr")
    expect(history.nth(0)).to_contain_text("Undone by ada")
    expect(history.nth(1)).to_contain_text(re.compile(f"{second['text']}.*Failed.*500"))
    expect(history.nth(1).get_by_role("button", name="Undo")).to_have_count(0)

    site.on_write(lambda task: None)
    page.reload()
    page.get_by_role("button", name="1 not saved").click()
    assert_accessible(page)
    page.get_by_role("button", name="Retry").click()
    expect(row(page, second)).to_contain_text("Changed to")
    assert [site.studio.labels(int(flag["id"])) for flag in (first, second, third)] == [
        [first["suggestion"]],
        [second["suggestion"]],
        [third["label"]],
    ]


def test_a_group_that_fails_halfway_marks_each_row_by_what_happened(site):
    groups = [flag["group"] for flag in site.flags]
    done, *missed = [flag for flag in site.flags if flag["group"] == max(groups, key=groups.count)]
    page = site.open(path=f"review?flag={done['id']}")
    site.on_write(lambda task: None if task == int(done["id"]) else fail(task))
    press(page, "g")
    expect(row(page, done)).to_contain_text("Changed to")
    expect(page.locator("#queue .unsaved span")).to_have_text([flag["text"] for flag in missed])
    page.get_by_role("link", name="History").click()
    expect(page.locator("#actions tbody tr").first).to_contain_text("Partly done")
    site.on_write(lambda task: None)
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#outbox")).to_be_empty()
    assert all(site.studio.labels(int(flag["id"])) == [flag["suggestion"]] for flag in [done, *missed])


def test_a_refused_undo_is_tried_again_and_never_skipped(site):
    page, second = site.open(), site.flags[1]
    press(page, *"aa")
    expect(row(page, second)).to_contain_text("Changed to")
    site.on_write(lambda task: httpx.Response(403, json={}) if task == int(second["id"]) else None)
    for _ in range(2):
        press(page, "u")
        expect(page.locator(".toast.bad")).to_be_visible()
        expect(row(page, second)).to_contain_text("Changed to")
    assert [action.undone for action in site.actions()] == [False, False]
    site.on_write(lambda task: None)
    press(page, "u")
    expect(page.get_by_role("status")).to_contain_text("Undone")
    assert [action.undone for action in site.actions()] == [False, True]


def test_no_unread_query_is_answered(site):
    page = site.open()
    press(page, "Shift")
    page.get_by_role("button", name="Accept A").dblclick(delay=60)
    expect(page.locator("#query")).to_have_text(site.flags[1]["text"])
    press(page, "Shift")
    page.evaluate(
        "for (const key of 'dd') document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    expect(page.locator("#queue .answered")).to_have_count(2)
    expect(page.locator("#query")).to_have_text(site.flags[2]["text"])
    assert [action.kind for action in site.actions()] == ["accept", "dismiss"]


def test_reviewers_start_apart_and_learn_of_each_others_verdicts(site):
    ada, bob, first = site.open("ada"), site.open("bob"), site.flags[0]
    expect(ada.locator("#query")).to_have_text(first["text"])
    assert bob.locator("#query").inner_text() != first["text"]
    row(bob, first).click()
    expect(bob.locator("#outcome")).to_have_text("ada is looking at this one too")
    press(ada, "d")
    expect(bob.locator("#outcome")).to_have_text("Dismissed by ada")
    expect(bob.locator("#query")).to_have_text(first["text"])
    expect(bob.get_by_role("button", name="Accept A")).to_be_disabled()

    site.studio.source().defer(site.flags[1]["id"], reviewer="cy")  # as the command line does, unknown to the server
    expect(row(bob, site.flags[1])).to_contain_text("Deferred by cy")


def test_a_verdict_on_a_query_that_was_answered_meanwhile_is_refused(site):
    page, first = site.open(), site.flags[0]
    page.route("**/answers?*", lambda route: route.abort())
    site.api.post("dismiss", json={"reviewer": "bob", "choices": [choice(first)]}).raise_for_status()
    press(page, "a")
    expect(row(page, first)).to_contain_text(re.compile("Not saved.*bob answered it"))
    page.unroute("**/answers?*")
    expect(row(page, first)).to_contain_text("Not saved: Dismissed by bob")
    assert [action.kind for action in site.actions()] == ["dismiss"]


def test_undoing_another_persons_action_asks_first_and_tells_its_owner(site):
    owner = site.open("")
    press(owner, *"aa")
    expect(row(owner, site.flags[1])).to_contain_text("Changed to")
    (name,) = {action.reviewer for action in site.actions()}
    assert re.fullmatch("Anonymous [0-9a-f]{4}", name)

    bob = site.open("bob", "history")
    bob.get_by_role("searchbox").fill(site.flags[1]["text"])
    expect(bob.locator("#actions tbody tr").filter(has_not_text=site.flags[1]["text"])).to_have_count(0)
    for answer in "Cancel", "Undo it":
        assert not site.actions()[1].undone
        bob.get_by_role("button", name="Undo").first.click()
        bob.get_by_role("dialog", name=f"Undo what {name} did?").get_by_role("button", name=answer).click()
    expect(row(owner, site.flags[1])).to_contain_text("Undone by bob")
    press(owner, "u")
    expect(owner.get_by_role("status")).to_contain_text("bob has already undone that")
    assert [action.undone_by for action in site.actions()] == [None, "bob"]


def test_the_queue_ends_only_when_the_server_has_no_flag_left(site):
    page = site.open()
    site.stall()
    press(page, *"a" * len(site.flags))
    expect(page.locator("#unfinished")).to_have_text("Saving your verdicts")
    site.on_write(fail)
    site.resume()
    expect(page.locator("#queue .unsaved")).to_have_count(len(site.flags) - 1)
    expect(page.locator("#left")).to_have_text(f"{settled(site.live).counts['flags']} to review")
    expect(page.locator("#finished")).to_be_hidden()
    eventually(lambda: press(page, "d") or page.locator("#finished").is_visible())
    assert site.live.snapshot.counts["flags"] == 0
