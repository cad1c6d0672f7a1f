"""For every reader, an export is the file that its writer would have made from the fixed labels."""

import csv
import io
import json
from itertools import count

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import ls_tempura
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.readers import read_table

LABELS = [["pin", "crédit", "lost card"], [0, 7, -2], [0.0, 1.0, 2.5], [True, False, True]]
TEXTS = st.text("ab é’,;|\t\"'\\\r\n=#:{}[]", max_size=8)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
NEWLINES = st.sampled_from(["\n", "\r\n"])
NUMBERS = count()


@st.composite
def relabelled(draw, label_sets=LABELS[:1]):
    """Rows before and after some fixes. The first three keep each label in use."""
    labels = draw(st.sampled_from(label_sets))
    rows = draw(st.lists(st.tuples(TEXTS, st.sampled_from(labels), st.sampled_from(labels)), min_size=1, max_size=5))
    rows = [("", label, label) for label in labels] + rows
    return [[(f"thé {n} {row[0]} q", row[side]) for n, row in enumerate(rows, 1)] for side in (1, 2)]


@st.composite
def delimited(draw, header=("note", "Query", "intent", "n"), cells=lambda n, text, label: [" +44 20", text, label, n]):
    dialect = {"delimiter": draw(st.sampled_from(",;\t|")), "quoting": draw(st.sampled_from([csv.QUOTE_ALL, 0]))}
    newline, title, encoding = draw(NEWLINES), draw(st.sampled_from(["", "March\n\n"])), draw(ENCODINGS)
    ending = draw(st.sampled_from(["", newline, newline * 2]))

    def line(row):
        csv.writer(text := io.StringIO(), **dialect).writerow(row)
        return text.getvalue().removesuffix("\r\n")

    def write(rows):
        lines = map(line, [header, *(cells(n, *row) for n, row in enumerate(rows, 1))])
        return (title + newline.join(lines) + ending).encode(encoding)

    return draw(st.sampled_from([".csv", ".tsv", ".txt", ".dat"])), write


@st.composite
def json_text(draw, record):
    style = {"ensure_ascii": draw(st.booleans()), "separators": draw(st.sampled_from([(",", ":"), (", ", ": ")]))}
    indent, newline, encoding = draw(st.sampled_from([None, 1, "\t"])), draw(NEWLINES), draw(ENCODINGS)
    shape = draw(st.sampled_from(["lines", "list", "wrapped", "nested"]))

    def write(rows):
        records = [record(n, *row) for n, row in enumerate(rows, 1)]
        if shape == "lines":
            return (newline * 2).join(json.dumps(one, **style) for one in records).encode(encoding)
        whole = records if shape == "list" else {"version": 1.10, "rows": records, "by": {"a": [1]}}
        whole = {"intents": [], "bot": {"synonyms": [{"text": "a"}], "all": whole}} if shape == "nested" else whole
        return json.dumps(whole, indent=indent, **style).replace("\n", newline).encode(encoding)

    return ".jsonl" if shape == "lines" else ".json", write


def task(n, text, label, type="choices"):
    picks = [label] if type == "choices" else [["bank", label]]
    region = {"id": "x", "from_name": "intent", "to_name": "text", "type": type, "value": {type: picks}}
    note = {"from_name": "note", "to_name": "text", "type": "textarea", "value": {"text": ["pin"]}}
    annotations = [{"id": 2 * n + user, "completed_by": user, "result": [note, region]} for user in (1, 2)]
    return {"id": n, "data": {"text": text, "tempura_score": "9"}, "annotations": annotations, "predictions": [4]}


def flat(n, text, label):
    return {"text": text, "id": n, "intent": label, "annotator": 1, "annotation_id": n, "lead_time": 1.5}


def plain(shape):
    return lambda n, text, label: {"n": 10**20 + n, "text": text, "label": shape(label), "p": 1e-7, "gap": float("nan")}


TEXT_FILES = {
    "delimited": (delimited(), LABELS),
    "delimited lists": (delimited(cells=lambda n, text, label: ["", text, repr([label]), n]), LABELS[:1]),
    "json": (json_text(plain(lambda label: label)), LABELS),
    "json objects": (json_text(plain(lambda label: {"p": 0.50, "name": label})), LABELS),
    "json lists": (json_text(plain(lambda label: [label])), LABELS),
    "tasks": (json_text(task), LABELS[:1]),
    "taxonomy tasks": (json_text(lambda *row: task(*row, "taxonomy")), LABELS[:1]),
    "json-min": (json_text(flat), LABELS[:1]),
    "tasks as csv": (delimited(list(flat(0, "", "")), lambda *row: flat(*row).values()), LABELS[:1]),
}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def exported(suffix, content, before, after):
        """The file's export after the fixes, once it has come back byte for byte with none."""
        path, out = (folder / f"{next(NUMBERS)}{suffix}" for _ in range(2))
        path.write_bytes(content)
        source = ls_tempura.open(path)
        source.export(out)
        assert out.read_bytes() == content
        fixes = {n: new for n, ((_, old), (_, new)) in enumerate(zip(before, after, strict=True), 1) if old != new}
        for id, label in fixes.items():
            names = {name.removeprefix("bank > ").removesuffix(".0"): name for name in source.labels()}
            source.accept(id, label=names[str(label).removesuffix(".0")])
        assert source.export(out)[0].startswith(f"Applied {len(fixes)} fix")
        return out

    return exported


