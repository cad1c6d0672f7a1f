import pytest

from tests.diagnostics.conftest import cli, folder, queries

__all__ = ["cli", "folder", "queries"]


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Otherwise an export would tell of the verdicts that another test gave on the same queries."""
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path_factory.mktemp("home")))
