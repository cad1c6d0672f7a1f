"""The commands that only read, on the bundled sample with the real models."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import ls_tempura
from ls_tempura.cli import COMMANDS, main
from ls_tempura.corpus.text import text_key
from ls_tempura.demo.sample import SAMPLE, read_sample

DOCS = Path(__file__).parents[2] / "docs"
NAMES = [name for section in COMMANDS.values() for name in section]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def table(command, *arguments, source=SAMPLE):
    result = run(command, source, *arguments, "--format", "csv")
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False, dtype={"id": str})


@pytest.mark.parametrize(
    ("arguments", "columns"),
    [
        (["templates"], "template coverage new majority purity error_rate flags"),
        (["match", "play $NOUN"], "id text label prediction slots"),
        (["traverse", "play $NOUN"], "position direction score template coverage"),
        (["forms", "how rich is bill gates"], "position unit text lemma entity pos"),
        (["families"], "pattern coverage templates"),
        (["clusters"], "node queries frequency"),
        (["clusters", "play/VB/ROOT", "--queries"], "id text label prediction frequency subclusters"),
        (["clusters", "play/VB/ROOT", "--export", "--label", "play_music"], "id text label prediction frequency date"),
        (["clusters", "--find", "timer", "--min-words", "5"], "path queries frequency"),
        (["clusters", "play/VB/ROOT", "--compare", "set/VB/ROOT"], "measure name first second difference"),
        (["flags"], "id text label kind score suggestion template reason"),
        (["findings"], "kind template summary"),
    ],
)
def test_every_listing_has_its_columns_in_every_format(arguments, columns):
    rows = table(*arguments)
    assert len(rows)
    assert " ".join(rows.columns).startswith(columns)
    command, *rest = arguments
    assert len(json.loads(run(command, SAMPLE, *rest, "--format", "json").stdout)) == len(rows)
    assert str(rows.iloc[0, 0]) in run(command, SAMPLE, *rest).stdout


def test_statistics_in_every_format():
    found = json.loads(run("stats", SAMPLE, "play $NOUN", "--format", "json").stdout)
    assert (found["majority"], found["model"]) == ("play_music", "prediction")
    assert table("stats", "play $NOUN").set_index("measure").loc["coverage", "value"] == str(found["coverage"])
    assert "play_music" in run("clusters", SAMPLE, "play/VB/ROOT", "--stats").stdout


def test_printed_templates_and_pasted_queries_can_be_typed_back():
    analysis = ls_tempura.analyze(read_sample())
    for pick in table("templates").itertuples():
        assert len(analysis.rows(pick.template)) == pick.coverage
    for row, text in enumerate(analysis.corpus.table["text"]):
        assert row in analysis.rows(text)


def test_the_papers_example_in_lower_case():
    analysis = ls_tempura.analyze(
        pd.DataFrame({"query": ["how rich is bill gates", "How old was Noah?", "pay my bill"]})
    )
    assert analysis.rows("how $ADJ $be $PERSON").tolist() == [0, 1]


def test_results_keep_a_frames_index():
    frame = read_sample().iloc[::-1].drop(columns="id")
    frame.loc[frame.index[:3], "text"] = ""
    analysis = ls_tempura.analyze(frame)
    for found in (analysis.flags(), analysis.match("play $NOUN"), analysis.cluster("play/VB/ROOT").queries()):
        assert frame.loc[found.index, "text"].tolist() == found["text"].tolist() != []


def test_texts_alone_will_do_and_a_word_list_must_be_a_list():
    assert ls_tempura.analyze(["play jazz", "play rock"]).templates()["template"].tolist() == ["play $NOUN"]
    with pytest.raises(ls_tempura.TempuraError, match="list of words"):
        ls_tempura.analyze(["take aspirin"], slots={"DRUG": "aspirin"})


def test_flags_find_the_planted_mistakes_and_state_true_counts():
    sample, flags = read_sample().set_index("id"), table("flags")
    planted = sample.query("label != '' and label != intended_label").index
    assert flags["id"].isin(planted).sum() >= 0.7 * len(planted)
    assert flags["id"].head(20).isin(planted).sum() >= 17
    assert flags["score"].is_monotonic_decreasing
    analysis = ls_tempura.analyze(SAMPLE)
    assert (flags["template"] != "").mean() > 0.5
    for flag in flags[(flags["template"] != "") & ~flags["reason"].str.startswith("These")].itertuples():
        others = analysis.match(flag.template).query("label != ''")
        keys = others["text"].map(text_key)
        others = others[keys != text_key(flag.text)].groupby(keys)[["label"]].agg(lambda labels: labels.mode()[0])
        agreeing = (others["label"] == flag.suggestion).sum()
        assert agreeing >= max(3, 0.75 * len(others))
        assert (f"All {agreeing} " if agreeing == len(others) else f"{agreeing} of the {len(others)} ") in flag.reason
        assert len(analysis.evidence(flag.id).agreeing) == agreeing
    assert (flags["reason"] != "").all()
    duplicate = flags.query("kind == 'duplicate'").iloc[0]
    assert text_key(analysis.evidence(duplicate["id"]).nearest["text"].iloc[0]) == text_key(duplicate["text"])


def test_shuffled_rows_give_the_same_flags_and_templates():
    one, other = (ls_tempura.analyze(read_sample().sample(frac=1, random_state=seed)) for seed in (1, 2))
    columns = ["kind", "suggestion", "template"]
    assert one.flags().set_index("id")[columns].sort_index().equals(other.flags().set_index("id")[columns].sort_index())
    assert one.templates().equals(other.templates())


def test_a_table_of_templates_judges_no_label_unless_asked(monkeypatch):
    assert "flags" in run("templates", SAMPLE, "--scores").stdout
    whole = table("templates", "--objective", "labels")
    monkeypatch.setattr("ls_tempura.analysis.results.judge", None)
    printed = run("templates", SAMPLE)
    assert "purity" in printed.stdout and "flags" not in printed.stdout and "--scores" in printed.stderr
    quick = table("templates", "--objective", "labels", "--no-scores")
    assert quick.equals(whole.drop(columns="flags"))  # the sample has predictions of its own
    bare = ls_tempura.analyze(read_sample()[["text", "label"]]).templates(scores=False)
    assert "purity" in bare and not {"flags", "error_rate", "predicted"} & set(bare)


def test_an_unreachable_cover_says_how_far_it_got():
    assert "cannot be reached" in run("templates", SAMPLE, "--cover", "1").stderr


def test_saved_patterns():
    assert table("patterns", "--save", "music", "Play  $NOUN").to_numpy().tolist() == [["music", "play $NOUN"]]
    assert table("match", "@music").equals(table("match", "play $NOUN"))
    assert table("patterns", "--forget", "music").empty
    assert run("match", SAMPLE, "@music").exit_code == 2


def test_own_slots_from_a_file(tmp_path):
    (tmp_path / "slots.yaml").write_text("GENRE: [jazz, hip hop]\n")
    found = table("match", "... $GENRE ...", "--slots", tmp_path / "slots.yaml")
    assert len(found)
    assert found["text"].str.contains("jazz|hip hop", case=False).all()


@pytest.mark.parametrize(
    ("content", "arguments"),
    [
        (content, arguments)
        for content in ["text\nhello\n", "text,label\n???,a\n!!!,b\n", "text,label\na cat,x\na dog,x\n"]
        for arguments in [["templates"], ["match", "..."], ["clusters"], ["flags"], ["findings"], ["families"]]
        if "label" in content or arguments != ["flags"]  # which fails with no labels
    ],
)
def test_tiny_sources_finish_cleanly(tmp_path, content, arguments):
    (tmp_path / "tiny.csv").write_text(content)
    rows = table(*arguments, source=tmp_path / "tiny.csv")
    assert len(rows) == content.count("\n") - 1 if arguments[0] == "match" else len(rows) <= 2


def test_text_cannot_drive_the_terminal(tmp_path):
    (tmp_path / "queries.csv").write_text("text\nwipe \x1b[2J [bold]this[/bold]\n")
    printed = run("match", tmp_path / "queries.csv", "...").stdout
    assert "\x1b" not in printed
    assert "[bold]this[/bold]" in printed


@pytest.mark.parametrize(
    "arguments",
    [
        ["flags", "missing.csv"],
        ["match", SAMPLE, "who is $PERSN"],
        ["templates", SAMPLE, "--objective", "best"],
        ["templates", SAMPLE, "--slots", SAMPLE],
        ["clusters", SAMPLE, "nothing/XX/ROOT"],
        ["flags"],
        ["flag"],
    ],
)
def test_bad_input_gets_one_line_and_exit_2(arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: ")
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help_and_is_documented(name):
    assert run(name, "--help").exit_code == 0
    assert f"`{name}" in (DOCS / "commands.md").read_text()


def test_help_imports_nothing_slow():
    script = "import sys; from ls_tempura.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "templates" in printed
    assert {"pandas", "numpy", "spacy"}.isdisjoint(printed.split())
