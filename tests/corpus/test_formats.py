import json

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import ls_tempura
from ls_tempura import TempuraError
from ls_tempura.cli import main
from ls_tempura.corpus import limits
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.review.verdicts import Choice
from ls_tempura.sources.reader import read_file

TABLE = pd.DataFrame(
    {
        "id": ["007", "8", "9", "10"],
        "text": ['café, "please"', "NA", "=1+1", "咀矾厉护" * 3],
        "label": ["null", "a|b", "b", ""],
        "prediction": ["b", "a|b", "", "b"],
        "frequency": [3, 1, 1200, 1],
    }
)
WRITERS = {
    ".csv": lambda path: TABLE.to_csv(path, index=False),
    ".TSV": lambda path: TABLE.to_csv(path, index=False, sep="\t"),
    ".txt": lambda path: TABLE.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    ".json": lambda path: path.write_text(json.dumps({"version": 1, "rows": TABLE.to_dict("records")})),
    ".jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True, force_ascii=False),
    ".parquet": lambda path: TABLE.set_index("id").to_parquet(path),
}
RASA = """version: "3.1"
nlu:
- intent: no
  examples: |
    - fly [me](who) to [New York]{"entity": "city", "value": "NYC"} [sic]
    # a comment
    - 007
- synonym: NYC
  examples: |
    - big apple
- intent: greet+ask
  examples:
  - text: |
      hi [Oslo](city:oslo)
    metadata: {mood: calm}
"""


def read(path, *columns):
    return read_file(path, ReadOptions()).corpus.table[list(columns)].to_numpy().tolist()


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_is_read_and_its_exports_read_back(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"queries{suffix}")
    assert read(path, *TABLE) == TABLE.to_numpy().tolist()
    ls_tempura.open(path).accept([Choice("9", "=1+1", "b", "a")])
    for name in ("out.csv", "out.tsv", "out.xlsx", "out.jsonl", "out.json"):
        ls_tempura.export(path, tmp_path / name)
        assert read(tmp_path / name, *TABLE) == TABLE.assign(label=["null", "a|b", "a", ""]).to_numpy().tolist()


@pytest.mark.parametrize(("given", "new", "written"), [([1, 2], "2", 2), ([["a"], ["a", "b"]], "a|b", ["a", "b"])])
def test_a_fix_is_written_in_the_type_of_its_column(file, given, new, written):
    path = file("q.jsonl", "\n".join(json.dumps({"text": f"q{n}", "label": label}) for n, label in enumerate(given)))
    ls_tempura.open(path).accept([Choice("1", "q0", read(path, "label")[0][0], new)])
    ls_tempura.export(path, out := path.with_name("out.jsonl"))
    assert json.loads(out.read_text().splitlines()[0])["label"] == written


def test_plain_lines_are_kept_as_they_are(file):
    path = file("q.txt", 'yes, please\r\n\r\n"open quote\r\nquestion\r\n')
    assert read(path, "id", "text") == [["1", "yes, please"], ["3", '"open quote'], ["4", "question"]]


def test_a_workbook_as_people_keep_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "by", "the", "team"])
    sheet = book.create_sheet()
    for row in [["Export"], [], [None, "Query", "Intent"], [None, 42, 1.0], [None, "#N/A", 2], [None, "a_x000D_b"]]:
        sheet.append(row)
    book.save(tmp_path / "q.xlsx")
    assert read(tmp_path / "q.xlsx", "id", "text", "label") == [["1", "42", "1"], ["3", "a\rb", ""]]


@pytest.mark.parametrize("name", ["out.yml", "out.csv", "out.jsonl", "out.xlsx"])
def test_rasa_entities_become_spans_and_survive_an_export(file, name):
    ls_tempura.export(path := file("nlu.yml", RASA), out := path.with_name(name))
    for written in (path, out):
        assert sorted(read(written, "text", "label", "spans")) == [
            ["007", "no", ()],
            ["fly me to New York [sic]", "no", ((4, 6, "who"), (10, 18, "city"))],
            ["hi Oslo", "ask|greet", ((3, 7, "city"),)],
        ]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["b|a", "a", "a|b"], ["a|b", "a", "a|b"]),
        (["cards|new", "cards|lost", "cards"], ["cards|new", "cards|lost", "cards"]),
        (["['b', 'a']", "[]", "[other]"], ["a|b", "", "[other]"]),
        (["1", "1.0", "1"], ["1", "1", "1"]),
    ],
)
def test_label_cells(file, cells, labels):
    path = file("q.tsv", "text\tlabel\n" + "".join(f"q\t{cell}\n" for cell in cells))
    assert read(path, "label") == [[label] for label in labels]


def test_odd_values_are_skipped_or_mended_and_never_stop_a_command(file):
    texts = [None, " ", ["a"], True, "x" * 50_001, "half \ud83d", "nul \0 here", 42, "play jazz", "play rock"]
    rows = [{"id": n or None, "text": text, "label": "a\udc00", "count": "#N/A"} for n, text in enumerate(texts)]
    path = file("q.jsonl", "\n".join(map(json.dumps, [*rows, None])))
    assert read(path, "text", "label")[:3] == [["half ?", "a?"], ["nul \0 here", "a?"], ["42", "a?"]]
    for command in ("templates", "flags", "findings", "clusters", "check", "export --format json"):
        result = CliRunner().invoke(main, [*command.split(), str(path)])
        assert result.exit_code == 0
        assert "Skipped (it has no text): row-1, 1, row-11." in result.stderr
        assert "Skipped (its text is a list, an object or a boolean): 2, 3." in result.stderr
        assert "Skipped (its text is over 50,000 characters): 4." in result.stderr


def test_an_argument_that_is_not_utf_8_gets_one_line(file):
    result = CliRunner().invoke(main, ["dismiss", str(file("q.txt", "hi")), "\udcff"])
    assert result.exit_code == 2 and "UTF-8 terminal" in result.stderr


def test_a_huge_cell_does_not_stop_a_csv(file):
    assert read(file("q.csv", b"text\nfine\n" + b"x" * 200_000), "id") == [["1"]]


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("q.xlsx", "text\nhi", "not an xlsx workbook"),
        ("q.parquet", "text\nhi", "not a Parquet file"),
        ("q.xls", "", "Save the table as .csv"),
        ("q.json", '[{"text": "hi"', "not valid JSON"),
        ("q.json", "[" * 100_000, "nested too deeply"),
        ("q.jsonl", '{"text": "hi"}\n{"text":', "Line 2 is not valid JSON"),
        ("q.yml", "nlu: [", "not valid YAML"),
        ("q.yml", "stories: []", "not Rasa NLU data"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_gets_one_line(file, name, content, says):
    with pytest.raises(TempuraError, match=says) as raised:
        read(file(name, content))
    assert name in str(raised.value) and "\n" not in str(raised.value)


@pytest.mark.parametrize("write", ["to_csv", "to_excel", "to_parquet"])
def test_the_size_limit_counts_what_a_file_unpacks_to(tmp_path, monkeypatch, write):
    path = tmp_path / f"q.{write[3:].replace('excel', 'xlsx')}"
    getattr(pd.DataFrame({"text": [f"{n} {'x' * 30_000}" for n in range(10)]}), write)(path)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(TempuraError, match="over the limit"):
        read(path)
