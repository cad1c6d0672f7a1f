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
