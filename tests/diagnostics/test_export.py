import json

import openpyxl
import pandas as pd
import pytest
import yaml

from ls_tempura import analyze, export
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.readers import read_table

AWKWARD = (
    "Queries of March\r\n\r\n"
    "id;note;text;label;note\r\n"
    '007; =1+1;"play ""jazz"";\nnow: [loud](x)";music/jazz;\r\n'
    '8;"kept";play rock;timer;NA\r\n'
    "9;;;timer;\r\n"
    "10;\x07;=café;;"
)


@pytest.fixture
def fixed(cli, folder):
    (folder / "data.csv").write_bytes(AWKWARD.encode())
    cli("accept", "data.csv", "8", "--label", "music/jazz", "--reviewer", "reviewer")


def test_only_the_fixed_row_of_a_file_changes(cli, fixed):
    expected = AWKWARD.replace('"kept";play rock;timer', "kept;play rock;music/jazz")
    assert cli("export", "data.csv").stdout_bytes == expected.encode()
    cli("undo", "data.csv")
    assert cli("export", "data.csv").stdout_bytes == AWKWARD.encode()


def test_a_fix_reaches_each_annotators_row_and_our_columns_go(cli, folder):
    rows = "id,annotator,text,label,tempura_score\n1,a,play,music,9\n1,b,play,timer,9\n1,c,play,,9\n2,a,stop,timer,\n"
    (folder / "data.csv").write_text(rows)
    cli("accept", "data.csv", "1", "--label", "music")
    expected = "id,annotator,text,label\n1,a,play,music\n1,b,play,music\n1,c,play,\n2,a,stop,timer\n"
    assert cli("export", "data.csv").stdout == expected


def test_json_lines_and_workbooks_keep_every_cell_as_text(fixed, folder):
    assert export("data.csv", "out.jsonl") == ()
    (note,) = export("data.csv", "out.xlsx")
    assert note.endswith("in rows 4.")
    records = [json.loads(line) for line in (folder / "out.jsonl").read_bytes().splitlines()]
    assert records[1] == {"id": "8", "note": "kept", "text": "play rock", "label": "music/jazz", "note.1": "NA"}
    first = openpyxl.load_workbook("out.xlsx").active[2][:3]
    assert [(cell.value, cell.data_type) for cell in first] == [(text, "s") for text in [*records[0].values()][:3]]


def test_rasa_reports_what_it_cannot_hold(fixed, folder):
    notes = export("data.csv", "out.yml")
    assert [note.split()[-1] for note in notes] == ["9.", "007.", "007.", "music/jazz."]
    examples = '- play "jazz"; now: [loud](x)\n- play rock\n'
    assert yaml.safe_load((folder / "out.yml").read_bytes())["nlu"] == [{"intent": "music/jazz", "examples": examples}]


def test_label_studio_json_reads_back_and_takes_further_fixes(cli, fixed, folder):
    export("data.csv", "out.json")
    assert (
        analyze("out.json").corpus.table[["text", "label"]].equals(analyze("data.csv").corpus.table[["text", "label"]])
    )
    tasks = json.loads((folder / "out.json").read_bytes())
    tasks[0]["data"]["tempura_template"] = "play ..."
    tasks[0]["predictions"] = [{"model_version": version, "result": []} for version in ("ls-tempura", "theirs")]
    tasks[0]["annotations"][0]["result"][0]["value"]["choices"] = ["timer"]
    (folder / "out.json").write_text(json.dumps(tasks))
    cli("accept", "out.json", analyze("out.json").corpus.table["id"][1], "--label", "timer")
    again = cli("export", "out.json", "--format", "json").stdout
    assert "tempura" not in again
    assert "theirs" in again
    assert json.loads(again)[1]["annotations"][0]["result"][0]["value"] == {"choices": ["timer"]}
    table = cli("export", "out.json")
    assert ",play rock,timer,8,kept,NA" in table.stdout
    assert "'=café" in table.stdout
    assert "apostrophe" in table.stderr


def test_the_history_lists_each_fix(cli, fixed):
    fix = json.loads(cli("export", "data.csv", "--history", "--format", "jsonl").stdout)
    assert [fix[name] for name in ("reviewer", "id", "label", "new_label")] == ["reviewer", "8", "timer", "music/jazz"]


