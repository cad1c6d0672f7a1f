"""Exports in a file's own format, off the common path."""

import io
import json
import stat
from zipfile import ZipFile

import openpyxl
import pytest

import ls_tempura
from ls_tempura import TempuraError
from ls_tempura.sources import exporting

CSV = "text,label\nwhere is it,card\nreset it,card\nchange it,pin\n"


@pytest.fixture
def opened(tmp_path):
    def opened(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return ls_tempura.open(tmp_path / name, **options)

    return opened


@pytest.fixture
def fixed(opened, tmp_path):
    def fixed(name, content, fixes, **options):
        source = opened(name, content, **options)
        for id, label in fixes.items():
            source.accept(id, label=label)
        source.export(out := tmp_path / f"fixed-{name}")
        return out.read_bytes() if isinstance(content, bytes) else out.read_bytes().decode()

    return fixed


@pytest.mark.parametrize(
    ("rows", "label", "written"),
    [
        ('a,  x ,  y\nb,"p,q"', "p,q", 'a,  "p,q",  y'),
        ("a,  x ,  y\nb,p", "p", "a,  p ,  y"),
        ("a\nb,p", "p", "a,p"),
        ('5" disk,x,"a"\nb,p', "p", '5" disk,p,"a"'),
        ("a,x\nb,'=1+1", "=1+1", "a,'=1+1"),
        ("a,x\nb,-none", "-none", "a,-none"),
        ("a,x\nb,p|x\nc,x|p\nd,p", "x|p", "a,x|p"),
        ("a,x|y\nb,p|x\nc,x|p\nd,y|p", "x|p", "a,x|p"),
        ('a,\nb,"[""p"", ""q""]"', "q|p", 'a,"[""q"", ""p""]"'),
    ],
)
def test_a_cell_of_a_csv_is_written_as_typed_and_as_its_neighbours_are(fixed, rows, label, written):
    header = "text,label,note\n"
    assert fixed("q.csv", header + rows, {1: label}) == header + written + rows[rows.index("\n") :]


@pytest.mark.parametrize(
    ("first", "other", "label", "written"),
    [
        ('{"text": "a"}', "1.0", "1", '{"text": "a", "label": 1.0}'),
        ('{"text": "a", "label": null}', "true", "True", '{"text": "a", "label": true}'),
        ('{"text": "a", "label": "8"}', '"7"', "7", '{"text": "a", "label": "7"}'),
        ('{"text": "a", "label": 8}', '"x"', "x", '{"text": "a", "label": "x"}'),
        ('{"text": "a", "label": "z"}', '["x", "y"]', "y|x", '{"text": "a", "label": ["y", "x"]}'),
        ('{"text": "a"}', '{"name": "x", "p": 1}', "x", '{"text": "a", "label": {"name": "x"}}'),
    ],
)
def test_a_json_label_takes_the_type_of_its_column(fixed, first, other, label, written):
    rest = f'\n{{"text": "b", "label": {other}}}\n'
    assert fixed("q.jsonl", first + rest, {1: label}) == written + rest


def test_a_task_with_no_annotation_in_a_flat_export_gets_one(fixed):
    rows = "id,text,intent,annotator,annotation_id,lead_time\n1,a b c,x,1,5,1.0\n2,d e f,{},,{},\n"
    assert fixed("q.csv", rows.format("", ""), {2: "x"}) == rows.format("x", 6)


GREET = "- intent: greet\n  examples: |\n    - hi\n"


@pytest.mark.parametrize(
    ("item", "left"),
    [
        ("examples: |\n    - hey\n", "examples: |\n"),
        ('examples: "- hey\\n- bye\\n"  # odd\n', 'examples: "- bye\\n"  # odd\n'),
        ("examples: >\n    - hey\n\n    - bye\n", 'examples: "- bye\\n"\n'),
    ],
)
def test_a_rasa_example_leaves_any_kind_of_text(fixed, item, left):
    bot = f"nlu:\n{GREET}{{}}- intent: bye\n  {{}}"
    assert fixed("q.yml", bot.format("", item), {2: "greet"}) == bot.format("    - hey\n", left)


@pytest.mark.parametrize(
    ("item", "left", "moved"),
    [
        ("\n  - text: hey\n    metadata: {a: 1}\n", " []\n", "  - text: hey\n    metadata: {a: 1}\n"),
        (" [{text: hey}, {text: bye}]\n", " [{text: bye}]\n", "    - {text: hey}\n"),
    ],
)
def test_a_listed_rasa_example_stays_in_a_list(fixed, item, left, moved):
    bot = f"nlu:\n{GREET}- intent: bye\n  examples:"
    assert fixed("q.yml", bot + item, {2: "greet"}) == f"{bot}{left}- intent: greet\n  examples:\n{moved}"


def test_a_line_joins_a_rasa_intent_that_lists_its_examples(fixed):
    bot = "nlu:\n" + GREET + "{}- intent: bye\n  examples:\n  - text: ta\n{}"
    assert fixed("q.yml", bot.format("    - x\n", ""), {2: "bye"}) == bot.format("", "  - text: |\n      x\n")


def test_joined_rasa_intents_keep_their_names(fixed):
    bot = "nlu:\n" + GREET + "{}- intent: thanks+bye\n  examples: |\n    - ta\n{}"
    assert fixed("q.yml", bot.format("    - x\n", ""), {2: "bye|thanks"}) == bot.format("", "    - x\n")


def test_a_move_that_would_change_other_rasa_examples_is_refused(fixed):
    with pytest.raises(TempuraError, match="no aliases"):
        fixed(
            "q.yml", f"nlu:\n{GREET}- intent: a\n  examples: &e |\n    - x\n- intent: b\n  examples: *e\n", {2: "greet"}
        )


def workbook(cells):
    """A workbook with these rows under its header, as Excel writes them: with results and a calculation chain."""
    book = openpyxl.Workbook()
    book.active.append(["text", "label", "length"])
    book.calculation.fullCalcOnLoad = None
    book.save(plain := io.BytesIO())
    rows = "".join(f'<row><c t="inlineStr"><is><t>q{n}</t></is></c>{row}</row>' for n, row in enumerate(cells))
    with ZipFile(plain) as parts, ZipFile(written := io.BytesIO(), "w") as archive:
        for name in parts.namelist():
            archive.writestr(name, parts.read(name).replace(b"</sheetData>", f"{rows}</sheetData>".encode()))
        archive.writestr("xl/calcChain.xml", "<calcChain/>")
        archive.writestr("xl/vbaProject.bin", "macros")
    return written.getvalue()


def values(content, **how):
    return [row[1:] for row in openpyxl.load_workbook(io.BytesIO(content), **how).active.values][1:]


def test_a_workbook_keeps_its_formulas_their_results_and_its_macros(fixed):
    content = workbook(['<c r="C2"><f>LEN(A2)</f><v>2</v></c>', '<c t="inlineStr"><is><t>=x</t></is></c>'])
    out = fixed("q.xlsm", content, {1: "=x"})
    assert values(out)[0] == ("=x", "=LEN(A2)")
    assert values(out, data_only=True)[0] == ("=x", 2)
    before, after = ZipFile(io.BytesIO(content)), ZipFile(io.BytesIO(out))
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed == {"xl/worksheets/sheet1.xml", "xl/workbook.xml"}
    assert b'fullCalcOnLoad="1"' in after.read("xl/workbook.xml")


def test_a_fix_replaces_a_shared_formula_in_its_own_cell_only(fixed):
    first = '<c r="B2" t="str"><f t="shared" ref="B2:B3" si="0">UPPER(A2)</f><v>Q0</v></c>'
    out = fixed("q.xlsx", workbook([first, '<c r="B3" t="str"><f t="shared" si="0"/><v>Q1</v></c>']), {1: "Q1"})
    assert [row[0] for row in values(out)] == ["Q1", "=UPPER(A3)"]
    assert "xl/calcChain.xml" not in ZipFile(io.BytesIO(out)).namelist()


def test_each_fix_goes_to_its_own_column(opened, tmp_path):
    rows = "text,label,topic\na,{},x\nb,q,{}\n"
    opened("q.csv", rows.format("p", "y"), label_column="topic").accept(2, label="x")
    (source := ls_tempura.open(tmp_path / "q.csv")).accept(1, label="q")
    assert source.export(out := tmp_path / "out.csv") == ("Applied 2 fixes.",)
    assert out.read_text() == rows.format("q", "x")
    source.export(out := tmp_path / "out.jsonl")
    assert json.loads(out.read_text().splitlines()[1])["topic"] == "x"
    applied, other, *_ = source.export(tmp_path / "out.yml")
    assert (applied, other.split(".")[0]) == ("Applied 1 fix.", "Left out the fixes of 'topic'")


def test_in_place_writes_through_a_link_and_can_be_undone(opened, tmp_path):
    opened("q.csv", CSV)
    (path := tmp_path / "q.csv").chmod(0o640)
    (link := tmp_path / "latest.csv").symlink_to(path)
    (source := ls_tempura.open(link)).accept(2, label="pin")
    assert source.export(in_place=True) == ("Applied 1 fix.",)
    assert path.read_text() == CSV.replace("reset it,card", "reset it,pin")
    assert link.is_symlink() and stat.S_IMODE(path.stat().st_mode) == 0o640
    assert source.export(in_place=True) == ("Applied 0 fixes.",)
    source.undo()
    source.export(in_place=True)
    assert path.read_text() == CSV


def test_in_place_spares_a_file_that_changes_meanwhile(opened, tmp_path, monkeypatch):
    (source := opened("q.csv", CSV)).accept(2, label="pin")
    rewrite = exporting.rewrite

    def interrupted(path, *arguments):
        path.write_text(f"{CSV}new,pin\n")
        return rewrite(path, *arguments)

    monkeypatch.setattr(exporting, "rewrite", interrupted)
    with pytest.raises(TempuraError, match="changed during the export"):
        source.export(in_place=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == [f"{CSV}new,pin\n"]


def test_every_export_and_the_history_tell_what_became_of_each_fix(opened, tmp_path):
    source = opened("q.csv", f"{CSV}lost it,card\nnew,other\n")
    for id, label in [(1, "pin"), (1, "other"), (2, "pin"), (4, "pin")]:
        source.accept(id, label=label)
    source.undo()
    (tmp_path / "q.csv").write_text(f"{CSV}lost it,card\nnew,other\n".replace("reset", "Reset"))
    for name, history in ("out.csv", False), ("out.yml", False), ("fixes.jsonl", True):
        applied, lapsed = source.export(tmp_path / name, history=history)
        assert applied == ("The source has 1 fix in force." if history else "Applied 1 fix.")
        assert lapsed.startswith("The fix of query 2, “reset it”, from 'card' to 'pin'")
    states = [json.loads(line)["state"] for line in (tmp_path / "fixes.jsonl").read_text().splitlines()]
    assert states == ["fixed again", "standing", "no longer applies", "undone"]
