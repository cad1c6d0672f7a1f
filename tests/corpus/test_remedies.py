"""Each refusal names its true cause, and following its remedy gives the right queries and labels."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from ls_tempura import TempuraError, analyze
from ls_tempura.cli import main
from tests.corpus.conftest import INTENTS, ROWS, corpus_of, lines, pairs

TABLE = lines([("text", "label"), *ROWS])
MARKDOWN = "".join(f"## intent:{name}\n" + "".join(f"- {text}\n" for text in INTENTS[name]) for name in INTENTS)


def json_lines(record):
    return "\n".join(json.dumps(record(text, label)) for text, label in ROWS)


def refusal(path, **options):
    with pytest.raises(TempuraError) as raised:
        corpus_of(path, **options).require_labels()
    assert "\n" not in str(raised.value)
    return str(raised.value)


def quoted_in(message):
    return re.search("`(.*?)`", message)[1]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("q.csv", lines([("body", "type"), *ROWS, ("is it open", "question")]), {}),
        (
            "q.csv",
            lines([("What was said", "Bot reply", "Intent"), *((a, f"Of course I see {a}", b) for a, b in ROWS)]),
            {},
        ),
        ("q.csv", lines([("text", "channel", "Dialog topic"), *((a, "ab"[len(a) % 2], b) for a, b in ROWS)]), {}),
        ("q.csv", lines([("March",), ("body", "type"), *ROWS]), {}),
        ("q.csv", lines((a, a.partition(" ")[2], b) for a, b in ROWS), {}),
        ("q.csv", lines([("text", "label", "kind"), *((a, "", b) for a, b in ROWS)]), {}),
        ("q.csv", TABLE, {"text_column": "txet"}),
        ("q.csv", TABLE, {"label_column": "lable"}),
        ("q.txt", lines([("body", "type"), *ROWS], "\t"), {}),
        ("q.jsonl", json_lines(lambda a, b: {"text": a, "l.responses.users": [a[0]], "l.responses": [b]}), {}),
        ("q.json", {"bot": {"all": [{"tag": name, "heard": INTENTS[name]} for name in INTENTS]}}, {}),
        ("q.json", {"bot": {"all": [{"goal": name, "examples": INTENTS[name]} for name in INTENTS]}}, {}),
        (
            "q.json",
            [{"goal": name, "heard": INTENTS[name], "replies": ["Yes, of course."] * 9} for name in INTENTS],
            {},
        ),
        ("q.json", {"a": {"b": [{"said": text, "meant": label} for text, label in ROWS], "c": [{"d": 1}]}}, {}),
    ],
)
def test_the_options_that_a_message_gives_work(file, name, content, options):
    message = refusal(path := file(name, content), **options)
    assert "play some jazz" in message and "music" in message
    words = shlex.split(quoted_in(message))
    options = options | {
        option[2:].replace("-", "_"): value for option, value in zip(words[::2], words[1::2], strict=True)
    }
    assert pairs(path, **options)[: len(ROWS)] == ROWS


@pytest.mark.parametrize(
    ("files", "named", "cause", "place", "made"),
    [
        ({"q.txt": lines(((f"__label__{b}", a) for a, b in ROWS), " ")}, "q.txt", "fastText", ".", "queries.tsv"),
        (
            {f"bot/intents/{n}_usersays_en.json": [{"data": [{"text": t}]} for t in INTENTS[n]] for n in INTENTS},
            *("bot", "Dialogflow", "bot/intents", "intents.jsonl"),
        ),
        (
            {
                f"bot/en_US/Intents/{n}/Intent.json": {"name": n, "sampleUtterances": [{"utterance": t} for t in texts]}
                for n, texts in INTENTS.items()
            },
            *("bot", "Lex", "bot/en_US", "intents.jsonl"),
        ),
    ],
)
def test_the_command_that_a_message_gives_works(file, tmp_path, files, named, cause, place, made):
    for name, content in files.items():
        file(name, content)
    message = refusal(tmp_path / named)
    assert cause in message
    if not shutil.which(program := quoted_in(message).split()[0]):
        pytest.skip(f"{program} is not installed")
    subprocess.run(["sh", "-c", quoted_in(message).replace("FILE", named)], cwd=tmp_path / place, check=True)
    assert pairs(tmp_path / place / made) == ROWS


@pytest.mark.parametrize(
    ("record", "cause", "mend"),
    [
        (
            lambda text, label: {"text": text, "labels": [int(label == name) for name in INTENTS]},
            "one-hot",
            lambda row: row | {"labels": [name for name, bit in zip(INTENTS, row["labels"], strict=True) if bit]},
        ),
        *(
            (
                lambda text, label, key=key: {"text": text, key: {name: float(name == label) for name in INTENTS}},
                "a score for each label",
                lambda row, key=key: row | {"label": max(row[key], key=row[key].get)},
            )
            for key in ("cats", "label")
        ),
    ],
)
def test_labels_in_another_form(file, record, cause, mend):
    assert cause in refusal(file("q.jsonl", json_lines(record)))
    assert pairs(file("q.jsonl", json_lines(lambda *row: mend(record(*row))))) == ROWS


def test_rejected_labels(file):
    rows = [{"text": a, "label": n, "answer": "accept" if n == b else "reject"} for a, b in ROWS for n in INTENTS]
    assert "rejects or ignores 6 of the labels" in refusal(file("q.json", rows))
    assert pairs(file("q.json", [row for row in rows if row["answer"] == "accept"])) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "named", "cause"),
    [
        ("nlu.md", MARKDOWN, "nlu.md", "old Markdown format"),
        ("bot/nlu.md", MARKDOWN, "bot", "old Markdown format"),
        ("q.csv", "text,label\n/data/upload/1/a.txt,music\n", "q.csv", "only a link or a path"),
    ],
)
def test_saving_it_as_a_table(file, tmp_path, name, content, named, cause):
    file(name, content)
    message = refusal(tmp_path / named)
    assert cause in message and "with the columns text and label" in message
    assert pairs(file("q.csv", TABLE)) == ROWS


def test_a_folder_of_other_files(file, tmp_path):
    path = file("data/q.csv", TABLE)
    assert "Name one of its files" in refusal(tmp_path / "data")
    assert pairs(path) == ROWS


def test_a_first_row_that_only_looks_like_a_header(file):
    rows = [("hi", "greeting"), *ROWS]
    assert "If those names are data, add a header" in refusal(file("q.csv", lines(rows)))
    assert pairs(file("q.csv", lines([("text", "label"), *rows]))) == rows


def test_a_ragged_row_with_no_header(file):
    assert "Line 7 has 3 cells" in refusal(file("q.csv", lines([*ROWS, ("hi, you", "music")])))
    assert pairs(file("q.csv", lines([*ROWS, ('"hi, you"', "music")])))[-1] == ("hi, you", "music")


def test_python_warns_of_no_labels(file):
    with pytest.warns(UserWarning, match="No query has a label.*--label-column topic"):
        assert analyze(file("q.csv", lines([("text", "topic"), *ROWS]))).flags().empty


@pytest.mark.parametrize("command", ["flags", "check"])
def test_no_labels_is_a_failure(file, command):
    result = CliRunner().invoke(main, [command, str(file("q.csv", lines([("text", "topic"), *ROWS])))])
    assert result.exit_code == 2 and "No query has a label" in result.stderr and "--label-column topic" in result.stderr
