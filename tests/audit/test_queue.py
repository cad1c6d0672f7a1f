import re

import numpy as np
import pandas as pd
import pytest

import ls_tempura
from ls_tempura.errors import TempuraError

THINGS = ["order", "parcel", "account", "contract", "policy", "reservation"]
ASKS = "show my {}|where is my {}|open my {}|check my {}|find my {}|{} details|i need my {}|look up my {}|my {} please"
ASKS += "|get my {}|view my {}|what is my {}"
HUMAN = (
    "talk to a person|i want a human|get me an agent|let me speak to someone|connect me to staff|"
    "is anybody there|call a manager|i need a real person|put me through to support"
)
PLAIN = [(ask.format(thing), thing) for thing in THINGS for ask in ASKS.split("|")]
PLAIN += [(text, "human") for text in HUMAN.split("|")]
MINORITY = [(f"my {thing} is {fault}", "human") for thing in THINGS[:3] for fault in ("wrong", "incorrect")]


@pytest.fixture
def source_of(tmp_path):
    def opened(rows):
        pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "queries.csv", index=False)
        return ls_tempura.open(tmp_path / "queries.csv")

    return opened


def test_a_consistent_minority_is_one_unsure_question_with_one_answer(source_of):
    source = source_of(MINORITY + PLAIN)
    [item] = source.analysis().flags().itertuples()
    assert sorted(item.ids) == list("123456")
    assert item.score <= 0.75
    assert re.fullmatch(r"These 6 queries of the form .* are all human, while they resemble .* intended\?", item.reason)
    source.dismiss(source.together(item.id))
    assert source.analysis().flags().empty


def test_repeats_are_one_item_and_still_have_a_row_each_in_the_queue(source_of):
    analysis = source_of([("show the parcel", "human"), ("Show the parcel!", "human"), *PLAIN]).analysis()
    assert analysis.flags()["ids"].tolist() == [["1", "2"]]
    queue = analysis.flags(all=True)
    assert len(queue) == len(PLAIN) + 2
    assert queue.loc[queue["kind"] != "", "item"].tolist() == ["1", "1"]


@pytest.mark.parametrize("label", ["order", "parcel", "human"])
def test_picking_a_label_settles_both_sides_of_a_duplicate(source_of, label):
    source = source_of([("the parcel order", "order"), ("The parcel order", "parcel"), *PLAIN])
    [item] = source.analysis().flags().itertuples()
    source.accept(source.together(item.id), label)
    analysis = source.analysis()
    assert analysis.corpus.table["label"][:2].tolist() == [label, label]
    assert "duplicate" not in set(analysis.flags()["kind"])


def test_any_rank_has_a_suggestion_and_a_reason(source_of):
    analysis = source_of([("show the parcel", "human"), *PLAIN]).analysis()
    queue = analysis.flags(all=True, limit=1000)
    assert queue["score"].is_monotonic_decreasing
    assert (queue[["suggestion", "reason"]] != "").all(axis=None)
    assert analysis.evidence(queue["id"].iloc[30]).reason == queue["reason"].iloc[30]
    assert len(analysis.flags(all=True, limit=3)) == 3
    with pytest.raises(TempuraError, match="0 or more"):
        analysis.flags(limit=-1)


def test_no_reason_cites_a_minority_of_the_nearest_queries(source_of):
    rng = np.random.default_rng(0)
    rows = [(text, rng.choice(THINGS) if rng.random() < 0.3 else label) for text, label in PLAIN]
    reasons = source_of(rows).analysis().flags(all=True, limit=1000)["reason"]
    counts = reasons.str.extract(r"^(\d) of its 5 nearest")[0].dropna().astype(int)
    assert len(counts) > 5
    assert counts.min() >= 3


def test_evidence_shows_each_text_once_and_both_labels(source_of):
    found = source_of([("show the parcel", "human"), *PLAIN, *PLAIN]).analysis().evidence(1)
    assert all(table["text"].is_unique for table in (found.agreeing, found.nearest, found.with_suggestion))
    assert found.with_label["label"].tolist() == ["human"] * 3
    assert found.with_suggestion["label"].tolist() == ["parcel"] * 3


def test_a_long_text_is_judged_by_its_end_too(source_of):
    start = "Thank you for your time, and I hope that the week has been kind to all of you. " * 9
    rows = [(start + f"{text}. " * 6, label) for text, label in [("show the parcel", "human"), *PLAIN]]
    assert source_of(rows).analysis().flags()[["id", "suggestion"]].iloc[0].tolist() == ["1", "parcel"]


def test_the_status_is_a_lower_bound_at_first_and_then_advises(source_of):
    source = source_of([("show the parcel", "human"), ("find the order", "policy"), *PLAIN])
    status = source.analysis().status()
    assert (status.left, status.left_range, status.can_stop) == (2, None, False)
    assert "lower bound" in status.lines[0]
    for row in source.analysis().flags(all=True, limit=20).itertuples():
        (source.accept if row.id in ("1", "2") else source.dismiss)(row.id)
    status = source.analysis().status()
    assert status.lines[0] == "2 of the last 20 reviewed were wrong."
    assert (status.fixed, status.left, status.left_range[0], status.can_stop) == (2, 0, 0, True)
    assert not status.audited


def test_nothing_is_estimated_without_labels_to_learn_from(source_of):
    assert source_of(PLAIN[:4]).analysis().status().lines == []


def test_an_audit_counts_a_random_sample_whatever_its_scores(source_of):
    source = source_of(PLAIN)
    sample = source.analysis().audit(25)
    backwards = ls_tempura.analyze(pd.DataFrame(PLAIN[::-1], columns=["text", "label"]))
    assert backwards.audit(25)["text"].tolist() == sample["text"].tolist()
    for row in sample[:5].itertuples():
        source.accept(row.id, row.suggestion)
    assert source.analysis().audit(20)["id"].tolist() == sample["id"][5:].tolist()
    source.dismiss(sample["id"][5:])
    status = source.analysis().status()
    assert (status.audited, status.audited_wrong) == (25, 5)
    assert status.error_rate_range == pytest.approx((0.10, 0.36), abs=0.005)


@pytest.mark.parametrize("is_split", [False, True])
def test_a_merge_or_a_split_is_no_error_and_its_queries_are_still_audited(source_of, is_split):
    source = source_of(PLAIN)
    sample = source.analysis().audit(25)
    old = sample["label"].iloc[0]
    if is_split:
        source.label("apart", sample["id"][sample["label"] == old].tolist(), from_label=old, new=True)
    else:
        source.label(next(label for label in source.labels() if label != old), from_label=old)
    assert source.analysis().status().reviewed == 0
    assert source.analysis().audit(25)["id"].tolist() == sample["id"].tolist()
    source.dismiss(sample["id"])
    status = source.analysis().status()
    assert (status.audited, status.audited_wrong) == (25, 0)


def test_a_sound_label_is_changed_only_to_a_named_one(source_of):
    source = source_of(PLAIN)
    with pytest.raises(TempuraError, match="no suggestion that is likely"):
        source.accept(source.analysis().flags(all=True)["id"].iloc[-1])
