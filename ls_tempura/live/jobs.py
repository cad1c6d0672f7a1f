"""Slow work that only pages ask for. It has a process of its own, so that it never holds up flags or a push."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from threading import RLock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.analysis.text_index import TextIndex
from ls_tempura.live.background import Background
from ls_tempura.live.follower import LiveSource
from ls_tempura.processes import failed, result_of
from ls_tempura.templates.families import Family

NICENESS = 15

T = TypeVar("T")
Surveyed = tuple[pd.DataFrame, list[Family]]


@dataclass
class _Survey:
    job: Future[Surveyed]
    version: int
    earlier: pd.DataFrame | None
    """The findings to show until the job is done."""


class Jobs:
    def __init__(self) -> None:
        self._process = Background(NICENESS)
        self._surveys: WeakKeyDictionary[LiveSource, _Survey] = WeakKeyDictionary()
        self._last: tuple[Hashable, Future[Any]] | None = None
        self._lock = RLock()

    def run(self, work: Callable[[], T], key: Hashable = None) -> T:
        """Wait for work that pickles. The last result that had a `key` is kept, so that it can be paged through."""
        with self._lock:
            kept = self._last[1] if self._last and self._last[0] == key and not failed(self._last[1]) else None
            job = kept or self._process.submit(work)
            self._last = (key, job) if key else self._last
        return result_of(job)

    def anticipate(self, live: LiveSource) -> None:
        """Begin a source's first findings and families, before a page asks for them."""
        if live.snapshot and live.snapshot.labels and live not in self._surveys:
            self._survey(live)

    def findings(self, live: LiveSource) -> tuple[pd.DataFrame, bool]:
        """The latest findings, and whether they are the current analysis's. Only the first are waited for."""
        if not (snapshot := live.ready()).labels:  # there are none, and no process is needed to say so
            return snapshot.analysis.findings(), True
        survey = self._survey(live)
        if survey.earlier is not None and not survey.job.done():
            return survey.earlier, False
        return result_of(survey.job)[0], survey.version == live.ready().version

    def pick_as_paper(self, text_index: TextIndex, cover: float) -> None:
        """Give a text index the paper's overview, which weighs thousands of templates."""
        if (cover, True) not in text_index.overviews:
            picks = self.run(partial(text_index.overview, cover, as_paper=True), key=(text_index, cover))
            text_index.overviews[cover, True] = picks

    def close(self) -> None:
        self._process.close()

    def _survey(self, live: LiveSource) -> _Survey:
        with self._lock:
            snapshot, last = live.ready(), self._surveys.get(live)
            if last and not failed(last.job) and (last.version == snapshot.version or not last.job.done()):
                return last
            earlier = last.job.result()[0] if last and not failed(last.job) else None
            job = self._process.submit(partial(_surveyed, snapshot.analysis))
            job.add_done_callback(partial(_keep_families, snapshot.analysis.text_index))
            self._surveys[live] = _Survey(job, snapshot.version, earlier)
            return self._surveys[live]


def _surveyed(analysis: Analysis) -> Surveyed:
    return analysis.findings(), analysis.text_index.families


def _keep_families(text_index: TextIndex, job: Future[Surveyed]) -> None:
    """They outlast a change of labels."""
    if not failed(job):
        text_index.families = job.result()[1]
