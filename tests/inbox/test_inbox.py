"""The inbox of the bundled sample and its log, with the real models."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ls_tempura
from ls_tempura.cli import main
from ls_tempura.demo.sample import read_sample
from ls_tempura.inbox import choosing, novelty, space
from ls_tempura.inbox.space import Space
from ls_tempura.language.models import Language

HIDDEN = {"book_table", "convert_currency"}
QUERIES = read_sample(log=True).rename(index="row {}".format)
GIVEN, TRUTH = QUERIES[["id", "text", "label"]], QUERIES["intended_label"]


def inbox_of(frame, **options):
    return ls_tempura.analyze(frame).inbox(**options)


@pytest.fixture(scope="module")
def analysis():
    return ls_tempura.analyze(GIVEN)


def discovered(inbox):
    """The intents that make up nearly all of one of the first two new batches."""
    batches = [batch for _, batch in inbox[inbox["status"] == "new"].groupby("batch", sort=False)][:2]
    shares = [TRUTH[batch.index].value_counts(normalize=True) for batch in batches]
    return {share.index[0] for share in shares if share.iloc[0] > 0.9}


def test_it_lists_each_unlabelled_query_once_under_the_frames_index(analysis):
    inbox = analysis.inbox()
    assert list(inbox)[:8] == ["id", "text", "batch", "status", "suggestion", "confidence", "novelty", "template"]
    assert sorted(inbox.index) == sorted(GIVEN.index[GIVEN["label"] == ""])
    assert inbox["text"].equals(GIVEN.loc[inbox.index, "text"])
    assert inbox[["confidence", "novelty"]].stack().between(0, 1).all()


def test_a_batch_is_unbroken_and_has_one_status_and_suggestion(analysis):
    inbox = analysis.inbox()
    assert (inbox["batch"] != inbox["batch"].shift()).sum() == inbox["batch"].nunique()
    assert (inbox.groupby("batch")[["status", "suggestion"]].nunique() == 1).all(axis=None)
    assert ((inbox["suggestion"] == "") == inbox["status"].isin(["new", "outlier"])).all()


def test_hidden_intents_are_new_batches_with_telling_names(analysis):
    inbox = analysis.inbox()
    assert discovered(inbox) == HIDDEN
    names = inbox.groupby(TRUTH)["batch"].first()
    assert "table" in names["book_table"] and "dollars" in names["convert_currency"]


@pytest.mark.parametrize("noise", [0, 0.08])
def test_confident_suggestions_are_right_and_many(noise):
    rng, known = np.random.default_rng(0), GIVEN["label"][GIVEN["label"] != ""]
    noisy = known.mask(rng.random(len(known)) < noise, rng.choice(known, len(known)))
    inbox = inbox_of(GIVEN.assign(label=noisy.reindex(GIVEN.index, fill_value="")))
    sure = inbox[inbox["status"] == "confident"]
    assert (sure["suggestion"] == TRUTH[sure.index]).mean() >= 0.97
    assert len(sure) >= 0.6 * (~TRUTH[inbox.index].isin(HIDDEN)).sum()


def test_labels_that_cannot_be_learnt_make_nothing_confident():
    distinct = GIVEN[~GIVEN["text"].str.lower().str.rstrip("?!.").duplicated()]
    shuffled = distinct.assign(label=np.random.default_rng(0).permutation(distinct["label"].tolist()))
    assert "confident" not in set(inbox_of(shuffled)["status"])


def test_it_learns_a_new_label_from_a_few_of_its_queries():
    labelled = GIVEN.copy()
    labelled.loc[TRUTH.index[TRUTH == "convert_currency"][::2], "label"] = "money"
    inbox = inbox_of(labelled)
    assert set(inbox.loc[TRUTH == "convert_currency", "suggestion"]) == {"money"}


def test_the_order_of_rows_does_not_matter(analysis):
    shuffled = ls_tempura.analyze(GIVEN.sample(frac=1, random_state=1))
    for options in {}, {"next": 30}, {"like": "1001"}:
        pd.testing.assert_frame_equal(shuffled.inbox(**options), analysis.inbox(**options))


def test_traffic_brings_a_batch_and_a_query_forward(analysis):
    busy = "how do you say window in Dutch"
    assert busy not in {analysis.inbox()["text"].iloc[0], *analysis.inbox(next=3)["text"]}
    weighted = ls_tempura.analyze(GIVEN.assign(frequency=np.where(GIVEN["text"] == busy, 5000, 1)))
    assert weighted.inbox()["text"].iloc[0] == weighted.inbox(next=3)["text"].iloc[0] == busy


def test_with_no_labels_it_is_an_overview_of_topics():
    inbox = inbox_of(GIVEN[["text"]])
    grouped = inbox[inbox["status"] == "new"]
    assert set(inbox["status"]) == {"new", "outlier"} and len(grouped) > 0.75 * len(inbox)
    assert TRUTH[grouped.index].groupby(grouped["batch"]).agg(lambda one: one.value_counts().max()).sum() > 0.9 * len(
        grouped
    )
    assert "timer" in grouped["batch"].iloc[0]


def test_a_source_larger_than_every_sample_is_sorted_as_well(monkeypatch):
    for module, name, size in (space, "_POOL", 500), (space, "_LANDMARKS", 300), (novelty, "_LINKED", 30):
        monkeypatch.setattr(module, name, size)
    monkeypatch.setattr(choosing, "_POOL", 20)
    analysis = ls_tempura.analyze(GIVEN)
    assert discovered(analysis.inbox()) == HIDDEN
    assert sorted(analysis.inbox(next=10_000).index) == sorted(analysis.inbox().index)


def test_next_spreads_over_what_is_unknown(analysis):
    chosen = analysis.inbox(next=10)
    assert len(chosen) == 10 and set(TRUTH[chosen.index[:2]]) == HIDDEN
    assert (chosen["status"] == "confident").sum() <= 3 < 10 * (analysis.inbox()["status"] == "confident").mean()
    assert chosen.equals(analysis.inbox(next=20).head(10))


@pytest.mark.parametrize("count", [0, -1, 2.5, "ten"])
def test_next_is_a_count(analysis, count):
    with pytest.raises(ls_tempura.TempuraError, match="whole number"):
        analysis.inbox(next=count)


def test_like_gives_the_nearest_unlabelled_queries_to_any_query(analysis):
    timer = GIVEN.query("label == 'set_timer' and text.str.contains('set a timer')")["id"].iloc[0]
    assert set(TRUTH[analysis.inbox(5, like=timer).index]) == {"set_timer"}


def test_a_repeat_of_a_labelled_text_gets_its_label_and_tied_votes_are_left_out():
    rows = [(1, "zorp", "a", "x"), (2, "Zorp!", "", ""), (3, "hm", "a", "x"), (3, "hm", "b", "y"), (4, "no", "b", "x")]
    inbox = inbox_of(pd.DataFrame(rows, columns=["id", "text", "label", "annotator"]))
    assert inbox[["id", "status", "suggestion"]].to_numpy().tolist() == [["2", "confident", "a"]]


def test_a_query_with_several_labels_is_suggested_them_all():
    cells = GIVEN["label"].replace({"set_timer": "clock|timer", "set_alarm": "alarm|clock"})
    inbox = ls_tempura.analyze(GIVEN.assign(label=cells), label_sep="|").inbox()
    assert set(inbox.loc[TRUTH == "set_timer", "suggestion"]) == {"clock|timer"} and discovered(inbox) == HIDDEN


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["hi"], [""]),
        (["hi"], ["a"]),
        (["hi", "?!"], ["a", ""]),
        (["?!", "...", "?!", "?!"], [""] * 4),
        (["hi", "bye", "rain", "snow", "sun"], ["a", "b", "", "", ""]),
    ],
)
def test_a_tiny_source_has_an_inbox_with_nothing_confident(texts, labels):
    analysis = ls_tempura.analyze(pd.DataFrame({"text": texts, "label": labels}))
    for inbox in analysis.inbox(), analysis.inbox(next=9):
        assert len(inbox) == labels.count("") and inbox.notna().all(axis=None) and (inbox["batch"] != "").all()
        assert "confident" not in set(inbox["status"])


def test_a_batchs_name_can_be_typed_back(tmp_path):
    def run(command, *arguments):
        result = CliRunner().invoke(main, [command, str(tmp_path / "q.csv"), *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def listed(*arguments):
        return pd.read_csv(io.StringIO(run("inbox", *arguments, "--format", "csv")), keep_default_na=False)

    GIVEN.to_csv(tmp_path / "q.csv", index=False)
    before = listed()
    name = before["batch"][0]
    assert name in run("inbox") and len(listed("--next", "7")) == 7
    batch = listed("--batch", name)
    run("label", "money", "--batch", name, "--new")
    assert set(before["id"]) - set(listed()["id"]) == set(batch["id"]) and len(batch) > 20


def test_an_encoder_whose_cosines_are_all_high_does_as_well(analysis, monkeypatch):
    usual, embed = analysis.inbox(), Language.embed

    def narrowed(language, texts, *rest):
        """Unrelated texts get a cosine of 0.9."""
        return np.pad(embed(language, texts, *rest), ((0, 0), (0, 1)), constant_values=3) / np.float32(10**0.5)

    monkeypatch.setattr(Language, "embed", narrowed)
    inbox = inbox_of(GIVEN)
    assert discovered(inbox) == HIDDEN
    assert (inbox["status"] == usual["status"][inbox.index]).mean() > 0.95
    keys = analysis.corpus.distinct.keys
    points = Space.of(keys, Language().embed(keys)).points
    assert (points @ points.T).mean() < 0.6
