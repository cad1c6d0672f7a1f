"""Work that a page waits for, and can watch and cancel."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from threading import Event, Lock
from typing import Any, TypeVar

from ls_tempura.errors import TempuraError
from ls_tempura.live.jobs import background_process
from ls_tempura.processes import ProcessPool, result_of

T = TypeVar("T")

_NICENESS = 5  # a person is waiting, but reviewers come first
_POLL_SECONDS = 0.2
_REMEMBERED = 1000  # cancelled jobs whose requests have not come; it bounds memory


class Watched:
    def __init__(self) -> None:
        self.cancelled, self._began = Event(), time.monotonic()
        self._step = {"stage": "Starting", "done": 0, "total": 0}

    def progress(self, stage: str, done: int = 0, total: int = 0) -> None:
        """The `Progress` of the work, which stops it by raising once it is cancelled."""
        if self.cancelled.is_set():
            raise TempuraError("It was cancelled, and nothing was kept.")
        self._step = {"stage": stage, "done": done, "total": total}

    def status(self) -> dict[str, Any]:
        return self._step | {"seconds": round(time.monotonic() - self._began)}


class WatchedJobs:
    """Jobs by the names that their pages gave them. One may be cancelled before its own request has arrived."""

    def __init__(self) -> None:
        self._jobs: dict[str, Watched] = {}
        self._spare: list[ProcessPool] = []
        self._lock = Lock()

    @contextmanager
    def running(self, name: str) -> Iterator[Watched]:
        """A job with no name cannot be watched."""
        try:
            yield self._named(name) if name else Watched()
        finally:
            with self._lock:
                self._jobs.pop(name, None)

    def in_process(self, job: Watched, stage: str, work: Callable[[], T]) -> T:
        """Wait for work that pickles. It has a process to itself, which cancelling ends and the next work may reuse."""
        with self._lock:
            process = self._spare.pop() if self._spare else background_process(_NICENESS)
        future = process.submit(work)
        try:
            while wait([future], _POLL_SECONDS).not_done:
                job.progress(stage)
            return result_of(future)
        finally:
            if future.done():
                self._spare.append(process)
            else:
                process.close()

    def status(self, name: str) -> dict[str, Any]:
        return self._jobs.get(name, Watched()).status()

    def cancel(self, name: str) -> None:
        self._named(name).cancelled.set()

    def _named(self, name: str) -> Watched:
        with self._lock:
            if len(self._jobs) > _REMEMBERED:
                self._jobs = {key: job for key, job in self._jobs.items() if not job.cancelled.is_set()}
            return self._jobs.setdefault(name, Watched())
