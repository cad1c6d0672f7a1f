"""Each kind is planted in the sample's clean labels and found, and is not reported where it is absent."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from ls_tempura.analysis.analysis import analysis_of, reanalysed
from ls_tempura.audit.dismissals import Subject
from ls_tempura.audit.findings import coverage
from ls_tempura.audit.findings.kinds import Finding, FindingKind
from ls_tempura.corpus.table import Corpus, Vote
from ls_tempura.demo.sample import SAMPLE

CITIES = ["Paris", "Rome", "Oslo", "Cairo", "Lima", "Tokyo", "Delhi", "Berlin", "Madrid", "Dublin", "Vienna", "Athens"]
DISHES = ["rice", "pasta", "beans", "lentils", "spinach", "salmon", "tofu", "quinoa", "oats", "leeks", "kale", "barley"]
BOOKINGS = [f"book a {thing} in {city}" for thing, city in product(["hotel", "taxi"], CITIES)]
STORING = [f"{how} store {dish}" for how, dish in product(["how do i", "how to"], DISHES)]
FAULTS = {"inconsistent", "overlap", "overfit", "underfit", "lone_error", "paraphrase", "annotator", "unlabelled"}


@pytest.fixture(scope="module")
def clean():
    sample = pd.read_csv(SAMPLE, keep_default_na=False).query("intended_label != ''")
    labels = [*sample["intended_label"], *["travel"] * 24, *["recipe"] * 24]
    return analysis_of(Corpus.of({"text": [*sample["text"], *BOOKINGS, *STORING], "label": labels}))


def changed(clean, texts, values, column="label"):
    table = clean.corpus.table
    cells = table["label"].copy()
    cells[table["text"].isin(texts)] = values
    return {column: cells}


def findings(clean, kind=None, muted=(), dismissed=(), **columns):
    corpus = Corpus(clean.corpus.table.assign(**columns), model="v1" if "prediction" in columns else "")
    found = reanalysed(clean, corpus, muted=muted, dismissed=dismissed).findings()
    return found[found["kind"] == kind] if kind else found


def about(found, texts, clean):
    """The findings whose queries are mostly among these."""
    ids = set(clean.corpus.table.query("text in @texts")["id"])
    return found.loc[[len(ids.intersection(theirs)) > len(theirs) / 2 for theirs in found["ids"]]]


def test_a_kind_needs_only_its_record(clean, monkeypatch):
    def first_rows(stats):
        yield Finding("", "The first rows.", (), np.arange(2))

    monkeypatch.setattr(coverage, "KINDS", [FindingKind("first", "First rows", "Read them.", 1000, first_rows)])
    first = findings(clean).iloc[0]
    assert first[["kind", "title", "remedy"]].tolist() == ["first", "First rows", "Read them."]
    assert first["ids"] == clean.corpus.table["id"][:2].tolist()


def test_clean_labels_and_a_perfect_model_have_no_fault(clean):
    votes = [(Vote("a", label), Vote("b", label)) for label in clean.corpus.table["label"]]
    found = findings(clean, prediction=clean.corpus.table["label"], votes=votes)
    assert set(found["kind"]) & FAULTS == set()


@pytest.mark.parametrize("seed", range(3))
def test_shuffles_find_only_that_the_labels_do_not_follow_the_texts(clean, seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(clean.corpus.table["label"].to_numpy(object, copy=True))
    labels[rng.random(len(labels)) < 0.2] = ""
    votes = [(Vote(rng.choice(["a", "b", "c"]), label),) if label else () for label in labels]
    assert findings(clean, label=labels, prediction=rng.permutation(labels), votes=votes)["kind"].tolist() == [
        "unpredictable"
    ]


def test_many_shuffled_labels_are_not_listed_as_weak_one_by_one(clean):
    labels = [f"label {number % 60}" for number in np.random.default_rng(0).permutation(len(clean.corpus))]
    assert findings(clean, label=labels)["kind"].tolist() == ["unpredictable"]


def test_a_template_labelled_inconsistently(clean):
    mixed = changed(clean, STORING, ["recipe", "general_question"] * 6 + ["general_question", "recipe"] * 6)
    (finding,) = about(findings(clean, "inconsistent", **mixed), STORING, clean).itertuples()
    assert "store" in finding.template
    assert set(finding.labels) == {"recipe", "general_question"}
    assert "12 of its 24 labelled queries" in finding.summary
    assert findings(clean, "inconsistent", muted=[frozenset(finding.labels)], **mixed).empty


def test_a_dismissal_covers_a_similar_template_but_no_other(clean):
    mixed = changed(clean, STORING, ["recipe", "general_question"] * 6 + ["general_question", "recipe"] * 6)
    for template, left in ("... store ...", 0), ("book ...", 1), ("$GONE", 1):
        dismissed = [Subject("inconsistent", template, ("general_question", "recipe"), "")]
        assert len(findings(clean, "inconsistent", dismissed=dismissed, **mixed)) == left


def test_findings_that_report_no_fault_come_last(clean):
    labels = changed(clean, BOOKINGS[12:], "directions")["label"]
    labels[0] = "lonely"
    kinds = findings(clean, label=labels)["kind"].tolist()
    assert "thin_labels" in kinds
    assert kinds[-1] == "slot_decides"
    assert kinds == sorted(kinds, key=lambda kind: kind == "slot_decides")


def test_a_slot_word_that_decides_is_named_and_is_no_inconsistency(clean):
    found = about(findings(clean, **changed(clean, BOOKINGS[12:], "directions")), BOOKINGS, clean)
    assert "inconsistent" not in set(found["kind"])
    (summary,) = found[found["kind"] == "slot_decides"]["summary"]
    assert "“hotel” for travel" in summary
    assert "“taxi” for directions" in summary
    assert about(findings(clean, "slot_decides"), BOOKINGS, clean).empty


@pytest.mark.parametrize("wrong", [1, 2, 4])
def test_siblings_with_one_wrong_label_are_flagged_or_their_template_is_reported(clean, wrong):
    planted = STORING[:12:3][:wrong]
    analysis = reanalysed(clean, clean.corpus.assign(**changed(clean, planted, "shopping_list")))
    flags = analysis.flags().query("text in @planted")
    reported = about(analysis.findings().query("kind == 'inconsistent'"), STORING, clean)
    assert flags["suggestion"].tolist() == ["recipe"] * wrong or len(reported)


def test_two_labels_that_overlap(clean):
    labels = clean.corpus.table["label"].copy()
    labels[(labels == "weather") & (np.random.default_rng(0).random(len(labels)) < 0.5)] = "forecast"
    assert findings(clean, "overlap", label=labels)["labels"].tolist() == [["forecast", "weather"]]


def test_sets_of_labels_are_not_told_to_merge(clean):
    labels = clean.corpus.table["label"].copy()
    labels[(labels == "weather") & (np.random.default_rng(0).random(len(labels)) < 0.5)] = "travel|weather"
    found = reanalysed(clean, Corpus(clean.corpus.table.assign(label=labels), label_sep="|")).findings()
    assert "overlap" not in set(found["kind"])
    assert ["travel"] in found["labels"][found["kind"] == "weak_label"].tolist()


def test_a_template_that_the_model_underfits(clean):
    scattered = changed(clean, BOOKINGS, ["weather", "travel", "directions"] * 8, "prediction")
    (finding,) = findings(clean, "underfit", **scattered).itertuples()
    assert "book" in finding.template
    assert "24 of 24 queries are travel, but it gets 16 wrong" in finding.summary


def test_a_template_that_the_model_overfits(clean):
    columns = changed(clean, BOOKINGS[12:], "directions") | {"prediction": clean.corpus.table["label"]}
    found = findings(clean, **columns).query("kind in ('overfit', 'underfit')")
    assert found["kind"].tolist() == ["overfit"]
    assert "predicts travel for 24 of 24" in found["summary"].iloc[0]


def test_a_lone_error_is_not_mixed_up_with_a_wrong_label(clean):
    columns = changed(clean, ["book a taxi in Rome"], "weather", "prediction")
    found = findings(clean, **columns, **changed(clean, ["book a taxi in Paris"], "recipe")).query("kind in @FAULTS")
    assert found["kind"].tolist() == ["lone_error"]
    assert "takes “book a taxi in Rome” for weather" in found["summary"].iloc[0]


def test_paraphrases_form_a_family_and_different_labels_are_reported(clean):
    families = [set(templates) for templates in clean.families()["templates"]]
    assert any({"how do i store $NOUN", "how to store $NOUN"} <= family for family in families)
    found = findings(clean, "paraphrase", **changed(clean, STORING[12:], "general_question"))
    assert any(set(clean.match(pattern)["text"]) >= set(STORING[::6]) for pattern in found["template"])


def test_an_annotator_who_labels_a_template_unlike_the_others_until_each_label_is_fixed_or_kept(clean):
    table = clean.corpus.table
    odd = changed(clean, BOOKINGS, "directions")["label"]
    fixed = [(Vote("ann", label), Vote("bo", label), Vote("cy", label)) for label in table["label"]]
    before = [(*votes[:2], Vote("cy", label)) for votes, label in zip(fixed, odd, strict=True)]
    is_left = table["text"].isin(BOOKINGS[:2])
    partly = [(old if left else new) for old, new, left in zip(before, fixed, is_left, strict=True)]
    (finding,) = findings(clean, "annotator", votes=partly, original_votes=before).itertuples()
    assert finding.summary.startswith("Annotator cy labels")
    assert "directions on 24 of 24" in finding.summary
    assert finding.ids == table["id"][is_left].tolist()
    assert findings(clean, "annotator", votes=fixed, original_votes=before).empty
    assert findings(clean, "annotator", votes=partly, original_votes=before, trusted=is_left).empty


def test_annotators_who_were_handed_different_labels_are_not_reported(clean):
    votes = [(Vote("a" if label < "s" else "b", label),) for label in clean.corpus.table["label"]]
    assert findings(clean, "annotator", votes=votes).empty


def test_only_the_label_that_rests_on_one_template_is_narrow(clean):
    assert findings(clean, "narrow_label")["labels"].tolist() == [["travel"]]


def test_a_large_template_with_no_label(clean):
    (summary,) = findings(clean, "unlabelled", **changed(clean, BOOKINGS, ""))["summary"]
    assert summary.startswith("None of the 24 queries")
