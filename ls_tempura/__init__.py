"""Group queries by their structural templates, and find the labels that break them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ls_tempura.errors import TempuraError as TempuraError

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis as Analysis
    from ls_tempura.api import analyze as analyze
    from ls_tempura.api import check as check
    from ls_tempura.api import export as export
    from ls_tempura.api import open as open
    from ls_tempura.datasets.augmenting import augment as augment
    from ls_tempura.datasets.comparison import compare as compare
    from ls_tempura.datasets.splitting import split as split
    from ls_tempura.diagnostics.building import build_set as build_set
    from ls_tempura.diagnostics.runs import run_set as run_set
    from ls_tempura.endpoint import Endpoint as Endpoint
    from ls_tempura.sources.predictions import read_predictions as read_predictions
    from ls_tempura.sources.sets import read_run as read_run
    from ls_tempura.sources.sets import read_set as read_set
    from ls_tempura.sources.sets import send_set as send_set
    from ls_tempura.sources.sets import write_set as write_set
    from ls_tempura.sources.source import Source as Source
    from ls_tempura.studio.model import Backend as Backend

_MODULES = {
    "Analysis": "analysis.analysis",
    **dict.fromkeys(["analyze", "check", "export", "open"], "api"),
    "Source": "sources.source",
    "augment": "datasets.augmenting",
    "build_set": "diagnostics.building",
    "compare": "datasets.comparison",
    "run_set": "diagnostics.runs",
    "split": "datasets.splitting",
    "Backend": "studio.model",
    "Endpoint": "endpoint",
    "read_predictions": "sources.predictions",
    **dict.fromkeys(["read_run", "read_set", "send_set", "write_set"], "sources.sets"),
}
if not TYPE_CHECKING:  # a type checker reads the imports above
    __all__ = ["TempuraError", *_MODULES]


def __getattr__(name: str) -> Any:
    """Import each name's module on first use, so that a caller pays only for what it uses."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return ["TempuraError", *_MODULES]
