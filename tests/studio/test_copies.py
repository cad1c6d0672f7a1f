"""A verdict or a tab from a new process goes on from the tasks that an earlier one read."""

import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.sources import shown
from tests.studio.fake import ChosenAnalysis, FakeStudio


@pytest.fixture
def large():
    """A project that one process has read."""
    studio = FakeStudio()
    for number in range(100):
        studio.add(f"play {number}", "music" if number else "timer")
    studio.origin().read()
    studio.tasks_read = 0
    return studio


def add_tab(studio, pattern):
    origin = studio.origin()
    with origin.briefly():
        origin.publisher.add_tab(ChosenAnalysis(origin), pattern)
    origin.publisher.keep_copy()


def test_the_copy_is_what_was_read(studio):
    studio.predict(1, "timer", "v1")
    (first := studio.origin()).publisher.push(ChosenAnalysis(first, {2: ("music", 0.9)}))
    first.publisher.keep_copy()
    with (second := studio.origin()).briefly():
        assert repr(second.mirror.cache.tasks) == repr(first.mirror.cache.tasks)


def test_verdicts_and_tabs_read_only_what_changed(large):
    large.annotate(5, "weather")
    large.add("play 5 more", "music")
    large.source().accept("1", "music")
    large.source().dismiss("101")
    add_tab(large, "play 5 ")
    assert (large.labels(1), large.tabs()["play 5 "]) == (["music"], [101])
    assert large.tasks_read < 30


def test_any_other_work_reads_every_task_afresh(large):
    large.tasks[7]["data"]["text"] = "set in bulk"
    (origin := large.origin()).check()
    with origin.briefly(["1"]):
        origin.read()
    assert origin.read().table["text"][6] == large.origin().read().table["text"][6] == "set in bulk"


def test_a_named_task_that_changed_without_a_timestamp_is_noticed(large):
    origin = large.origin()
    shown.remember(origin, origin.read())
    large.tasks[7]["data"]["text"] = "set in bulk"
    with pytest.raises(TempuraError, match="it is now “set in bulk”"):
        large.source().accept("7", "timer")
    large.source().accept("7", "timer")
    assert large.labels(7) == ["timer"]


def test_a_tab_keeps_the_groups_that_another_installation_wrote_since(large, tmp_path_factory, monkeypatch):
    with monkeypatch.context() as patch:
        home = tmp_path_factory.mktemp("second")
        patch.setattr("ls_tempura.review.store.home", lambda: home)
        (other := large.origin()).publisher.add_tab(ChosenAnalysis(other), "play 99")
    add_tab(large, "play 9")
    assert (large.tabs()["play 99"], len(large.tabs()["play 9"])) == ([100], 11)


@pytest.mark.parametrize("pushed", ["music", "weather"])
def test_accept_takes_the_listed_suggestion_unless_label_studio_shows_another(large, monkeypatch, pushed):
    def analyse(source):
        raise TempuraError("analysed")

    origin = large.origin()
    shown.remember_suggestions(origin, ChosenAnalysis(origin, {1: ("music", 0.9)}).flags(True))
    origin.publisher.push(ChosenAnalysis(origin, {1: (pushed, 0.9)}))
    monkeypatch.setattr("ls_tempura.sources.source.Source._analyse", analyse)
    if pushed == "music":
        large.source().accept("1")
        assert large.labels(1) == ["music"]
    with pytest.raises(TempuraError, match="analysed"):  # or the label is no longer the one that was listed
        large.source().accept("1")
