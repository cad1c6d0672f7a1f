"""The report says what was done, and claims no more than it measured."""

from dataclasses import replace

import lxml.html
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ls_tempura
from ls_tempura import TempuraError
from ls_tempura.analysis.analysis import results_of
from ls_tempura.audit.status import ReviewStatus
from ls_tempura.cli import main
from ls_tempura.demo.sample import read_sample
from ls_tempura.exports.report.before_after import before_after
from ls_tempura.exports.report.error_rate import error_rate
from ls_tempura.intervals import paired_change
from ls_tempura.review.changes import changes_in_force
from ls_tempura.sources.opening import open_origin
from tests.studio.fake import FakeStudio


@pytest.fixture(scope="module")
def sample():
    table = read_sample().query("intended_label != ''").drop_duplicates("text").reset_index(drop=True)
    return pd.DataFrame({"text": table["text"], "label": table["intended_label"]})


@pytest.fixture(scope="module")
def trial(sample):
    analysis = ls_tempura.analyze(sample)
    space = results_of(analysis).text_index.space
    return lambda before, after: before_after(analysis.corpus.assign(label=after), np.array(before, object), space)


def opened(table, folder, **options):
    table.to_csv(folder / "queries.csv", index=False)
    return ls_tempura.open(folder / "queries.csv", **options)


def read(page):
    return " ".join(lxml.html.fromstring(page).find(".//main").text_content().split())


def with_noise(labels, share):
    rng = np.random.default_rng(0)
    return labels.mask(rng.random(len(labels)) < share, rng.permutation(labels.tolist()))


def test_a_gain_a_loss_and_noise_are_told_apart(sample, trial):
    clean = sample["label"]
    cases = (with_noise(clean, 0.5), clean), (clean, with_noise(clean, 0.5)), (with_noise(clean, 0.005), clean)
    assert [trial(*case).overall.loc["unchanged", "verdict"] for case in cases] == ["better", "worse", "noise"]


def test_no_changed_label_is_judged_on(sample, trial):
    before = with_noise(sample["label"], 0.2)
    before[::9] = ""
    found, kept = trial(before, sample["label"]), (before == sample["label"]).sum()
    assert found.overall.loc["unchanged", "texts"] == found.by_label["texts"].sum() == pytest.approx(kept, abs=5)
    assert found.overall.loc["all", "texts"] > kept + 100


def test_a_merge_a_split_or_a_renaming_is_no_gain_or_loss(sample, trial):
    labels = sample["label"]
    halved = labels.mask((labels == "weather") & (labels.index % 2 == 0), "forecast")
    for before, after in (halved, labels), (labels, halved), (labels, halved.replace("weather", "sky")):
        assert trial(before, after)[2:] == (False, True)


def test_the_interval_of_a_change_holds_the_truth_about_95_times_in_100():
    gained, lost, _ = np.random.default_rng(0).multinomial(300, [0.06, 0.03, 0.91], 5000).T
    _, low, high = paired_change(gained, lost, 300)
    assert ((low <= 0.03) & (high >= 0.03)).mean() == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize(
    ("changes", "start", "end"),
    [
        ({}, "About 11.0% of the labels are still wrong, by a model's estimate. That is rough", "about 6 points."),
        ({"left_range": (60, 200)}, "About 11.0% of the labels are still wrong, by a model's estimate (90%", "points."),
        ({"left_range": None}, "About 11.0% of the labels look wrong to a model, but it may miss most", "points."),
        ({"reviewed": 950}, "About 11.0%", "Reviewing the other 50 would settle it."),
        (
            {"audited": 50, "audited_wrong": 5, "error_rate_range": (0.05, 0.19)},
            "A random audit found 5 of 50 labels wrong, so about 10% were wrong before the review",
            "100 more queries, drawn at random, would measure the error rate to within about 5 points.",
        ),
        ({"audited": 400, "audited_wrong": 40, "error_rate_range": (0.08, 0.13)}, "A random audit", "or smaller."),
    ],
)
def test_the_error_rate_leads_with_one_figure_and_says_how_to_be_surer(changes, start, end):
    review = ReviewStatus(60, 20, 20, 5, 110, (20, 648), 0.3, 0, 0, None, can_stop=False, is_estimated=True)
    said = error_rate(replace(review, **changes), 1000)
    assert (said[: len(start)], said[-len(end) :]) == (start, end)


