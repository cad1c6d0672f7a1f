import io
import json

import httpx
import pytest

import ls_tempura
from ls_tempura import TempuraError
from ls_tempura.studio.client import Studio
from tests.studio.fake import FakeStudio


@pytest.fixture
def studio(monkeypatch):
    studio = FakeStudio()
    monkeypatch.setattr(Studio, "from_environment", lambda: Studio(studio.url, "key", httpx.MockTransport(studio)))
    for text in "play jazz", "play rock", "set a timer":
        studio.add(text, "timer")
    return studio


def exported(**how):
    notes = ls_tempura.open("project:1").export(content := io.BytesIO(), format="jsonl", **how)
    return [json.loads(line) for line in content.getvalue().splitlines()], notes


def test_a_project_reports_its_fixes_and_those_that_no_longer_apply(studio):
    ls_tempura.open("project:1").accept([1, 2], label="music")
    studio.tasks[2]["data"]["text"] = "play pop"
    studio.touch(2)
    rows, (applied, lapsed, *_) = exported()
    assert [row["label"] for row in rows] == ["music", "music", "timer"]
    assert applied == "Applied 1 fix." and lapsed.startswith("The fix of query 2, “play rock”")
    assert [fix["state"] for fix in exported(history=True)[0]] == ["standing", "no longer applies"]


def test_a_project_has_no_file_to_write_into(studio):
    with pytest.raises(TempuraError, match="already in Label Studio"):
        ls_tempura.open("project:1").export(in_place=True)
