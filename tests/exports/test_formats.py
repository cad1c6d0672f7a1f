import json

import openpyxl
import pandas as pd
import pytest
import yaml
from markdown_it import MarkdownIt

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
    expected = AWKWARD.replace("play rock;timer", "play rock;music/jazz")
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
    for name in "out.jsonl", "out.xlsx":
        assert export("data.csv", name) == ("Applied 1 fix.", "Left out the rows above the header.")
    assert read_table(folder / "out.xlsx", ReadOptions())["note"].iloc[-1] == "\x07"
    records = [json.loads(line) for line in (folder / "out.jsonl").read_bytes().splitlines()]
    assert records[1] == {"id": "8", "note": "kept", "text": "play rock", "label": "music/jazz", "note.1": "NA"}
    first = openpyxl.load_workbook("out.xlsx").active[2][:3]
    assert [(cell.value, cell.data_type) for cell in first] == [(text, "s") for text in [*records[0].values()][:3]]


def test_rasa_reports_what_it_cannot_hold(fixed, folder):
    notes = export("data.csv", "out.yml")
    assert [note.split()[-1] for note in notes[2:]] == ["note.1.", "9.", "007.", "007.", "music/jazz."]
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
    again = cli("export", "out.json", "--format", "tasks").stdout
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


@pytest.mark.parametrize(
    "arguments",
    [
        "-o out.doc",
        "-o none/out.csv",
        "--format xlsx",
        "--in-place -o out.csv",
        "--in-place --history",
        "--history --format rasa",
    ],
)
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
    assert export("data.jsonl", f"out.{ending}") == ("Applied 0 fixes.",)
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
    assert export("data.csv", "out.json", text_column="query")[1].endswith("in ids 1.")
    assert json.loads((folder / "out.json").read_bytes())[0]["data"] == {"id": "1", "text_data": "x", "text": "play"}
    assert export("data.csv", "out.yml", text_column="query")[-1].endswith("intents in c++.")


def test_labels_that_nobody_fixed_keep_their_spelling_and_order(folder):
    (folder / "data.csv").write_text("text,label\na,US\nb,us\nc,us | eu\nd,eu|us\ne,eu\n")
    export("data.csv", "out.json")
    tasks = json.loads((folder / "out.json").read_bytes())
    choices = [task["annotations"][0]["result"][0]["value"]["choices"] for task in tasks]
    assert choices == [["US"], ["us"], ["us", "eu"], ["eu", "us"], ["eu"]]
    export("data.csv", "out.yml")
    intents = {item["intent"] for item in yaml.safe_load((folder / "out.yml").read_bytes())["nlu"]}
    assert intents == {"US", "us", "us+eu", "eu+us", "eu"}


def test_a_table_of_tasks_reports_spans_other_answers_and_ties(folder):
    def answer(user, label, *others):
        region = {"from_name": "intent", "to_name": "text", "type": "choices", "value": {"choices": [label]}}
        return {"completed_by": user, "result": [region, *others]}

    span = {"from_name": "ner", "to_name": "text", "type": "labels", "value": {"start": 0, "end": 1, "labels": ["x"]}}
    remark = {"from_name": "remark", "to_name": "text", "type": "textarea", "value": {"text": ["odd"]}}
    annotations = [[answer(1, "a", span, remark)], [answer(1, "a"), answer(2, "b")]]
    tasks = [{"data": {"text": f"go {n}"}, "annotations": own} for n, own in enumerate(annotations)]
    (folder / "tasks.json").write_text(json.dumps(tasks))
    assert {
        "Left out the spans of 'ner' in ids 1.",
        "Left out the answers of 'remark' in ids 1.",
        "A tie between annotators left no label in ids 2.",
    } < set(export("tasks.json", "out.jsonl"))


def test_what_a_file_holds_beside_its_table_is_reported(folder):
    examples = "- intent: a\n  examples: |\n    - to [NYC](city:New York)\n"
    (folder / "bot.yml").write_text(f"# ours\nnlu:\n{examples}- synonym: b\n  examples: c\nresponses: {{}}\n")
    extras = "`responses`, `synonym`, entity roles, groups and values, comments."
    assert export("bot.yml", "out.jsonl")[1:] == (f"Left out Rasa's {extras}",)
    (folder / "data.json").write_text('{"version": 2, "rows": [{"text": "a", "tags": ["b"]}]}')
    assert [note.split()[-1] for note in export("data.json", "out.csv")[1:]] == ["version.", "tags."]
    book = openpyxl.Workbook()
    for row in ["text"], ["a", "unnamed"], ["b", "=1+1"]:
        book.active.append(row)
    book.create_sheet("Notes")
    book.save("data.xlsx")
    assert {"Left out the sheets Notes.", "Formulas became their last results."} < set(export("data.xlsx", "out.csv"))
    assert (folder / "out.csv").read_text() == "text,\na,unnamed\nb,\n"


def test_standard_output_is_csv_in_utf_8_unless_a_format_is_named(cli, folder):
    (folder / "data.csv").write_bytes(content := "text;label\nthé;a\n".encode("cp1252"))
    assert cli("export", "data.csv").stdout_bytes == "text;label\nthé;a\n".encode("utf-8-sig")
    assert cli("export", "data.csv", "--format", "same").stdout_bytes == content


def test_no_text_of_a_guideline_becomes_markup_or_steers_a_terminal(cli, folder):
    days = ["today", "tomorrow", "tonight", "now", "soon", "later"]
    rows = [
        (n, user, f"`` <b>x</b> ` \x1b[2J play {day}", f"<i>{user}\x1b") for n, day in enumerate(days) for user in "ab"
    ]
    pd.DataFrame(rows, columns=["id", "annotator", "text", "label"]).to_csv("data.csv", index=False)
    draft = cli("export", "data.csv", "--format", "guideline").stdout
    assert "\x1b" not in draft
    page = MarkdownIt().render(draft)
    assert "<code>" in page and "<b>" not in page and "<i>" not in page


def test_votes_that_differ_only_in_case_are_no_tie(folder):
    (folder / "data.csv").write_text("id,annotator,text,label\n1,a,play,Yes\n1,b,play,yes\n2,a,go,yes\n3,a,on,YES\n")
    export("data.csv", "out.yml")
    intents = {item["intent"]: item["examples"] for item in yaml.safe_load((folder / "out.yml").read_bytes())["nlu"]}
    assert intents == {"yes": "- play\n- go\n", "YES": "- on\n"}