def test_the_guideline_names_confused_labels_and_their_template(cli, queries):
    wrong = pd.DataFrame({"text": ["set a timer for *7* minutes in the garage"], "label": "weather"})
    assert "No two labels" in cli("export", "queries.csv", "--format", "guideline").stdout
    pd.concat([queries, wrong]).to_csv("queries.csv", index=False)
    draft = cli("export", "queries.csv", "--format", "guideline").stdout
    assert "## timer or weather" in draft
    assert "**timer** in" in draft
    assert r"Confused: “set a timer for \*7\* minutes" in draft


@pytest.mark.parametrize("arguments", ["-o out.doc", "-o none/out.csv", "--format xlsx", "--history --format rasa"])
def test_bad_outputs_are_refused(cli, arguments):
    cli("export", "queries.csv", *arguments.split(), exit_code=2)


@pytest.mark.parametrize(
    "arguments",
    [
        "export queries.csv -o queries.csv",
        "export queries.csv --slots own.yml -o own.yml",
        "diagnose build queries.csv --tests own.yml -o own.yml",
    ],
)
def test_no_input_is_written_to(cli, folder, arguments):
    (folder / "own.yml").write_text("DISH: [rice]")
    assert "never written to" in cli(*arguments.split(), exit_code=2).stderr


def test_a_dash_is_standard_output_and_a_tilde_is_home(cli, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    export("~/queries.csv", "~/out.csv")
    assert cli("export", "queries.csv", "-o", "-").stdout_bytes == (folder / "out.csv").read_bytes()
    cli("export", "queries.csv", "-o", "~/queries.csv", exit_code=2)


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "xlsx"])
def test_returns_escapes_and_long_numbers_survive(folder, ending):
    rows = [{"text": 'a\rb "c"\r\nd _x0041_', "label": "x", "key": 1234567890123456789}, {"text": "e\rf", "label": "y"}]
    (folder / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert export("data.jsonl", f"out.{ending}") == ()
    table = read_table(folder / f"out.{ending}", ReadOptions())
    assert table["text"].tolist() == [row["text"] for row in rows]
    assert str(table["key"].iloc[0]) == "1234567890123456789"


def test_json_lines_take_any_cell_of_a_parquet_file(cli):
    row = {"text": "a", "share": 1 / 3, "raw": b"\xff", "day": pd.Timestamp("2026-01-02"), "gap": float("nan")}
    pd.DataFrame([row]).to_parquet("data.parquet")
    written = json.loads(cli("export", "data.parquet", "--format", "jsonl").stdout)
    assert written == row | {"raw": "\ufffd", "day": "2026-01-02T00:00:00", "gap": None}


@pytest.mark.parametrize("annotations", [[], [{"id": 5, "result": []}], [{"result": [], "was_cancelled": True}]])
def test_a_fix_reaches_a_task_with_no_label(cli, folder, annotations):
    export("queries.csv", "tasks.json")
    tasks = json.loads((folder / "tasks.json").read_bytes())
    tasks[0]["annotations"] = annotations
    (folder / "tasks.json").write_text(json.dumps(tasks))
    cli("accept", "tasks.json", "1", "--label", "timer")
    export("tasks.json", "out.json")
    assert analyze("out.json").corpus.table["label"][0] == "timer"


def test_a_task_too_long_to_analyse_keeps_its_text_and_label(cli, folder):
    export("queries.csv", "tasks.json")
    tasks = json.loads((folder / "tasks.json").read_bytes())
    tasks[0]["data"]["text"] = long = "a" * 200_000
    (folder / "tasks.json").write_text(json.dumps(tasks))
    assert analyze("tasks.json").corpus.skipped
    assert f"1,{long},weather" in cli("export", "tasks.json").stdout


def test_lost_votes_and_a_plus_in_a_label_are_reported(folder):
    (folder / "data.csv").write_text("id,annotator,query,text,label\n1,a,play,x,c++\n1,b,play,x,c++\n2,a,stop,y,go\n")
    assert export("data.csv", "out.json", text_column="query")[0].endswith("in ids 1.")
    assert json.loads((folder / "out.json").read_bytes())[0]["data"] == {"id": "1", "text_data": "x", "text": "play"}
    assert export("data.csv", "out.yml", text_column="query")[0].endswith("intents in c++.")
