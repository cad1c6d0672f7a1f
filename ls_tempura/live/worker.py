"""Runs a source's analyses in a process that keeps the last one, so that a change of labels costs little."""

import time
from concurrent.futures import wait
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from loky.backend import get_context

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.analysis.memo import Memo
from ls_tempura.analysis.results import Results
from ls_tempura.analysis.text_index import TextIndex
from ls_tempura.language.jobs import unload_models
from ls_tempura.live import jobs
from ls_tempura.processes import release_memory, result_of
from ls_tempura.progress import Progress
from ls_tempura.sources.state import SourceState

NICENESS = 10
"""Below the server's priority, so that pages stay quick, and above that of `jobs`."""
REPORT_SECONDS = 0.1
"""Between reports of progress: about as often as a bar is redrawn."""
DRAFTS_FROM = 2000
"""Smaller sources are refitted in about a tenth of a second, so a draft would gain nothing."""


class Update(NamedTuple):
    """What the process sends back. The server has the rest of the analysis already."""

    computed: Memo
    trusted: pd.Series
    """The corpus's column, with the protected patterns matched."""
    text_index: TextIndex | None
    """Only if the server asked for it."""
    is_draft: bool


class Worker:
    """The server's side."""

    def __init__(self) -> None:
        self._reports, sender = get_context().Pipe(duplex=False)  # it has no lock that a killed process could keep
        self._process = jobs.background_process(NICENESS, partial(_Process.start, sender))
        self._used_at = time.monotonic()

    def analyse(
        self, state: SourceState, previous: Analysis | None, progress: Progress, in_haste: bool = False
    ) -> tuple[Analysis, bool]:
        """The analysis, and whether it is only a draft, which it may be `in_haste`.

        While the texts are the same, it shares the text index of the `previous` one.
        """
        shared = results_of(previous).text_index if previous and results_of(previous).fits(state.corpus) else None
        may_draft = in_haste and len(state.corpus) >= DRAFTS_FROM
        job = self._process.submit(_Process.analyse, state, shared is None, may_draft)
        while not wait([job], REPORT_SECONDS).done:
            self._relay(progress)
        self._relay(progress)
        update, self._used_at = result_of(job), time.monotonic()
        index = shared or update.text_index
        assert index
        corpus = state.corpus.sharing(index.distinct).assign(trusted=update.trusted)
        results = Results(corpus, index, state.patterns, state.muted, update.computed, state.dismissed)
        if not update.is_draft:
            index.prepare()
            results.prepare()
            if results.judgement.nearest.size:  # the scorer has cached them, and a flag's evidence will need them
                _ = index.vectors
        return Analysis(results), update.is_draft

    def stay_ready(self, state: SourceState) -> None:
        """Keep the process from exiting. If it has, a new one catches up with the state that was analysed last."""
        if time.monotonic() > self._used_at + jobs.IDLE_SECONDS / 2:
            self._used_at = time.monotonic()
            self._process.submit(_Process.catch_up, state)

    def close(self) -> None:
        self._process.close()

    def _relay(self, progress: Progress) -> None:
        while self._reports.poll():
            progress(*self._reports.recv())


class _Process:
    """The worker process's side."""

    reports: Any
    reported = "", 0.0
    last: Analysis | None = None
    """It is never a draft."""
    is_reviewing = False
    """Whether the last update was a draft."""

    @classmethod
    def start(cls, reports: Any) -> None:
        cls.reports = reports

    @classmethod
    def analyse(cls, state: SourceState, send_index: bool, may_draft: bool = False) -> Update:
        update = cls._update(state, send_index, may_draft)
        if not (update.is_draft or cls.is_reviewing):
            cls._shed()
        cls.is_reviewing = update.is_draft
        return update

    @classmethod
    def _update(cls, state: SourceState, send_index: bool, may_draft: bool) -> Update:
        results = results_of(analysis := state.analyse(cls.report, cls.last))
        trusted = results.corpus.table["trusted"]
        if may_draft and cls.last and not send_index and (draft := results.draft(results_of(cls.last))):
            draft.flags(False)
            return Update(draft.portable(), trusted, None, is_draft=True)
        cls.last = analysis
        results.prepare()
        _ = results.text_index.hierarchy  # so that the server finds it in the cache
        return Update(
            results.portable(), trusted, results.text_index.reopened() if send_index else None, is_draft=False
        )

    @classmethod
    def catch_up(cls, state: SourceState) -> None:
        if cls.last is None:
            cls.analyse(state, send_index=False)
        cls._shed()

    @classmethod
    def _shed(cls) -> None:
        if cls.last and len(cls.last.corpus) >= jobs.SHEDS_FROM:
            cls.last = jobs.lightened(cls.last, "doubts")
            unload_models()
            release_memory()

    @classmethod
    def report(cls, stage: str, done: int, total: int) -> None:
        if stage != cls.reported[0] or time.monotonic() > cls.reported[1] + REPORT_SECONDS:
            cls.reported = stage, time.monotonic()
            cls.reports.send((stage, done, total))
