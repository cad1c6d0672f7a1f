import json

import pytest

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.reader import read_file
from tests.studio.fake import region


@pytest.fixture
def read(tmp_path):
    def read(tasks, **options):
        (tmp_path / "export.json").write_text(json.dumps(tasks))
        return open_origin(str(tmp_path / "export.json"), Settings(ReadOptions(**options))).read()

    return read


def task(data, *regions, **more):
    return {"data": data, "annotations": [{"result": list(regions)}], **more}


def test_the_text_and_control_are_found_whatever_their_names(read):
    data = {"channel": "web", "doc": {"body": "play some jazz"}, "tempura_reason": "A long sentence of our own."}
    predictions = [{"model_version": v, "result": [region(v, name="x")]} for v in ("v1", "ls-tempura")]
    corpus = read([task(data, region("music", name="x"), id=7, predictions=predictions), task(data, predictions=[3])])
    assert corpus.table[["id", "text", "label", "prediction"]].to_numpy().tolist() == [
        ["7", "play some jazz", "music", "v1"],
        ["2", "play some jazz", "", ""],
    ]


def test_what_is_ambiguous_is_listed(read):
    tasks = [task({"asked": "play some jazz", "reply": "playing it now"}, region("a", "b"), region("c", name="mood"))]
    with pytest.raises(TempuraError, match="--label-column: 'intent', 'mood'"):
        read(tasks)
    with pytest.raises(TempuraError, match="--text-column: 'asked', 'reply'"):
        read(tasks, label_column="intent")
    corpus = read(tasks, label_column="intent", text_column="asked")
    assert corpus.split(corpus.table["label"][0]) == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ([], "holds no queries"),
        (None, "holds no text"),
        ({"data": 1}, "No column looks like the text"),
        ([{"data": {}}], "No key of the tasks looks like a text"),
        ([{"data": {"text": "hi"}, "annotations": 3}], "not in Label Studio's form"),
        ([task({"text": "hi"}, id=1)] * 2, "The id '1' is on several"),
    ],
)
def test_other_json_is_bad_input(read, content, says):
    with pytest.raises(TempuraError, match=says):
        read(content)


def test_odd_tasks_are_skipped_and_the_data_may_hold_predictions(read):
    good = {"text": "half \ud83d", "pred": "b", "count": 4}
    corpus = read(
        [task(good, region("a\udc00")), None, {"data": None}, task({"text": [1]}), task({"text": "x" * 50_001})]
    )
    assert corpus.table[["text", "label", "prediction", "frequency"]].to_numpy().tolist() == [["half ?", "a?", "b", 4]]
    assert [id for id, _ in corpus.skipped] == ["2", "3", "4", "5"]


def answer(name, type, *picks):
    return {"from_name": name, "to_name": "t", "type": type, "value": {type: list(picks)}}


def queries(path, **options):
    table = read_file(path, ReadOptions(**options)).corpus.table
    return table[["id", "text", "label", "votes", "spans"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("tag", "one", "other", "labels"),
    [
        ("Choices", ["NA"], ["007"], ("NA", "007")),
        ("Choices", ["b", "a"], ["a"], ("a|b", "a")),
        ("Taxonomy", [["a", "b"]], [["c"], ["d", "e"]], ("a > b", "c|d > e")),
    ],
)
@pytest.mark.parametrize("data", [lambda text: {"zz": text}, lambda text: {"doc": {"body": text}}])
def test_the_three_exports_agree(exports, tag, one, other, labels, data):
    ours = {"source": "web", "tempura_template": "... a long template of our own ..."}
    one, other = ([answer("foo", tag.lower(), *picks)] for picks in (one, other))
    span = {"from_name": "ner", "to_name": "t", "type": "labels", "value": {"start": 0, "end": 4, "labels": ["X"]}}
    note = {"from_name": "note", "to_name": "t", "type": "textarea", "value": {"text": ["hard to say"]}}
    paths = exports(
        {"foo": tag, "ner": "Labels", "note": "TextArea"},
        (data('say "a, b"\nto me now') | ours, (1, other), (1, [*one, span]), (2, [*one, note])),
        (data("[1] is what I would like") | ours, (1, one), (2, other)),
        (data("null") | ours,),
    )
    for path in paths:
        assert queries(path) == [
            ["10", 'say "a, b"\nto me now', labels[0], (("1", labels[0]), ("2", labels[0])), ((0, 4, "X"),)],
            ["11", "[1] is what I would like", "", (("1", labels[0]), ("2", labels[1])), ()],
            ["12", "null", "", (), ()],
        ]


def test_a_control_is_told_from_imported_data_of_its_name(exports):
    data = {"text": "play jazz", "label": "imported", "source": "web"}
    for path in exports({"label": "Choices"}, (data, (1, [answer("label", "choices", "given")])), (data,)):
        assert [query[2] for query in queries(path)] == ["given", ""]


def test_a_csv_whose_data_hides_the_tasks_ids_is_refused(exports):
    tasks = [({"id": 1, "text": text}, (1, [answer("intent", "choices", "a")])) for text in ("hi", "bye")]
    whole, least, table = exports({"intent": "Choices"}, *tasks)
    assert queries(least) == queries(whole)
    with pytest.raises(TempuraError, match="Export as JSON"):
        queries(table)


def test_every_export_lists_the_controls_that_could_be_meant(exports):
    both = [answer("aim", "choices", "music"), answer("mood", "choices", "calm")]
    for path in exports({"aim": "Choices", "mood": "Choices"}, ({"text": "play jazz"}, (1, both))):
        with pytest.raises(TempuraError, match="--label-column: 'aim', 'mood'"):
            queries(path)
        assert queries(path, label_column="mood")[0][2] == "calm"
