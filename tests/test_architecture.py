"""Imports run one way, and the analysis stays pure."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "ls_tempura"
LAYERS = [
    {"arrays", "errors", "progress"},
    {"paths"},
    {"shelf"},
    {"corpus"},
    {"language"},
    {"templates", "clusters", "settings"},
    {"audit", "structure"},
    {"analysis"},
    {"browsing", "diagnostics"},
    {"studio"},
    {"workspace", "demo"},
    {"api", "web"},
    {"cli", "__init__"},
]
HEIGHT = {part: height for height, parts in enumerate(LAYERS) for part in parts}
PURE = {"templates", "clusters", "audit", "structure", "analysis", "browsing", "diagnostics"}
OUTSIDE_WORLD = {"flask", "httpx", "requests", "socket", "sqlite3", "subprocess", "os", "pathlib", "shutil"}


def imports(part):
    for file in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                within = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from (f"{within}{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize(
    "part", sorted({file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")})
)
def test_a_part_imports_only_from_below(part):
    used = {name[1] for name in imports(part) if name[0] == "ls_tempura"} - {part}
    assert {other for other in used if HEIGHT[other] >= HEIGHT[part]} == set()


@pytest.mark.parametrize("part", sorted(PURE))
def test_the_analysis_touches_no_network_or_disk(part):
    assert {name[0] for name in imports(part)} & OUTSIDE_WORLD == set()
