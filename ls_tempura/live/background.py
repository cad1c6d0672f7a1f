"""A process of low priority, in which slow work leaves the server free to answer."""

from collections.abc import Callable

from ls_tempura.processes import ProcessPool

IDLE_SECONDS = 300
"""A process with no work for this long exits, and its memory is given back."""


class Background(ProcessPool):
    """Started when there is work, and replaced if it dies. `setup` runs in each new process."""

    def __init__(self, niceness: int, setup: Callable[[], None] | None = None) -> None:
        super().__init__(1, setup, niceness, IDLE_SECONDS)
