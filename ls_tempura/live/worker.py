"""Runs a source's analyses in a process that keeps the last one, so that a change of labels costs little."""

import io
import pickle
import time
from collections.abc import Collection
from concurrent.futures import wait
from functools import partial
from typing import Any

from loky.backend import get_context

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.live.background import IDLE_SECONDS, Background
from ls_tempura.processes import result_of
from ls_tempura.progress import Progress
from ls_tempura.sources.state import SourceState

NICENESS = 10
REPORT_SECONDS = 0.1


class Worker:
    """The server's side. What an analysis shares with the one before it does not travel again."""

    def __init__(self) -> None:
        self._reports, sender = get_context().Pipe(duplex=False)  # it has no lock that a killed process could keep
        self._process = Background(NICENESS, partial(_Analyst.start, sender))
        self._held: dict[str, Any] = {}
        self._used_at = time.monotonic()

    def analyse(self, reading: SourceState, progress: Progress) -> Analysis:
        held, self._held = self._held, {}  # after a failure, the two sides may hold different analyses
        job = self._process.submit(partial(_Analyst.answer, reading, list(held)))
        while not wait([job], REPORT_SECONDS).done:
            self._relay(progress)
        self._relay(progress)
        analysis: Analysis = _Unpickler(result_of(job), held | _parts_of(reading)).load()
        self._held, self._used_at = _parts_of(analysis), time.monotonic()
        return analysis

    def stay_ready(self, reading: SourceState) -> None:
        """Keep the process from exiting. If it has, a new one catches up with the reading that was analysed last."""
        if time.monotonic() > self._used_at + IDLE_SECONDS / 2:
            self._used_at = time.monotonic()
            self._process.submit(partial(_Analyst.catch_up, reading))

    def close(self) -> None:
        self._process.close()

    def _relay(self, progress: Progress) -> None:
        while self._reports.poll():
            progress(*self._reports.recv())


class _Analyst:
    """The process's side."""

    reports: Any
    reported = "", 0.0
    last: Analysis | None = None
    sent: dict[str, Any]

    @classmethod
    def start(cls, reports: Any) -> None:
        cls.reports, cls.sent = reports, {}

    @classmethod
    def answer(cls, reading: SourceState, held: Collection[str]) -> bytes:
        """The analysis, with a name in place of each part that the server holds."""
        cls.last = reading.analyse(cls.report, cls.last).prepare()
        cls.last.text_index.hierarchy  # noqa: B018 - so that the server need not make it
        shared = {name: part for name, part in cls.sent.items() if name in held} | _parts_of(reading)
        cls.sent = _parts_of(cls.last)
        _Pickler(stream := io.BytesIO(), shared).dump(cls.last)
        return stream.getvalue()

    @classmethod
    def catch_up(cls, reading: SourceState) -> None:
        cls.last = cls.last or reading.analyse().prepare()

    @classmethod
    def report(cls, stage: str, done: int, total: int) -> None:
        if stage != cls.reported[0] or time.monotonic() > cls.reported[1] + REPORT_SECONDS:
            cls.reported = stage, time.monotonic()
            cls.reports.send((stage, done, total))


def _parts_of(whole: Analysis | SourceState) -> dict[str, Any]:
    if isinstance(whole, SourceState):
        return {"table": whole.corpus.table}
    return vars(whole.text_index) | {"distinct": whole.corpus.distinct}


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, shared: dict[str, Any]) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._shared = shared  # an id is a part's only while it lives
        self._names = {id(part): name for name, part in shared.items()}

    def persistent_id(self, part: Any) -> str | None:
        return self._names.get(id(part))


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, shared: dict[str, Any]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._shared = shared

    def persistent_load(self, name: str) -> Any:
        return self._shared[name]
