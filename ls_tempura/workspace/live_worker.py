"""Runs analyses in a low-priority process, so that the server keeps answering."""

import os
import signal
import sys
import time
from concurrent.futures import BrokenExecutor, CancelledError, Future, wait
from threading import Lock
from typing import Any

import loky
from loky.backend import get_context

from ls_tempura.analysis import Analysis
from ls_tempura.audit.prelabel import Prelabeller, fit_prelabeller
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress
from ls_tempura.workspace.sources import Reading

IDLE_SECONDS = 300
"""A process with no work for this long exits, and its memory is given back."""
NICENESS = 10
REPORT_SECONDS = 0.1

_reports: Any = None  # in the worker process: the queue that carries progress to the server


Outcome = tuple[Analysis, Prelabeller | None]


class Worker:
    """One process, started when there is work and replaced if it dies."""

    def __init__(self, prelabel: bool) -> None:
        self._prelabel = prelabel
        self._pool: loky.ProcessPoolExecutor | None = None
        self._closed = False
        self._lock = Lock()

    def analyse(self, reading: Reading, previous: Analysis | None, progress: Progress) -> Outcome:
        try:
            job = self._submit(reading, previous)
            while not wait([job], REPORT_SECONDS).done:
                self._relay(progress)
            self._relay(progress)
            return job.result()
        except BrokenExecutor as error:
            self._end_process()
            raise TempuraError("The analysis was killed, perhaps for lack of memory. Free some.") from error

    def close(self) -> None:
        """End the process at once, even in the middle of an analysis."""
        self._closed = True
        self._end_process()

    def _submit(self, reading: Reading, previous: Analysis | None) -> Future[Outcome]:
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._pool is None:
                self._reports = get_context().SimpleQueue()
                self._pool = loky.ProcessPoolExecutor(
                    1, timeout=IDLE_SECONDS, initializer=_start, initargs=(self._reports,)
                )
            job: Future[Outcome] = self._pool.submit(_analyse, reading, previous, self._prelabel)
            return job

    def _relay(self, progress: Progress) -> None:
        while not self._reports.empty():
            progress(*self._reports.get())

    def _end_process(self) -> None:
        with self._lock:
            if self._pool:
                self._pool.shutdown(kill_workers=True)
            self._pool = None


def _start(reports: Any) -> None:
    global _reports
    _reports = reports
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the server ends us
    if sys.platform != "win32":
        os.nice(NICENESS)


def _analyse(reading: Reading, previous: Analysis | None, prelabel: bool) -> Outcome:
    last = "", 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last
        if stage != last[0] or time.monotonic() > last[1] + REPORT_SECONDS:
            last = stage, time.monotonic()
            _reports.put((stage, done, total))

    analysis = reading.analyse(progress, previous).prepare()
    return analysis, fit_prelabeller(analysis.corpus, analysis.vectors, analysis.judgement) if prelabel else None
