"""Filters on a project, and the tab of what they leave."""

import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import GoldSet
from ls_tempura.sources.source import Source
from ls_tempura.sources.subsets import part


def test_a_tasks_own_date_counts_before_the_time_of_its_import(studio):
    studio.add("play soul", "music", date="2020-03-04")
    assert part(studio.origin(), "2020-01-01..2020-12-31").table["text"].tolist() == ["play soul"]
    assert len(part(studio.origin(), "2021-01-01..")) == 5


def test_filters_ignore_case(studio):
    origin = studio.origin()
    origin.catch_up()
    assert origin.members(GoldSet.where("SPLIT=Test")) == {"1"}
    assert Source(origin).label("timer", ids=["1"], from_label="MUSIC", dry_run=True)["id"].tolist() == ["1"]


def test_a_tab_of_chosen_tasks_leaves_out_their_duplicates_and_later_tasks(studio):
    studio.add("play pop", "music")
    source = Source(studio.origin())
    source.tab("play ...", ids=[1, 6, 4])
    assert studio.tabs()["2 of play ..."] == [1, 6]
    studio.add("play soul", "music")
    source.sync()
    assert studio.tabs()["2 of play ..."] == [1, 6]
    with pytest.raises(TempuraError, match="would be empty"):
        source.tab("play ...", ids=[])
    source.disconnect()
    assert studio.tabs() == {}