@pytest.mark.parametrize("kind", TEXT_FILES)
@settings(max_examples=12)
@given(data=st.data())
def test_a_text_file_changes_only_in_its_fixed_labels(exported, kind, data):
    files, label_sets = TEXT_FILES[kind]
    (suffix, write), (before, after) = data.draw(files), data.draw(relabelled(label_sets))
    assert exported(suffix, write(before), before, after).read_bytes() == write(after)


@settings(max_examples=10)
@given(st.lists(TEXTS, max_size=5), ENCODINGS)
def test_plain_lines_come_back_as_they_were(exported, lines, encoding):
    exported(".txt", "\n".join(["thé", *lines]).encode(encoding), [], [])


@settings(max_examples=10)
@given(relabelled(LABELS), st.sampled_from([".xlsx", ".xlsm"]))
def test_a_workbook_changes_only_in_its_fixed_cells(exported, rows, suffix):
    def write(rows):
        book = openpyxl.Workbook()
        book.active.append(["Notes", "=1+1"])
        sheet = book.create_sheet("data")
        for row in [["March"], [], [None, "text", "label"], *([None, *row, "=A1"] for row in rows)]:
            sheet.append(row)
        sheet["C7"].number_format = "0.00"
        book.save(file := io.BytesIO())
        return file

    def cells(file):
        sheets = openpyxl.load_workbook(file)
        return [(sheet.title, c.value, c.data_type, c.number_format) for sheet in sheets for row in sheet for c in row]

    assert cells(exported(suffix, write(rows[0]).getvalue(), *rows)) == cells(write(rows[1]))


@settings(max_examples=12)
@given(relabelled(LABELS), st.sampled_from(["plain", "category", "list"]))
def test_a_parquet_file_keeps_its_schema(exported, rows, shape):
    def write(rows):
        table = pd.DataFrame(rows, columns=["text", "label"]).assign(n=pd.array([1] * len(rows), "uint8"))
        labels = {"category": table["label"].astype("category"), "list": table["label"].map(lambda label: [label])}
        return table.assign(label=labels.get(shape, table["label"])).to_parquet(compression="zstd", row_group_size=2)

    file = parquet.ParquetFile(exported(".parquet", write(rows[0]), *rows))
    expected = parquet.ParquetFile(pa.BufferReader(write(rows[1])))
    assert file.read().to_pylist() == expected.read().to_pylist()
    assert file.schema_arrow.equals(expected.schema_arrow, check_metadata=True)
    assert (file.num_row_groups, file.metadata.row_group(0).column(0).compression) == (expected.num_row_groups, "ZSTD")


BOTS = {
    "patterns": lambda by: {"intents": [{"tag": name, "patterns": by[name], "responses": ["[a]"]} for name in by]},
    "mapping": lambda by: by,
    "keyed": lambda by: {"intents": {name: {"n": 1.10, "utterances": by[name]} for name in by}},
    "objects": lambda by: [
        {"examples": [{"text": text, "n": [1]} for text in by[name]], "intent": name} for name in by
    ],
    "deep": lambda by: {"a": {"b": [{"intents": [{"name": name, "samples": by[name]} for name in by]}]}, "types": []},
}


@pytest.mark.parametrize("shape", BOTS)
@settings(max_examples=8)
@given(relabelled(), st.sampled_from([None, 1, "\t"]), st.booleans(), NEWLINES, ENCODINGS, st.booleans())
def test_in_a_bots_json_only_the_fixed_examples_move(exported, shape, rows, indent, is_ascii, newline, encoding, thin):
    order = sorted(range(len(rows[0])), key=lambda row: LABELS[0].index(rows[0][row][1]))
    before, after = ([side[row] for row in order] for side in rows)
    if thin:  # an intent may lose its only example
        after[0] = (after[0][0], LABELS[0][1])

    def write(rows):
        whole = BOTS[shape]({label: [text for text, own in rows if own == label] for label in LABELS[0]})
        return json.dumps(whole, indent=indent, ensure_ascii=is_ascii).replace("\n", newline).encode(encoding)

    out = exported(".json", write(before), before, after)
    assert out.read_bytes() == write(sorted(after, key=lambda row: row not in before))


@settings(max_examples=20)
@given(relabelled(), st.sampled_from(["", "  "]), st.booleans(), NEWLINES, ENCODINGS)
def test_in_a_rasa_file_only_the_fixed_examples_move(exported, rows, indent, is_list, newline, encoding):
    order = sorted(range(len(rows[0])), key=lambda row: LABELS[0].index(rows[0][row][1]))
    before, after = ([(f"thé {row} [a](b:c)", side[row][1]) for row in order] for side in rows)

    def write(rows):
        example = "  - text: |\n      {}\n    metadata: {{a: 1}}  # calm\n" if is_list else "    - {}\n"
        items = "".join(
            f"- intent: {label}\n  examples:{' |' * (not is_list)}\n"
            + "".join(example.format(text) for text, own in rows if own == label)
            + "\n# next\n"
            for label in LABELS[0]
        )
        lines = [indent + line for line in f"{items}- regex: n\n  examples: |\n    - \\d+".split("\n")]
        return newline.join(["version: '3.1'", "nlu:", *lines]).encode(encoding)

    out = exported(".yml", write(before), before, after)
    assert out.read_bytes() == write(sorted(after, key=lambda row: row not in before))
    assert len(read_table(out, ReadOptions())) == len(before)
