import json

import pytest

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.workspace.sources import open_source
from tests.studio.fake import region


@pytest.fixture
def read(tmp_path):
    def read(tasks, **options):
        (tmp_path / "export.json").write_text(json.dumps(tasks))
        return open_source(str(tmp_path / "export.json"), Settings(ReadOptions(**options))).read()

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


@pytest.mark.parametrize("content", [[], {}, {"data": 1}, [1], [{"text": "hi"}], [{"data": {}}], None])
def test_other_json_is_bad_input(read, content):
    with pytest.raises(TempuraError, match="Export"):
        read(content)
