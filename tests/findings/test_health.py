"""Label health, and the findings that rest on it."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import binomtest

import ls_tempura
from ls_tempura.audit.health import Mistakes, health_table
from ls_tempura.cli import main
from ls_tempura.corpus.table import Corpus
from ls_tempura.demo.sample import SAMPLE


def health(*cases, muted=()):
    """From (count, label, prediction), and with one text for all of a case if its count is negative."""
    rows = [(f"{at} {i * (n > 0)}", *cells) for at, (n, *cells) in enumerate(cases) for i in range(abs(n))]
    texts, labels, predictions = zip(*rows, strict=True)
    mistakes = Mistakes(
        corpus := Corpus.of({"text": texts, "label": labels}, label_sep="|"), np.array(predictions, object)
    )
    vectors = np.eye(len(corpus.distinct.keys), dtype=np.float32)
    return health_table(mistakes, muted, lambda: vectors, str).set_index("label"), mistakes


def test_shares_count_distinct_texts_and_confusions_count_queries():
    table, mistakes = health((6, "a", "a"), (3, "a", "b"), (-50, "a", "b"), (40, "b", "b"), (2, "c", "b"), (5, "", "a"))
    a, expected = table.loc["a"], binomtest(6, 10).proportion_ci(method="wilson")
    assert table.index.tolist() == ["a", "c", "b"]
    assert a[["queries", "texts", "recall", "precision", "read_as"]].tolist() == [59, 10, 0.6, 1, {"b": 53}]
    assert (a["recall_low"], a["recall_high"]) == pytest.approx(expected)
    assert table["weak"].tolist() == [True, False, False]
    assert table["thin"].tolist() == [False, True, False]
    assert np.isnan(table.loc["c", "precision"])
    assert table.loc["b", "attracts"] == {"a": 53, "c": 2}
    assert [len(mistakes.rows(*pair)) for pair in [("a", "b"), ("", "b"), ("c", ""), ("gone", "")]] == [53, 55, 2, 0]


def test_each_of_several_labels_is_counted_alone():
    table, _ = health((6, "a|b", "a|b"), (4, "a|b", "a|c"), (2, "a|b", "b"), (12, "c", "c"))
    assert table.loc[["a", "b", "c"], "recall"].tolist() == pytest.approx([10 / 12, 8 / 12, 1])
    assert table.loc["c", "precision"] == 0.75
    assert table.loc[["a", "b"], "read_as"].tolist() == [{}, {"c": 4}]


def test_a_muted_pair_makes_no_label_weak_but_stays_in_the_figures():
    cases = (5, "a", "a"), (5, "a", "b"), (5, "b", "b"), (5, "c", "c"), (5, "c", "a")
    assert health(*cases)[0]["weak"].all()
    table, _ = health(*cases, muted=[frozenset("ab")])
    assert table["weak"].to_dict() == {"a": True, "b": False, "c": True}
    assert table.loc["b", "precision"] == 0.5


@pytest.fixture(scope="module")
def sample():
    table = pd.read_csv(SAMPLE, keep_default_na=False).query("intended_label != ''")
    return pd.DataFrame({"text": table["text"], "label": table["intended_label"]})


def test_a_grab_bag_is_found_and_leaves_once_it_is_split(sample, tmp_path):
    sample.replace({"label": {"weather": "misc", "set_timer": "misc"}}).to_csv(tmp_path / "bag.csv", index=False)
    source = ls_tempura.open(tmp_path / "bag.csv")

    def bags():
        return source.analysis().findings().query("kind == 'grab_bag'")["labels"].tolist()

    assert ["misc"] in bags()
    groups = source.analysis().label_health().set_index("label").loc["misc", "groups"]
    true = [sample["label"].iloc[np.array(group["ids"], int) - 1].value_counts(normalize=True) for group in groups]
    assert {one.index[0] for one in true[:2]} == {"weather", "set_timer"}
    assert min(one.iloc[0] for one in true[:2]) > 0.95
    source.label("other", groups[0]["ids"], from_label="misc", new=True)
    assert ["misc"] not in bags()


def test_a_weak_label_is_a_finding_until_it_is_dismissed(sample, tmp_path):
    path, labels = str(tmp_path / "weak.csv"), sample["label"].copy()
    labels.iloc[:: len(labels) // 12] = "vague"
    sample.assign(label=labels).to_csv(path, index=False)
    source = ls_tempura.open(path)

    def run(command, *arguments, code=0):
        result = CliRunner().invoke(main, [command, path, *arguments], catch_exceptions=False)
        assert result.exit_code == code
        return result

    def weak():
        return source.analysis().findings().query("kind == 'weak_label'").set_index("id")["labels"].to_dict()

    ((id, about),) = weak().items()
    assert about == ["vague"]
    assert id in run("findings").stdout
    assert run("findings", "--labels").stdout.splitlines()[2].startswith("vague")
    assert "There is no finding" in run("dismiss", "--finding", "0", code=2).stderr
    assert "Dismissed the finding 'Weak label' (vague)" in run("dismiss", "--finding", id).stderr
    source.accept("2", "vague")
    assert weak() == {}
    source.undo(source.actions()[1])
    assert list(weak()) == [id]


@pytest.mark.parametrize("labels", [["", ""], ["a", "a"], ["a", "b"]])
def test_too_few_labels_are_listed_with_no_figures(labels):
    table = ls_tempura.analyze(pd.DataFrame({"text": ["a cat", "a dog"], "label": labels})).label_health()
    assert table["label"].tolist() == sorted(set(labels) - {""})
    assert table["recall"].isna().all()
