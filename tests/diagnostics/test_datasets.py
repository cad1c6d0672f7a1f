import io
import json

import pandas as pd
import pytest

from ls_tempura import analyze, augment, check, compare, split


def listed(result):
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)


def test_a_split_keeps_templates_and_repeats_on_one_side(cli, queries):
    odd = pd.DataFrame({"text": ["Is it sunny?", "is it sunny", "hail forecast"], "label": "weather"})
    pd.concat([queries, odd]).to_csv("queries.csv", index=False)
    result = cli("split", "queries.csv", "--format", "csv")
    table = listed(result)
    assert list(table) == ["id", "text", "label", "split", "template"]
    assert (table.groupby("template")["split"].nunique() == 1).all()
    assert table["template"].iloc[-3] == table["template"].iloc[-2]
    assert set(table.query("label == 'weather'")["split"]) == {"train", "test"}
    assert "timer is only in train: all its queries are `set" in result.stderr


def test_a_split_of_the_sample_has_its_share_and_every_label_on_both_sides():
    sample = analyze("ls_tempura/demo/sample.csv")
    table = split(sample, test=0.3)
    assert (table["split"] == "test").mean() == pytest.approx(0.3, abs=0.03)
    assert (table.groupby("label")["split"].nunique() == 2).all()
    assert table.equals(split(sample, test=0.3))
    assert not table.equals(split(sample, test=0.3, seed=1))


def test_a_split_keeps_a_data_frames_index(queries):
    shuffled = queries.sample(frac=1, random_state=0)
    assert split(analyze(shuffled))["text"].to_dict() == shuffled["text"].to_dict()


def test_like_halves_do_not_differ(queries):
    found = compare(analyze(queries[::2]), analyze(queries[1::2]))
    assert set(found["kind"]) <= {"near_leak"}


def test_labels_that_differ_only_in_case_or_separator_do_not_differ(queries):
    first, second = (
        queries.assign(label=queries["label"] + "|x"),
        queries.assign(label="X;" + queries["label"].str.upper()),
    )
    assert set(compare(analyze(first, label_sep="|"), analyze(second, label_sep=";"))["kind"]) == {"leak"}


def test_a_missing_template_a_changed_label_and_a_leak_are_found(cli, queries):
    first, second = queries[::2], queries[1::2].query("label != 'timer'").replace({"label": {"weather": "forecast"}})
    first = pd.concat([first, queries[1::2].query("label == 'timer'")])
    second = pd.concat([second, pd.DataFrame({"text": [first["text"].iloc[0].upper() + "?"], "label": "weather"})])
    pd.concat([first.assign(split="train"), second.assign(split="test")]).to_csv("both.csv", index=False)
    found = listed(cli("compare", "both.csv", "--format", "csv"))
    assert found.query("kind == 'only_first'")["template"].str.contains("timer").any()
    assert found.query("kind == 'only_first'")["example"].str.contains("timer").any()
    assert found.query("kind == 'label'")["summary"].str.contains("is weather .* but forecast").any()
    assert found.query("kind == 'leak'")["text"].tolist() == [second["text"].iloc[-1]]


def test_shares_differ_between_date_ranges(cli, queries):
    later = pd.concat([queries, *[queries.query("label == 'timer'")] * 6])
    pd.concat([queries.assign(date="2026-01-31"), later.assign(date="2026-02-01")]).to_csv("dated.csv", index=False)
    found = listed(
        cli("compare", "dated.csv", "--first", "..2026-01-31", "--second", "2026-02-01..", "--format", "csv")
    )
    assert found.query("kind == 'share' and label == 'timer'")[["first", "second"]].to_numpy().tolist() == [[12, 84]]


@pytest.mark.parametrize("arguments", [(), ("--first", "label=timer"), ("--first", "x", "--second", "y")])
def test_one_source_needs_two_parts(cli, arguments):
    cli("compare", "queries.csv", *arguments, exit_code=2)


def test_a_label_gets_its_neighbours_wording(cli, queries):
    found = listed(cli("augment", "queries.csv", "--format", "csv"))
    recipes = found.query("label == 'recipe'")
    assert len(recipes)
    assert (recipes["text"] == recipes["made_from"].str.replace("how do i", "how can i")).all()
    assert not found["text"].isin(queries["text"]).any()


def test_a_thin_label_gets_new_fillers(queries):
    thin = queries.drop(index=queries.query("label == 'timer'").index[5:])
    found = augment(analyze(thin)).query("label == 'timer'")
    assert 0 < len(found) <= 5
    assert found["text"].str.startswith("set a timer for").all()


def test_the_gate_fails_only_on_flags_outside_the_baseline(cli, queries, folder):
    def save(*wrong):
        pd.concat([*(queries.iloc[[row]].assign(label="timer") for row in wrong), queries]).to_csv(
            "queries.csv", index=False
        )

    cli("check", "queries.csv")
    save(0)
    cli("check", "queries.csv", exit_code=1)
    cli("check", "queries.csv", "--update")
    assert check("queries.csv").empty
    save(15, 0)
    new = json.loads(cli("check", "queries.csv", "--format", "json", exit_code=1).stdout)
    assert {flag["text"] for flag in new} == {queries["text"][15]}
    cli("dismiss", "queries.csv", *(flag["id"] for flag in new))
    cli("check", "queries.csv", exit_code=1)
    cli("check", "queries.csv", "--baseline", "missing.jsonl", exit_code=2)
    assert "reads a file" in cli("check", "project:7", exit_code=2).stderr


@pytest.mark.parametrize("content", ["text,label\n", '{"text": "a", "expected": "b"}\n'])
def test_an_update_replaces_only_a_baseline(cli, folder, content):
    (folder / "other").write_text(content)
    cli("check", "queries.csv", "--update", "--baseline", "other", exit_code=2)
    assert (folder / "other").read_text() == content


@pytest.mark.parametrize(("family", "cause"), [("how do i ...", "several wordings"), ("(a|b) " * 40, "over 100")])
def test_a_family_has_a_few_wordings(cli, family, cause):
    assert cause in cli("augment", "queries.csv", "--family", family, exit_code=2).stderr
