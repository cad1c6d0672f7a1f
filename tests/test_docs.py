"""The manual's examples run, and what it names exists."""

import re
import shlex
import shutil
import socket
import subprocess
import sys
import tomllib
from contextlib import ExitStack, chdir, closing
from pathlib import Path

import click
import pytest
import yaml
from click.testing import CliRunner

from ls_tempura.cli import main
from ls_tempura.demo.sample import SAMPLE, read_sample
from ls_tempura.studio.project import create_project
from ls_tempura.studio.sets import plain_config
from tests.web.support import TOKEN, Command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"(?<!\S)--?[a-z][a-z-]*")
SETTING = re.compile(r"\b(?:TEMPURA|LABEL_STUDIO|BASIC_AUTH)_[A-Z_]+")
PYTESTS_OPTIONS = {"--postgresql", "-m", "--label-studio"}
MY_MODEL = """
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

rows = pd.read_csv("queries.csv").dropna(subset="intended_label")
predict = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(rows["text"], rows["intended_label"]).predict
"""


def each_page(pages=PAGES):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def source_code(*folders):
    return "".join(file.read_text(encoding="utf-8") for folder in folders for file in (ROOT / folder).rglob("*.py"))


def commands(group=main, path=()):
    """Each command, under the words that call it."""
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def options(command):
    return {"--help", *(name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts))}


class Terminal:
    """Follows a page's examples in order. What installs or builds is only checked."""

    def __init__(self, running: ExitStack, environment: pytest.MonkeyPatch, projects: dict[str, str]):
        self.running, self.environment, self.projects = running, environment, projects
        self.address = ""

    def follow(self, language, block):
        if language == "python":
            exec(block, {})
        elif language == "yaml" and (named := re.match(r"# (\S+)\n", block)):
            Path(named[1]).write_text(block)
        elif language == "sh":
            for line in block.replace("\\\n", "").splitlines():
                self.type(line)
        elif language != "mermaid":
            assert language in ("json", "yaml") and yaml.safe_load(block)

    def type(self, line):
        match [self.projects.get(word, word) for word in shlex.split(line, comments=True)]:
            case ["ls-tempura", "serve", *arguments]:
                self.serve(arguments)
            case ["ls-tempura", *arguments, ">", file]:
                Path(file).write_text(self.run(arguments))
            case ["ls-tempura", *arguments]:
                self.run(arguments)
            case ["curl", *_]:
                subprocess.run(line.replace("http://127.0.0.1:9090", self.address), shell=True, check=True)
            case ["cp", source, target]:
                shutil.copy(ROOT / source, target)
            case words:
                check_without_running(words)

    def run(self, arguments):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"{arguments}: {result.output}"
        assert "Nothing to list" not in result.stderr or arguments[0] == "check", arguments
        if arguments[:2] == ["diagnose", "send"]:
            self.projects["project:12"] = result.stdout.strip()
        return result.stdout

    def serve(self, arguments):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.environment.setenv("PORT", str(free.getsockname()[1]))
        server = self.running.enter_context(closing(Command(Path("serve.log"), "serve", *arguments)))
        self.address = server.printed(r"ML backend: +(\S+)")[1]
        server.printed(r"queries, \d+ flagged")


def check_without_running(words):
    match words:
        case ["export", *settings]:
            assert all(f'"{setting.partition("=")[0]}"' in source_code("ls_tempura") for setting in settings)
        case ["cd", folder]:
            assert (ROOT / folder).is_dir()
        case ["make", target]:
            subprocess.run(["make", "--dry-run", target], cwd=ROOT, capture_output=True, check=True)
        case ["pip", "install", what]:
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            assert what in (".", *(f".[{extra}]" for extra in extras))
        case ["docker", "compose", *profile, "up"]:
            services = yaml.safe_load((ROOT / "ml_backend/docker-compose.yml").read_text())["services"].values()
            assert profile in ([], *(["--profile", name] for one in services for name in one.get("profiles", ())))
        case ["python", "-m", module, *arguments]:
            path = ROOT / module.replace(".", "/")
            check_script(path / "__main__.py" if path.is_dir() else path.with_suffix(".py"), arguments)
        case ["python", script, *arguments]:
            check_script(ROOT / script, arguments)
        case _:
            assert not words, f"No test knows how to follow {words}"


