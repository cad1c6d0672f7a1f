import json

import pytest

from ls_tempura import TempuraError
from ls_tempura.corpus import limits, logs
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.readers import read_parts
from ls_tempura.progress import silent
from ls_tempura.review.verdicts import GoldSet
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.reader import read_file

LINES = ["play jazz", "stop", "play jazz", "café", "play jazz", "stop"]
FOLDED = [["1", "play jazz", 3], ["2", "stop", 2], ["4", "café", 1]]


@pytest.fixture(autouse=True)
def short_logs(monkeypatch):
    monkeypatch.setattr(logs, "LOG_LINES", 4)
    monkeypatch.setattr(logs, "_PARTS_AT_ONCE", 2)
    monkeypatch.setattr(limits, "PART_ROWS", 2)


@pytest.fixture
def write(tmp_path):
    def write(name, lines, encoding="utf-8"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding)
        return tmp_path / name

    return write


def queries(path, columns=("id", "text", "frequency"), **options):
    return read_file(path, ReadOptions(**options)).corpus.table[list(columns)].to_numpy().tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("log.txt", LINES),
        ("log.csv", ["user;query", *(f"{user};{line}" for user, line in enumerate(LINES))]),
        ("log.jsonl", [json.dumps({"text": line}) for line in LINES]),
    ],
)
def test_repeats_become_one_query_in_a_file_of_any_size(write, monkeypatch, name, lines, encoding):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    assert queries(write(name, lines, encoding)) == FOLDED


def test_frequencies_add_up_for_each_prediction_and_day(write):
    rows = [
        "a,x,2,2026-01-01 09:00",
        "a,x,2,2026-01-01T10:00",
        "a,x,5,2026-01-01",
        "a,y,,2026-01-01",
        "a,x,7,2026-01-02",
    ]
    found = queries(
        write("log.csv", ["text,pred,count,date", ",x,1,", *rows]), ["id", "prediction", "frequency", "date"]
    )
    assert [[*row[:3], row[3].day] for row in found] == [["2", "x", 9, 1], ["5", "y", 1, 1], ["6", "x", 7, 2]]


@pytest.mark.parametrize(
    ("time", "day"),
    [
        ("2026-01-01T23:30:0{}-05:00", "2026-01-02"),
        ("20260101T10000{}Z", "2026-01-01"),
        ("Mon Jan 05 10:00:0{} 2026", "2026-01-05"),
        ("25/01/2026 10:0{}", "2026-01-25"),
        ("176722560{}", "NaT"),
        ("10/Oct/2026:13:55:3{} -0700", "NaT"),
    ],
)
def test_neither_times_nor_confidences_keep_repeats_apart_while_reading(write, time, day):
    rows = [{"text": "stop", "timestamp": time.format(n), "pred": {"name": "halt", "score": n}} for n in range(7)]
    path = write("log.jsonl", map(json.dumps, rows))
    assert logs._Log.of(read_parts(path, ReadOptions()), ReadOptions(), silent).repeats.tolist() == [7]
    [[prediction, date]] = queries(path, ["prediction", "date"])
    assert (prediction, str(date).removesuffix(" 00:00:00")) == ("halt", day)


def test_a_late_row_tells_that_the_day_comes_first(write):
    times = ["null", "01/02/2026 09:00", "01/02/2026 10:00", "02/02/2026 09:00", "13/02/2026 09:00"]
    found = queries(write("log.csv", ["text,date", *(f"stop,{time}" for time in times)]), ["frequency", "date"])
    days = [(frequency, str(date)[:10]) for frequency, date in found]
    assert days == [(1, "NaT"), (2, "2026-02-01"), (1, "2026-02-02"), (1, "2026-02-13")]


def test_only_text_and_numbers_are_queries(write):
    values = ["stop", {"kind": "ping"}, True, ["a"], None, 7, "stop"]
    path = write("log.jsonl", [json.dumps({"message": value}) for value in values])
    assert queries(path) == [["1", "stop", 2], ["6", "7", 1]]


def test_space_around_a_text_does_not_keep_it_apart(write):
    assert queries(write("log.csv", ["text", *["stop", "stop "] * 3])) == [["1", "stop", 6]]


@pytest.mark.parametrize("column", ["id", "label"])
def test_rows_with_ids_or_labels_stay_apart(write, column):
    path = write("long.csv", [f"text,{column}", *(f"{line},{number}" for number, line in enumerate(LINES))])
    assert queries(path, ["text"]) == [[line] for line in LINES]


def test_a_short_file_keeps_its_repeats(write):
    assert len(queries(write("short.txt", LINES[:4]))) == 4


def test_a_log_is_read_once_until_it_changes(write, monkeypatch):
    monkeypatch.setattr("ls_tempura.cache.records.MIN_QUERIES", 0)
    path, stages = write("log.txt", LINES), []
    for _ in range(2):
        assert open_origin(str(path)).read(lambda stage, *_: stages.append(stage)).table["frequency"].sum() == 6
    assert stages == ["Reading the log"]
    assert queries(write("log.txt", [*LINES, "stop"]))[1] == ["2", "stop", 3]


def test_faults_late_in_a_log_are_named(write):
    with pytest.raises(TempuraError, match=r"log\.csv: Line 8 has 3 cells"):
        queries(write("log.csv", ["text,user", *LINES, "a,b,c"]))
    with pytest.raises(TempuraError, match="Only later rows have the column 'label'"):
        queries(write("log.jsonl", [*(json.dumps({"text": line}) for line in LINES), '{"text": "a", "label": "b"}']))


def test_a_log_is_not_filtered_by_a_column_that_it_dropped(write):
    source = open_origin(str(write("log.csv", ["text,split", *(f"{line},test" for line in LINES)])))
    with pytest.raises(TempuraError, match="is a log"):
        source.members(GoldSet("column", "test", "split"))
