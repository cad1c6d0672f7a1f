"""Slow work that only pages ask for. It has a process of its own, so that it never holds up flags or a push."""

import os
import signal
import sys
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass
from functools import partial
from threading import RLock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import loky
import pandas as pd

from ls_tempura.analysis import Analysis
from ls_tempura.errors import TempuraError
from ls_tempura.structure import Structure
from ls_tempura.workspace.live import LiveSource

IDLE_SECONDS = 300
NICENESS = 15
_OF_TEXTS = ("hierarchy", "families")
"""The slow parts of a structure, which outlast a change of labels."""

T = TypeVar("T")
Surveyed = tuple[pd.DataFrame, dict[str, Any]]


@dataclass
class _Survey:
    job: Future[Surveyed]
    version: int
    earlier: pd.DataFrame | None
    """The findings to show until the job is done."""


class Errands:
    def __init__(self) -> None:
        self._pool: loky.ProcessPoolExecutor | None = None
        self._surveys: WeakKeyDictionary[LiveSource, _Survey] = WeakKeyDictionary()
        self._last: tuple[Hashable, Future[Any]] | None = None
        self._lock = RLock()

    def run(self, work: Callable[[], T], key: Hashable = None) -> T:
        """Wait for work that pickles. The last result that had a `key` is kept, so that it can be paged through."""
        with self._lock:
            kept = self._last[1] if self._last and self._last[0] == key and not _failed(self._last[1]) else None
            job = kept or self._submit(work)
            self._last = (key, job) if key else self._last
        return _result(job)

    def anticipate(self, live: LiveSource) -> None:
        """Begin a source's first findings, clusters and families, before a page asks for them."""
        if live.snapshot and live not in self._surveys:
            self._survey(live)

    def findings(self, live: LiveSource) -> tuple[pd.DataFrame, bool]:
        """The latest findings, and whether they are the current analysis's. Only the first are waited for."""
        survey = self._survey(live)
        if survey.earlier is not None and not survey.job.done():
            return survey.earlier, False
        return _result(survey.job)[0], survey.version == live.ready().version

    def pick_as_paper(self, structure: Structure, cover: float) -> None:
        """Give a structure the paper's overview, which weighs thousands of templates."""
        if (cover, True) not in structure.overviews:
            picks = self.run(partial(structure.overview, cover, as_paper=True), key=(structure, cover))
            structure.overviews[cover, True] = picks

    def close(self) -> None:
        with self._lock:
            if self._pool:
                self._pool.shutdown(kill_workers=True)
            self._pool = None

    def _survey(self, live: LiveSource) -> _Survey:
        with self._lock:
            snapshot, last = live.ready(), self._surveys.get(live)
            if last and not _failed(last.job) and (last.version == snapshot.version or not last.job.done()):
                return last
            earlier = last.job.result()[0] if last and not _failed(last.job) else None
            job = self._submit(partial(_slow_parts, snapshot.analysis))
            job.add_done_callback(partial(_hand_over, snapshot.analysis))
            self._surveys[live] = _Survey(job, snapshot.version, earlier)
            return self._surveys[live]

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        self._pool = self._pool or loky.ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=_stand_back)
        try:
            job: Future[T] = self._pool.submit(work)
        except BrokenExecutor:
            self.close()
            return self._submit(work)
        return job


def _result(job: Future[T]) -> T:
    try:
        return job.result()
    except BrokenExecutor as error:
        raise TempuraError("The work was killed, perhaps for lack of memory. Free some, and try again.") from error


def _failed(job: Future[Any]) -> bool:
    return job.done() and (job.cancelled() or job.exception() is not None)


def _slow_parts(analysis: Analysis) -> Surveyed:
    lacking = [name for name in _OF_TEXTS if name not in vars(analysis.structure)]
    return analysis.findings(), {name: getattr(analysis.structure, name) for name in lacking}


def _hand_over(analysis: Analysis, job: Future[Surveyed]) -> None:
    if not _failed(job):
        vars(analysis.structure).update(job.result()[1])


def _stand_back() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the server ends us
    if sys.platform != "win32":
        os.nice(NICENESS)
