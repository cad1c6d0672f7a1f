import json
from itertools import count
from types import SimpleNamespace

import pytest

from tests.studio.fake import FakeStudio


@pytest.fixture(autouse=True)
def own_state(tmp_path, monkeypatch):
    monkeypatch.setattr("ls_tempura.review.store.home", lambda: tmp_path)


@pytest.fixture
def studio(monkeypatch):
    monkeypatch.setattr("ls_tempura.retries.PAUSES", (0, 0))
    studio = FakeStudio()
    studio.add("play jazz", "music", split="test")
    studio.add("play rock", "timer", "timer", "music")
    studio.add("play pop", "timer", finished=False)
    studio.add("set a timer", "timer")
    studio.add("will it rain")
    return studio


@pytest.fixture
def waits(monkeypatch):
    """The pauses between retries, which are listed instead of waited for."""
    waits = []
    monkeypatch.setattr("ls_tempura.retries.time", SimpleNamespace(sleep=waits.append))
    return waits


@pytest.fixture
def exports(tmp_path):
    """The three exports, written by Label Studio's own converter. Each task is its data, then each user's regions."""
    from label_studio_sdk.converter import Converter  # slow to import

    def exports(controls, *tasks):
        ids = count(1)
        listed = [
            {
                "id": 10 + number,
                "data": data,
                "annotations": [
                    {"id": (id := next(ids)), "created_at": f"2026-01-{id:02}", "completed_by": user, "result": result}
                    for user, result in answers
                ],
            }
            for number, (data, *answers) in enumerate(tasks)
        ]
        (whole := tmp_path / "whole.json").write_text(json.dumps(listed))
        tags = "".join(f'<{tag} name="{name}" toName="t"/>' for name, tag in controls.items())
        converter = Converter(f'<View><Text name="t" value="$t"/>{tags}</View>', str(tmp_path))
        for format in ("JSON_MIN", "CSV"):
            converter.convert(str(whole), str(tmp_path), format, is_dir=False)
        return whole, tmp_path / "result.json", tmp_path / "result.csv"

    return exports