def test_it_says_who_did_what_and_leaves_out_what_was_undone(sample, tmp_path):
    labels = sample["label"].mask(sample.index < 3, "weather").mask(sample.index.isin([3, 4]), "")
    source = opened(sample.assign(label=labels), tmp_path)
    assert "No label has been changed" in read(source.report())
    assert "there is no before and after" in read(source.report())
    source.accept(["1", "2"], "recipe", "<script>ada")
    source.undo(source.accept("3", "recipe", "undone"))
    source.label("<b>new", ["4"], new=True, reviewer="bo")
    source.dismiss("6", "bo")
    source.protect(pattern="how do i ...")
    result = CliRunner().invoke(main, ["report", source.name, "-o", str(tmp_path / "report.html")])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (result.exit_code, page) == (0, source.report())
    tree, text = lxml.html.fromstring(page), read(page)
    people = [[cell.text_content().strip() for cell in row[:5]] for row in tree.xpath("//table[.//th='Reviewer']/tr")]
    assert people == [["<script>ada", "2", "0", "0", "0"], ["bo", "0", "0", "1", "1"]]
    for said in (
        "That change is within the noise.",
        "Added in this review: <b>new",
        "The protected gold set",
        "circular",
    ):
        assert said in text
    assert tree.xpath("//script | //@src | //@href[. != 'data:,']") == []


def test_a_fix_is_counted_once_after_rows_move_and_beside_its_repeats(tmp_path):
    table = pd.DataFrame({"text": ["hi", "hi", "hi", "bye"], "label": list("abba")})
    opened(table, tmp_path).accept("1", "b")
    opened(table[::-1], tmp_path)
    origin = open_origin(str(tmp_path / "queries.csv"))
    changes = changes_in_force(origin.read(), origin.standing(), by_id=False)
    assert changes[["label", "new_label"]].to_numpy().tolist() == [["a", "b"]]


def test_several_labels_a_query(sample, tmp_path):
    asks = sample["text"].str.match("(?i)how|what")
    source = opened(sample.assign(label=sample["label"].mask(asks, sample["label"] + "|ask")), tmp_path, label_sep="|")
    source.accept("1", "ask|recipe|weather")
    by_label = lxml.html.fromstring(source.report()).xpath("(//table)[last()]/tr/td[1]/bdi/text()")
    assert sorted(by_label) == source.labels()


def test_no_labels_and_then_only_first_labels(sample, tmp_path):
    source = opened(sample[["text"]], tmp_path)
    text = read(source.report())
    assert "No query has a label yet" in text
    assert "classifier" not in text
    for label in "weather", "recipe":
        source.label(label, (sample.index[sample["label"] == label] + 1).tolist(), new=True)
    assert "Too few labels are as they were first given" in read(source.report())


def test_a_small_project(tmp_path, monkeypatch):
    monkeypatch.setattr("ls_tempura.review.store.home", lambda: tmp_path)
    studio = FakeStudio()
    studio.add("play jazz", "timer")
    studio.add("set a timer", "timer")
    studio.source().accept("1", "music", "ada")
    text = read(studio.source().report())
    assert "1 reviewer corrected 1 label." in text
    assert "too few labels to estimate" in text


@pytest.mark.parametrize(("name", "cause"), [("queries.csv", "never written to"), ("a.pdf", "HTML"), ("x/a", "folder")])
def test_a_bad_output_is_refused(sample, tmp_path, name, cause):
    with pytest.raises(TempuraError, match=cause):
        opened(sample, tmp_path).report(tmp_path / name)
