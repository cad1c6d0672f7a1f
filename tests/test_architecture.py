"""Imports run one way, the analysis stays pure, and what is imported is declared."""

import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PACKAGE = Path(__file__).parents[1] / "ls_tempura"
MANUAL = PACKAGE.with_name("docs").joinpath("architecture.md").read_text(encoding="utf-8")
TABLE = MANUAL.partition("## Layers")[2].partition("\n## ")[0]
LAYERS = [set(re.findall(r"`(\w+)", row)) for row in re.findall(r"^\| (`.*?) \|", TABLE, re.MULTILINE)]
HEIGHT = {part: height for height, parts in enumerate(LAYERS) for part in parts}
COMPUTING = re.findall(r"`(\w+)/`", re.search(r"^- (.*) import no network", TABLE, re.MULTILINE)[1])
OUTSIDE_WORLD = {"flask", "httpx", "requests", "socket", "sqlite3", "subprocess", "os", "pathlib", "shutil"}
PINNED_BY_SPACY = {"thinc"}
PARTS = sorted({file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")})


def imports(part, package=PACKAGE):
    """The full name of all that a part imports, split at its dots."""
    for file in [*package.glob(f"{part}.py"), *package.glob(f"{part}/**/*.py")]:
        here = ".".join(file.relative_to(package.parent).parent.parts)
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), here)
                yield from (f"{module}.{alias.name}".split(".") for alias in node.names)


def not_below(part, package=PACKAGE):
    ours = (name[1] if name[1:] else "" for name in imports(part, package) if name[0] == "ls_tempura")
    used = {name if name in HEIGHT else "__init__" for name in ours}
    return {other for other in used - {part} if HEIGHT[other] >= HEIGHT[part]}


@pytest.mark.parametrize("part", PARTS)
def test_a_part_imports_only_from_below(part):
    assert not_below(part) == set()


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("from ls_tempura.web.app import create_app", {"web"}),
        ("import ls_tempura.cli.output", {"cli"}),
        ("def later(): from ls_tempura import audit", {"audit"}),
        ("from ..studio import client", {"studio"}),
        ("from ls_tempura import analyze", {"__init__"}),
        ("import ls_tempura", {"__init__"}),
        ("from ls_tempura.clusters import cluster", {"clusters"}),
        ("from . import miner; from ls_tempura.corpus import table", set()),
    ],
)
def test_an_import_from_above_or_beside_is_found(code, found, tmp_path):
    (tmp_path / "ls_tempura/templates").mkdir(parents=True)
    (tmp_path / "ls_tempura/templates/matcher.py").write_text(code)
    assert not_below("templates", tmp_path / "ls_tempura") == found


@pytest.mark.parametrize("part", COMPUTING)
def test_the_analysis_has_no_network_or_disk_of_its_own(part):
    assert {name[0] for name in imports(part)} & OUTSIDE_WORLD == set()
    assert {name[-1] for name in imports(part)} & {"write_file", "read_table", "read_text", "home"} == set()


def test_the_manual_lists_every_part():
    assert sorted(HEIGHT) == PARTS


@pytest.mark.parametrize("part", ["cli", "web"])
def test_the_interfaces_go_through_the_source(part):
    assert {".".join(name[1:3]) for name in imports(part)} & {"review.store", "sources.review"} == set()


def test_no_two_classes_have_one_name():
    nodes = (node for file in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_declared_dependencies_are_those_that_are_imported():
    project = tomllib.loads(PACKAGE.with_name("pyproject.toml").read_text())["project"]
    required = {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}
    extras = project["optional-dependencies"].get("dask", [])
    optional = {canonicalize_name(Requirement(line).name) for line in extras}
    modules = {name[0] for part in PARTS for name in imports(part)} - {"ls_tempura", *sys.stdlib_module_names}
    providers = packages_distributions()
    imported = {canonicalize_name(providers.get(module, [module])[0]) for module in modules}
    assert imported - optional - PINNED_BY_SPACY == required
