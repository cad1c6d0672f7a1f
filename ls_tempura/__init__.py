"""Group queries by their structural templates, and find the labels that break them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ls_tempura.errors import TempuraError

if TYPE_CHECKING:
    from ls_tempura.api import *  # noqa: F403

# ruff: noqa: F405
__all__ = [
    "Analysis",
    "Backend",
    "Endpoint",
    "TempuraError",
    "analyze",
    "augment",
    "build_set",
    "check",
    "compare",
    "export",
    "read_predictions",
    "read_run",
    "read_set",
    "run_set",
    "send_set",
    "split",
    "write_set",
]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("ls_tempura.api"), name)
