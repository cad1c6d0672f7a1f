import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

from ls_tempura.studio.project import Project, create_project
from ls_tempura.studio.sets import plain_config

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(folder, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out

    return run


@pytest.mark.studio
def test_connect(example, queries, label_studio, monkeypatch):
    for name, value in label_studio.environment.items():
        monkeypatch.setenv(name, value)
    studio, tasks = label_studio.client(), [{"text": text} for text in queries["text"]]
    project = Project(studio, create_project(studio, "Example", plain_config(queries["label"]), tasks))
    example("connect.py", f"project:{project.id}")
    assert any(task["data"].get("tempura_template") for task in project.tasks())


def test_filter_by_template(example):
    printed = example("filter_by_template.py", "queries.csv", "how do i $VERB $NOUN")
    assert "how do i cook salmon" in printed
    assert "my car" not in printed


def test_review_conflicts(example, queries, monkeypatch):
    queries.assign(label=queries["label"].mask(queries.index == 0, "timer")).to_csv("queries.csv", index=False)
    monkeypatch.setattr("builtins.input", lambda question: "y")
    example("review_conflicts.py", "queries.csv", "fixed.csv")
    assert pd.read_csv("fixed.csv").equals(queries)


def test_diagnose(example):
    printed = example("diagnose.py", "queries.csv")
    assert "Every label is tested (5)" in printed
    assert "typo" in printed
