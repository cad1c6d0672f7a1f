import itertools

import pandas as pd
import pytest
from click.testing import CliRunner

from ls_tempura import analyze
from ls_tempura.cli import main

FORMS = {
    ("weather", "what is the weather in {} {}"): (
        ["Paris", "London", "Berlin", "Madrid", "Rome", "Chicago"],
        ["today", "tomorrow", "tonight"],
    ),
    ("recipe", "how do i {} {}"): (["cook", "bake", "boil", "fry"], ["rice", "salmon", "chicken", "pasta", "fish"]),
    ("repair", "how can i {} {}"): (["fix", "repair", "replace"], ["my car", "my bike", "my phone", "my laptop"]),
    ("shopping", "add {} to my {} list"): (
        ["an apple", "a melon", "an onion", "a lemon", "an orange", "a pear"],
        ["shopping", "grocery", "market"],
    ),
    ("timer", "set a timer for {} in the {}"): (
        ["5 minutes", "10 minutes", "15 minutes", "20 minutes", "30 minutes", "45 minutes"],
        ["kitchen", "garage", "bedroom"],
    ),
}


@pytest.fixture(scope="session")
def queries():
    """Two of every three ways to fill each form, so that some are left to generate."""
    rows = [
        (form.format(first, second), label)
        for (label, form), lists in FORMS.items()
        for (one, first), (two, second) in itertools.product(*map(enumerate, lists))
        if (one + two) % 3
    ]
    return pd.DataFrame(rows, columns=["text", "label"])


@pytest.fixture(scope="session")
def analysis(queries):
    return analyze(queries)


@pytest.fixture
def folder(tmp_path, monkeypatch, queries):
    """The working folder, which holds queries.csv."""
    monkeypatch.chdir(tmp_path)
    queries.to_csv("queries.csv", index=False)
    return tmp_path


@pytest.fixture
def cli(folder):
    def invoke(*arguments, exit_code=0):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return invoke
