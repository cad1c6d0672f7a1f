import pickle

import pytest

from ls_tempura import paths
from ls_tempura.analysis.analysis import analysis_of, results_of
from ls_tempura.cache import records
from ls_tempura.corpus.table import Corpus, Span
from ls_tempura.language.models import Language

TEXTS = [
    f"{opening} {thing}"
    for opening in ("how do I cancel my", "I can't find my", "where is the", "play some")
    for thing in ("card", "new order", "aspirin", "trip to Paris", "e-mail")
]


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path))
    monkeypatch.setattr(records, "MIN_QUERIES", len(TEXTS))


def results(analysis):
    tables = [
        analysis.templates(),
        analysis.templates(0.3),
        analysis.templates(0.3, "paper"),
        analysis.match("... can't $VERB $NOUN"),
        analysis.traverse("where $be $NOUN"),
        analysis.clusters(),
        analysis.cluster().find("card"),
        analysis.forms(3),
    ]
    return [table.to_csv() for table in tables]


def opened(texts=TEXTS, slots=None, **columns):
    return analysis_of(Corpus.of({"text": texts, **columns}), slots=slots)


def forbid_work(monkeypatch):
    for name in (
        "analysis.text_index.merge",
        "analysis.text_index.Hierarchy.of",
        "templates.grouping.mine",
        "templates.overview.readable",
    ):
        monkeypatch.setattr(f"ls_tempura.{name}", None)
    monkeypatch.setattr(Language, "parsing", None)


def test_reopening_works_nothing_out_again_whatever_the_order_of_rows(monkeypatch):
    expected = results(opened())
    forbid_work(monkeypatch)
    with results_of(analysis := opened()).text_index.parsing_meanwhile():
        assert results(analysis) == expected
    assert opened(TEXTS[::-1]).templates().to_csv() == expected[0]


def test_a_damaged_cache_costs_only_time():
    expected, files = results(opened()), list(paths.home().rglob("*.npz"))
    for file in files:
        file.write_bytes(file.read_bytes()[:-30])
    assert len(files) > 5
    assert results(opened()) == expected


@pytest.mark.parametrize(
    "change",
    [
        {"texts": [*TEXTS, *["where is the card"] * 30]},
        {"slots": {"DRUG": ["aspirin"]}},
        {"spans": [(), (), (Span(19, 26, "drug"),), *[()] * (len(TEXTS) - 3)]},
    ],
)
def test_what_was_kept_of_another_source_is_not_used(monkeypatch, change):
    before, after = results(opened()), results(opened(**change))
    monkeypatch.setattr(records, "MIN_QUERIES", 10**9)
    assert before != after == results(opened(**change))


def test_words_parsed_meanwhile_are_kept(monkeypatch):
    with results_of(opened()).text_index.parsing_meanwhile():
        pass
    forbid_work(monkeypatch)
    assert "cancel" in results_of(opened()).text_index.words.strings


def test_another_process_reads_the_large_parts_from_the_cache(monkeypatch):
    expected = results(analysis := opened())
    forbid_work(monkeypatch)
    assert b"Hierarchy" not in (pickled := pickle.dumps(analysis))
    assert results(pickle.loads(pickled)) == expected


def test_an_analysis_cannot_be_changed_and_shows_only_what_users_need():
    analysis = opened(label=["a", "b"] * 10)
    for name in "corpus", "anything":
        with pytest.raises(AttributeError):
            setattr(analysis, name, None)
    table = analysis.templates()
    table["template"] = "changed"
    assert "changed" not in set(analysis.templates()["template"])
    assert {"judgement", "tally", "text_index", "vectors"}.isdisjoint(dir(analysis))
    assert "20 queries" in analysis._repr_html_()
