import csv
import io

import pandas as pd
import pytest

from ls_tempura import TempuraError
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.frames import from_frame
from ls_tempura.corpus.readers import read_table
from ls_tempura.corpus.table import Corpus, Vote
from ls_tempura.corpus.writers import to_csv

CLEAN = 'id,text,label\n007,"café, please",order\n8,NA,null\n'
ROWS = [["007", "café, please", "order"], ["8", "NA", "null"]]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "queries.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return from_frame(read_table(path, ReadOptions(**options)), ReadOptions(**options))

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "ID; Text ;LABEL\n007;café, please;order\n8;NA;null",
        "sep=;\nid;text;label\n007;café, please;order\n8;NA;null",
        "id\tQuery\tIntent\n007\tcafé, please\torder\n8\tNA\tnull\n",
        "Support queries, text and label\n,,\n\n" + CLEAN.replace("\n8", "\n\n,,\n8"),
        "Text\n" + CLEAN,
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n8", "\nid,text,label\n8"),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, content):
    assert read(content).table[["id", "text", "label"]].to_numpy().tolist() == ROWS


def test_a_lone_column_keeps_its_commas_and_quotes(read):
    assert read('text\nyes, please\n"no, thanks"\n').table["text"].tolist() == ["yes, please", "no, thanks"]


def test_labels_that_differ_in_case_are_one(read):
    corpus = read("text,label,pred\na,Yes,YES\nb,yes ,\nc,yes,no\n")
    assert corpus.table[["label", "prediction"]].to_numpy().tolist() == [["yes", "yes"], ["yes", ""], ["yes", "no"]]
    assert corpus.model == "pred"


def test_sets_of_labels_are_put_in_order(read):
    assert read("text,label\na,b | a\n", label_sep="|").table["label"].tolist() == ["a|b"]
    assert from_frame(pd.DataFrame({"text": ["x"], "label": [["b", "a"]]}), ReadOptions()).table["label"][0] == "a|b"


def test_counts_and_dates(read):
    table = read('text,count,date\na,"1,200",2026-03-04\nb,7.0,2026-03-05T10:00:00Z\nc,,\n').table
    assert table["frequency"].tolist() == [1200, 7, 1]
    assert table["date"].dt.day.tolist()[:2] == [4, 5]


@pytest.mark.parametrize(
    "dates",
    [
        ("04/03/2026", "25/03/2026"),
        ("03/04/2026", "03/25/2026"),
        ("4.3.2026", "25.3.2026"),
        ("4 Mar 2026", "25 Mar 2026"),
    ],
)
def test_dates_that_read_in_one_way(read, dates):
    table = read("text,date,count\na,{},1E+02\nb,{},1.000\n".format(*dates)).table
    assert table["date"].dt.strftime("%F").tolist() == ["2026-03-04", "2026-03-25"]
    assert table["frequency"].tolist() == [100, 1000]


def test_rows_for_each_annotation_become_votes(read):
    table = read("id,text,annotator,label\n1,a,x,p\n1,a,y,q\n2,b,x,p\n2,b,x,q\n3,c,,\n").table
    assert table["label"].tolist() == ["", "q", ""]
    assert table["votes"].tolist() == [(Vote("x", "p"), Vote("y", "q")), (Vote("x", "q"),), ()]


def test_a_frames_numbers_and_gaps():
    corpus = from_frame(pd.DataFrame({"text": ["a", None, "c"], "label": [1, 2, None]}, [9, 9, 4]), ReadOptions())
    assert corpus.table[["id", "label"]].to_numpy().tolist() == [["1", "1"], ["3", ""]]
    assert corpus.skipped == (("2", "it has no text"),)


@pytest.mark.parametrize(
    ("content", "options", "says"),
    [
        ("", {}, "holds no queries"),
        ("text,label\n", {}, "holds no queries"),
        ("words;tag\na;b\n", {}, "'words' .a., 'tag' .b.. Name the right one, as in `--text-column words`"),
        (CLEAN, {"label_column": "intent"}, "No column is named 'intent'"),
        ("text,label\na, b,c\n", {}, "Line 2 has 3 cells"),
        ('text,label\n"a,b\nc,d\n', {}, "Check its quotes"),
        ("text,Text\na,b\n", {}, "2 columns are named"),
        ("id,text\n1,a\n1,b\n", {}, "The id '1' is on several"),
        ("text,frequency\na,often\nb,2\n", {}, "not a count"),
        ("text,day\na,01/02/2026\n", {"date_column": "day"}, "year first"),
        ("text,label\n,a\n", {}, "holds no text"),
    ],
)
def test_bad_files_name_their_cause(read, content, options, says):
    with pytest.raises(TempuraError, match=says):
        read(content, **options)


def test_texts_that_differ_in_case_spacing_and_final_marks_share_a_parse():
    texts = ["who's bill gates", "WHO'S  BILL GATES!", "Who ’s Bill Gates ?", "who is bill gates"]
    for ordered in (texts, texts[::-1]):
        assert Corpus.of({"text": ordered}).distinct.texts == ["who is bill gates", "Who's Bill Gates?"]


def test_csv_output_holds_no_formula():
    written = to_csv(pd.DataFrame({"text": ["=1+1", "@me", "-3", "-x"], "=slots": [["a"], [], [], []]}))
    assert list(csv.reader(io.StringIO(written))) == [
        ["text", "'=slots"],
        ["'=1+1", '["a"]'],
        ["'@me", "[]"],
        ["-3", "[]"],
        ["'-x", "[]"],
    ]
