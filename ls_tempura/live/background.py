"""A process of low priority, in which slow work leaves the server free to answer."""

import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future
from threading import Lock
from typing import Any, TypeVar

import loky

from ls_tempura.errors import TempuraError

IDLE_SECONDS = 300
"""A process with no work for this long exits, and its memory is given back."""

T = TypeVar("T")


class Background:
    """Started when there is work, and replaced if it dies. `setup` runs in each new process."""

    def __init__(self, niceness: int, setup: Callable[[], None] | None = None) -> None:
        self._start = niceness, setup
        self._pool: loky.ProcessPoolExecutor | None = None
        self._closed = False
        self._lock = Lock()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """The work and its result must pickle."""
        with self._lock:
            if self._closed:
                raise CancelledError
            try:
                job: Future[T] = self._running().submit(work)
            except BrokenExecutor:
                self._end()
                job = self._running().submit(work)
            return job

    def close(self) -> None:
        """End the process at once, even in the middle of its work."""
        with self._lock:
            self._closed = True
            self._end()

    def _running(self) -> loky.ProcessPoolExecutor:
        if self._pool is None:
            self._pool = loky.ProcessPoolExecutor(
                1, timeout=IDLE_SECONDS, initializer=_stand_back, initargs=self._start
            )
        return self._pool

    def _end(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool = None


def result_of(job: Future[T]) -> T:
    try:
        return job.result()
    except BrokenExecutor as error:
        raise TempuraError("The work was killed, perhaps for lack of memory. Free some, and try again.") from error


def failed(job: Future[Any]) -> bool:
    return job.done() and (job.cancelled() or job.exception() is not None)


def _stand_back(niceness: int, setup: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the server ends us
    if sys.platform != "win32":
        os.nice(niceness)
    if setup:
        setup()