def check_script(path, arguments):
    """Read rather than run, since benchmarks need their own extra and data."""
    code = path.read_text(encoding="utf-8")
    assert [option for option in OPTION.findall(" ".join(arguments)) if f'"{option}"' not in code] == []


def names_a_project(page):
    return any("project:" in block for _, block in FENCED.findall(page.read_text(encoding="utf-8")))


def new_project(studio):
    """A part of the sample, since Label Studio is slow."""
    rows = read_sample().query("label != ''")
    rows = rows[rows["text"].str.match("how do i|set a timer", case=False)]
    region = {"from_name": "label", "to_name": "text", "type": "choices"}
    tasks = [
        {"data": {"text": text}, "annotations": [{"result": [region | {"value": {"choices": [label]}}]}]}
        for text, label in rows[["text", "label"]].to_numpy()
    ]
    return f"project:{create_project(studio, 'Manual', plain_config(read_sample()['label']), tasks)}"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Shared, so that the sample is parsed once. It keeps these projects from the servers of other tests."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def terminal(home, tmp_path, monkeypatch):
    shutil.copy(SAMPLE, tmp_path / "queries.csv")
    (tmp_path / "my_model.py").write_text(MY_MODEL)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("TEMPURA_HOME", str(home))
    monkeypatch.setenv("TEMPURA_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with chdir(tmp_path), ExitStack() as running:
        yield Terminal(running, monkeypatch, {})
    sys.modules.pop("my_model", None)


@each_page([pytest.param(page, marks=[pytest.mark.studio] * names_a_project(page)) for page in PAGES])
def test_the_examples_run(page, terminal, monkeypatch, request):
    if names_a_project(page):
        studio = request.getfixturevalue("label_studio")
        for name, value in studio.environment.items():
            monkeypatch.setenv(name, value)
        terminal.projects["project:7"] = new_project(studio.client())
    for language, block in FENCED.findall(page.read_text(encoding="utf-8")):
        terminal.follow(language, block)


@pytest.mark.parametrize(
    "line",
    [
        "ls-tempura flag queries.csv",
        "ls-tempura flags queries.csv --everything",
        "ls-tempura match queries.csv '$NUON'",
        "export LABEL_STUDIO_KEY=...",
        "make dem",
        "pip install '.[tests]'",
        "docker compose --profile label-studio up",
        "python benchmarks/diagnostics.py --seeds 7",
        "tempura flags queries.csv",
    ],
)
def test_a_wrong_example_fails(line, terminal):
    with pytest.raises((AssertionError, subprocess.CalledProcessError)):
        terminal.type(line)


@each_page()
def test_the_commands_options_and_settings_in_the_text_exist(page):
    known = dict(commands())
    for span in spans(page):
        words = span.removeprefix("ls-tempura COMMAND ").removeprefix("ls-tempura ").split()
        if command := known.get(tuple(words[:2])) or known.get(tuple(words[:1])):
            assert set(OPTION.findall(span)) <= options(command), span
        elif OPTION.match(words[0]):
            assert words[0] in PYTESTS_OPTIONS.union(*map(options, known.values())), span
        elif words[1:] and words[0] in ("make", "pip", "docker", "python"):
            check_without_running(shlex.split(span))
        else:
            assert not span.startswith("ls-tempura "), span
    code = source_code("ls_tempura")
    assert [name for name in SETTING.findall(prose(page)) if f'"{name}"' not in code] == []


@each_page([*PAGES, ROOT / "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
