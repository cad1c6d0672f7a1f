"""What our tabs show, which ones there are, and bringing older ones up to date."""

import pytest

import ls_tempura
from ls_tempura.studio.default_tabs import candidates
from ls_tempura.studio.duplicates import WITHHELD
from tests.studio.fake import CONFIG, ChosenAnalysis, FakeStudio


def push(studio, flags, **chosen):
    origin = studio.origin()
    return origin.publisher.push(ChosenAnalysis(origin, flags, **chosen))


def shown(studio, title, task, view="explore"):
    """The cells of a task's data that a tab shows."""
    (hidden,) = (one["data"]["hiddenColumns"][view] for one in studio.views if one["data"]["title"] == title)
    return [value for key, value in studio.tasks[task]["data"].items() if f"tasks:data.{key}" not in hidden and value]


def test_a_flag_is_shown_in_words_in_the_list_in_its_templates_tab_and_beside_the_task(studio):
    push(studio, {2: ("music", 0.9)})
    row = ["play rock", "timer", "music", "Looks like music.", "0.90"]
    assert shown(studio, "Label conflicts", 2) == shown(studio, "play", 2) == row
    assert shown(studio, "play", 1) == ["play jazz"]
    brief = "Labelled timer. Suggested: music. Similar queries agree."
    assert shown(studio, "Label conflicts", 2, "labeling") == [brief]


def test_a_flagged_page_is_shown_as_its_words():
    studio = FakeStudio()
    studio.details["label_config"] = CONFIG.replace("<Text", "<HyperText")
    studio.add("<p>play rock</p>", "timer")
    push(studio, {1: ("music", 0.9)})
    assert shown(studio, "Label conflicts", 1)[:2] == ["play rock", "timer"]


def test_a_duplicate_that_needs_annotations_is_never_given_a_label_or_a_suggestion():
    studio, seen = FakeStudio(), set()
    studio.add("play rock", "timer")
    studio.add("play rock", "weather")
    push(studio, {1: ("music", 0.9), 2: ("music", 0.8)})
    assert studio.column("tempura_label")[1] == "Task 1: timer. Task 2: weather."
    studio.add("play rock")
    studio.intercept = lambda request: seen.update(studio.tasks[3]["data"].values())
    push(studio, {1: ("music", 0.9)})
    assert seen - {""} == {"play rock", "0.90", WITHHELD, "play", "|1|"}


def test_the_default_tabs_hold_the_most_flags_and_have_titles_that_differ_at_their_start():
    rows = {
        "what $be $NOUN": {1, 2, 3, 4, 5, 6, 7, 8},
        "set $NOUN ...": {9, 10, 11, 12},
        "what is the weather in $GPE": {1, 2, 3},
        "what is the time in $GPE": {4, 5},
        "... in $GPE weather": {1, 2},
        "remind me to $VERB": {13},
        "remind me to call ...": {13},
    }

    def keywords(template):
        return [word for word in template.split() if word in ("set", "weather", "time", "remind")]

    assert [one.title for one in candidates(rows, keywords, rows.get, {1, 2, 4})] == [
        "weather: what is the weather in $GPE",
        "time: what is the time in $GPE",
        "set $NOUN ...",
        "weather: ... in $GPE weather",
        "remind me to $VERB",
    ]


def test_keywords_are_the_content_words_of_literals_and_lemmas():
    analysis = ls_tempura.analyze(["what is the weather in Rome", "set the alarms"])
    assert analysis.keywords('what $be "the weather" in $GPE') == ["weather"]
    assert analysis.keywords("set the $alarm") == ["set", "alarm"]


@pytest.fixture
def older(studio):
    """As release 0.2.0 left it, and as a user then changed it."""
    push(studio, {2: ("music", 0.9)}, templates=("play", "set"))
    origin = studio.origin()
    origin.publisher.add_tab(ChosenAnalysis(origin), "will")
    tabs = [{key: tab[key] for key in tab.keys() - {"layout", "caption"}} for tab in origin.store.fact("tabs")]
    origin.store.remember(tabs=tabs)
    for view in studio.views:
        hidden = {"explore": ["tasks:data.tempura_groups", "tasks:id"], "labeling": ["tasks:data.text"]}
        view["data"] |= {"hiddenColumns": hidden, "columnsWidth": {"tasks:id": 99}}
    studio.views[-1]["data"]["title"] = "Hers"
    studio.get_dm_columns = lambda id, body: {"columns": [{"id": "annotations_results"}, {"id": "text", "parent": "d"}]}
    return studio


def test_the_next_push_updates_older_tabs_once_and_keeps_what_users_set(older):
    filters = older.views[1]["data"]["filters"]
    push(older, {2: ("music", 0.9)}, templates=("play", "will it", "set a"))
    assert list(older.tabs()) == ["All tasks", "Label conflicts", "play", "Hers", "set a"]
    conflicts = older.views[1]["data"]
    assert {"tasks:annotations_results", "tasks:id"} <= set(conflicts["hiddenColumns"]["explore"])
    assert (conflicts["filters"], conflicts["columnsWidth"]["tasks:id"]) == (filters, 99)
    assert shown(older, "Hers", 2)[:3] == ["play rock", "timer", "music"]
    assert "timer" not in shown(older, "All tasks", 2)
    assert push(older, {2: ("music", 0.9)}, templates=("play", "will it", "set a")).lines == []


def test_a_second_installation_knows_a_tab_by_its_caption(studio, tmp_path_factory, monkeypatch):
    studio.add("will it be playing", "music")
    push(studio, {}, templates=("will it be playing",))
    assert "playing: will it be playing" in studio.tabs()
    home = tmp_path_factory.mktemp("second")
    monkeypatch.setattr("ls_tempura.review.store.home", lambda: home)
    studio.add("will it be playing now", "music")
    push(studio, {}, templates=("will it be playing",))
    assert studio.tabs() == {"All tasks": [1, 2, 3, 4, 5, 6, 7], "playing: will it be playing": [6, 7]}
