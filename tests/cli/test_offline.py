"""With its models here a command asks for no network, and with neither it says what to fetch."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from ls_tempura.cli import main
from ls_tempura.demo.sample import read_sample
from tests.web.support import Command


@pytest.fixture(autouse=True)
def nothing_parsed_yet(no_network, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PORT", "0")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    read_sample().head(100).to_csv("queries.csv", index=False)


def run(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


@pytest.mark.parametrize("line", ["flags queries.csv", "templates queries.csv"])
def test_a_command_needs_no_network(line, no_network):
    assert (run(line).exit_code, no_network) == (0, [])


def test_serve_needs_no_network(no_network):
    with closing(Command(Path("log"), "serve", "queries.csv")) as server:
        server.printed(r"100 queries, \d+ flagged")
    assert no_network == []


@pytest.mark.parametrize(
    "line", ["flags queries.csv", "templates queries.csv", "serve queries.csv", "demo --no-studio"]
)
def test_with_no_models_either_it_says_what_to_fetch(line, no_network, tmp_path):
    with closing(Command(Path("log"), *line.split(), XDG_CACHE_HOME=str(tmp_path / "cache"))) as command:
        assert command.process.wait(180) == 2
    assert no_network and "Traceback" not in command.output
    assert command.output.splitlines()[-1].startswith("Error: Could not fetch the spaCy pipeline en_core_web_md")
    assert "ls-tempura fetch" in command.output


def test_the_folder_that_fetch_prints_is_all_that_another_machine_needs(no_network, tmp_path, monkeypatch):
    folder = run("fetch").stdout.strip()
    other_languages = shutil.ignore_patterns("de_*", "sentence-transformers*")
    shutil.copytree(folder, tmp_path / "cache/ls-tempura/models", ignore=other_languages)
    with closing(Command(Path("log"), "flags", "queries.csv", XDG_CACHE_HOME=str(tmp_path / "cache"))) as command:
        assert (command.process.wait(180), no_network) == (0, [])
    # ONNX Runtime's telemetry calls only after some seconds, but leaves its device id here at once.
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["ls-tempura"]
