"""Group queries by their structural templates, and find the labels that break them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ls_tempura.errors import TempuraError

if TYPE_CHECKING:
    from ls_tempura.api import Analysis, analyze

__all__ = ["Analysis", "TempuraError", "analyze"]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("ls_tempura.api"), name)
