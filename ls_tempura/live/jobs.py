"""Slow work in a background process, so that it holds up no request, verdict or push."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from threading import RLock
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.analysis.text_index import TextIndex
from ls_tempura.live.snapshot import Snapshot
from ls_tempura.processes import ProcessPool, failed, result_of
from ls_tempura.templates.families import Family

NICENESS = 15
"""Below the priority of the worker that re-ranks the queue."""
IDLE_SECONDS = 300
"""A process with no work for this long exits, which frees its memory. It is a judgement of a reviewer's pause."""
BRIEFLY_IDLE_SECONDS = 10
"""The same for a process that keeps nothing between jobs, and so loses only the second that it takes to start."""
SHEDS_FROM = 30_000
"""From this size, a process drops a source's arrays between jobs. They take 1 GB for each 100,000 queries, and under
two seconds to read again."""

T = TypeVar("T")


def background_process(niceness: int = NICENESS, setup: Callable[[], None] | None = None) -> ProcessPool:
    return ProcessPool(1, setup, niceness, IDLE_SECONDS)


def lightened(analysis: Analysis, *kept: str) -> Analysis:
    """The same analysis with only these of its results, and without what it can read from the cache."""
    results = results_of(analysis)
    return Analysis(replace(results, text_index=results.text_index.reopened(), memo=results.memo.only(*kept)))


class Derived(Generic[T]):
    """A value that is derived from each snapshot of a source. The last one stands while the next is being made."""

    def __init__(
        self, process: ProcessPool, derive: Callable[[Analysis], T], on_done: Callable[[], None] = lambda: None
    ) -> None:
        self._process, self._derive, self._on_done = process, derive, on_done
        self._job: Future[T] | None = None
        self._begun = 0  # the version of the snapshot that the job works on
        self._latest: tuple[T | None, int] = None, 0
        self._lock = RLock()

    def latest(self) -> tuple[T | None, int]:
        """The last value that was made, if any, and the version of its snapshot."""
        with self._lock:
            if self._job and self._job.done() and not failed(self._job):
                self._latest = self._job.result(), self._begun
            return self._latest

    def keep_up(self, snapshot: Snapshot) -> Future[T]:
        """The running job, or one for this snapshot. If the last job failed, its error is raised, once."""
        with self._lock:
            last, _ = self._job, self.latest()
            if last and failed(last):
                self._job = None
                result_of(last)
            if not last or (last.done() and self._begun != snapshot.version):
                last = self._job = self._process.submit(self._derive, snapshot.analysis)
                self._begun = snapshot.version
                last.add_done_callback(lambda _: self._on_done())
            return last


class Jobs:
    """The work that only pages ask for. All sources share its one process."""

    def __init__(self) -> None:
        self._process = ProcessPool(1, None, NICENESS, BRIEFLY_IDLE_SECONDS)
        self._findings: WeakKeyDictionary[object, Derived[tuple[pd.DataFrame, list[Family]]]] = WeakKeyDictionary()
        self._last: tuple[Hashable, Future[Any]] | None = None
        self._lock = RLock()

    def run(self, work: Callable[[], T], key: Hashable = None) -> T:
        """Wait for work that pickles. The last result that had a `key` is kept, so that it can be paged through."""
        with self._lock:
            kept = self._last[1] if self._last and self._last[0] == key and not failed(self._last[1]) else None
            job = kept or self._process.submit(work)
            self._last = (key, job) if key else self._last
        return result_of(job)

    def anticipate(self, source: object, snapshot: Snapshot | None) -> None:
        """Begin a source's first findings, before a page asks for them."""
        if snapshot and snapshot.labels and source not in self._findings:
            self._derived(source).keep_up(snapshot)

    def findings(self, source: object, snapshot: Snapshot) -> tuple[pd.DataFrame, bool]:
        """The latest findings, and whether they are this snapshot's. Only the first are waited for."""
        if not snapshot.labels:  # there are none, and no process is needed to say so
            return snapshot.analysis.findings(), True
        derived = self._derived(source)
        job, (latest, version) = derived.keep_up(snapshot), derived.latest()
        findings, families = latest or result_of(job)
        if is_current := (version or derived.latest()[1]) == snapshot.version:
            results_of(snapshot.analysis).text_index.memo.get(("families",), lambda: families)
        return findings, is_current

    def prepare(self, analysis: Analysis, part: str, *arguments: Hashable) -> None:
        """Have the process compute a slow part of the text index, unless it is known."""
        index = results_of(analysis).text_index
        index.memo.get((part, *arguments), lambda: self.run(partial(_part_of, index, part, *arguments)))

    def close(self) -> None:
        self._process.close()

    def _derived(self, source: object) -> Derived[tuple[pd.DataFrame, list[Family]]]:
        with self._lock:
            return self._findings.setdefault(source, Derived(self._process, _findings_and_families))


def _findings_and_families(analysis: Analysis) -> tuple[pd.DataFrame, list[Family]]:
    """The findings need the families, which outlast a change of labels."""
    return analysis.findings(), results_of(analysis).text_index.families


def _part_of(index: TextIndex, part: str, *arguments: Hashable) -> Any:
    found = getattr(index, part)
    return found(*arguments) if arguments else found
