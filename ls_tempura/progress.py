"""How slow work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage ("Parsing queries"), the steps done, and the steps in all (0 when unknown)."""


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""
