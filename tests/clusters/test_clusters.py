import pandas as pd
import pytest

from ls_tempura import TempuraError
from tests.annotated import analysis_of

WANT, WATCH = "want/VERB/ROOT", "watch/VERB/dep"


@pytest.fixture(scope="module")
def analysis():
    return analysis_of(
        "i/PRON want/VERB to/PART>3 watch/VERB a/DET>5 movie/NOUN>3",
        "we/PRON want/VERB to/PART>3 watch/VERB games/NOUN/game>3",
        "we/PRON want/VERB to/PART>3 watch/VERB games/NOUN/game>3",
        "stop/VERB stop/VERB>1 want/VERB>2",  # three sentences
        "play/VERB game/NOUN",
        label=["film", "sport", "sport", "stop", "sport"],
        prediction=["film", "film", "film", "stop", "sport"],
        frequency=[1, 2, 3, 10, 100],
        date=pd.to_datetime(["2026-01-01 09:00", "2026-02-01 23:30", "2026-03-01 00:00", None, None]),
    )


def listed(table):
    return [tuple(row) for row in table.to_numpy()]


def test_every_sentences_root_enters_and_a_query_counts_once(analysis):
    assert listed(analysis.clusters()) == [("want", 3, 16), ("play", 1, 100), ("stop", 1, 10)]
    assert listed(analysis.cluster().nodes()) == [(WANT, 3, 16), ("play/VERB/ROOT", 1, 100), ("stop/VERB/ROOT", 1, 10)]


def test_paths_go_to_any_depth(analysis):
    assert listed(analysis.clusters(WANT)) == [(WATCH, 2, 6), ("we/PRON/dep", 1, 5), ("i/PRON/dep", 1, 1)]
    assert listed(analysis.clusters(WANT, "Watch", "movie")) == [("a", 1, 1)]


def test_queries_come_by_frequency_with_their_subclusters(analysis):
    queries = analysis.cluster(WANT, WATCH).queries()
    assert queries["frequency"].tolist() == [5, 1]
    assert queries["subclusters"].tolist() == [["to/PART/dep", "games/NOUN/dep"], ["to/PART/dep", "movie/NOUN/dep"]]
    assert analysis.cluster(WANT, WATCH).export()["id"].tolist() == ["1", "2", "3"]


def test_histograms(analysis):
    found = analysis.cluster(WANT, WATCH).statistics()
    assert (found["labels"], found["predictions"]) == ({"sport": 2, "film": 1}, {"film": 3})


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"label": "Sport"}, [("play", 1, 100), ("want", 1, 5)]),
        ({"prediction": "film"}, [("want", 2, 6)]),
        ({"since": "2026-01-02", "until": "2026-02-01"}, [("want", 1, 2)]),
        ({"min_words": 6}, [("want", 1, 1)]),
        ({"search": "GAMES"}, [("want", 1, 5)]),
        ({"since": "2030-01-01"}, []),
    ],
)
def test_filters(analysis, filters, expected):
    assert listed(analysis.clusters(**filters)) == expected


def test_find_by_word_or_lemma(analysis):
    deep = f"{WANT} {WATCH} games/NOUN/dep"
    assert analysis.cluster().find("Game")["path"].tolist() == ["play game", "want watch game"]
    assert analysis.cluster(WANT).find("game")["path"].tolist() == [deep]
    assert analysis.cluster().find("zebra").empty


def test_a_lemma_joins_its_nodes_and_content_words_lead():
    analysis = analysis_of(
        *(f"what/PRON is/AUX/be {noun}/NOUN" for noun in ("jazz", "rock", "soul", "funk")),
        "set/VERB alarm/NOUN",
        "set/NOUN alarms/NOUN/alarm",
        "setting/VERB/set alarms/NOUN/alarm",
    )
    assert listed(analysis.clusters()) == [("set", 3, 3), ("be", 4, 4)]
    assert listed(analysis.clusters("set")) == [("alarm", 3, 3)]
    assert listed(analysis.cluster("set").find("alarms")) == [("set alarm", 3, 3)]
    paths = analysis.cluster("set", "alarm").nodes()["path"]
    assert sorted(row for path in paths for row in analysis.cluster(*path.split()).rows) == [4, 5, 6]
    assert analysis.cluster("set/NOUN/ROOT").rows.tolist() == [5]
    assert analysis.cluster("setting", "alarms").rows.tolist() == [6]
    assert list(analysis.cluster("set").queries()) == ["id", "text", "frequency", "subclusters"]


def test_every_count_of_unique_queries_is_the_length_of_their_list():
    analysis = analysis_of(*["play/VERB jazz/NOUN"] * 3, label=["music", "music", "Music"])
    cluster = analysis.cluster("play")
    assert len(cluster.queries()) == cluster.statistics()["queries"] == analysis.clusters()["queries"][0] == 2
    assert [len(analysis.cluster(label=label).rows) for label in ("music", "Music", "MUSIC")] == [2, 1, 3]


def test_compare(analysis):
    table = analysis.cluster(WANT, WATCH).compare(analysis.cluster("play")).set_index(["measure", "name"])
    assert table.loc["queries", ""].tolist() == [2, 1, -1]
    assert table.loc["label", "film"].tolist() == pytest.approx([1 / 3, 0, -1 / 3])


@pytest.mark.parametrize(
    ("path", "filters", "says"),
    [(["wont/VERB/ROOT"], {}, WANT), ([], {"label": "nope"}, "nope"), ([], {"since": "01/02/2026"}, "2026-12-31")],
)
def test_bad_input_names_its_cause(analysis, path, filters, says):
    with pytest.raises(TempuraError, match=says):
        analysis.clusters(*path, **filters)


def test_a_node_typed_in_another_encoding_is_merely_unknown(analysis):
    with pytest.raises(TempuraError, match=r"No cluster is named 'caf\?'"):
        analysis.clusters("caf\udce9")
