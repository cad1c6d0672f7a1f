"""A live source's inbox. It is sorted in a process of its own, so that no request computes it and no verdict waits."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from ls_tempura.analysis.analysis import Analysis, reanalysed, results_of
from ls_tempura.inbox.batches import empty_inbox, waiting
from ls_tempura.live.jobs import SHEDS_FROM, Derived, background_process, lightened
from ls_tempura.live.snapshot import Snapshot
from ls_tempura.processes import release_memory, result_of


class LiveInbox:
    """Answers from the last inbox that was sorted. `on_sorted` is called when a new one is."""

    def __init__(self, on_sorted: Callable[[], None]) -> None:
        self._process = background_process()
        self.sorted = Derived(self._process, _Sorter.sort, on_sorted)

    def queries(self, snapshot: Snapshot) -> tuple[pd.DataFrame, bool]:
        """The latest inbox without the queries that have a label since, and whether it is this snapshot's.

        Only the first is waited for. Rows are numbered as in the snapshot.
        """
        corpus = snapshot.analysis.corpus
        if not len(rows := waiting(corpus)):  # no process is needed to say so
            return empty_inbox().assign(label="", action=0), not snapshot.pending
        job, (latest, version) = self.sorted.keep_up(snapshot), self.sorted.latest()
        table, version = (result_of(job), self.sorted.latest()[1]) if latest is None else (latest, version)
        unlabelled = snapshot.amend(corpus.table.iloc[rows][["id", "text", "label"]]).query("label == ''")
        table = table.merge(unlabelled.reset_index(), on=["id", "text"]).set_index("index")
        return table, version == snapshot.version and not snapshot.pending

    def prepare(self, analysis: Analysis) -> None:
        """Have the process work out what to label next for exactly this analysis, which then knows it."""
        submit = partial(self._process.submit, _Sorter.label_next, analysis)
        results_of(analysis).memo.get(("label_next",), lambda: result_of(submit()))

    def close(self) -> None:
        self._process.close()


class _Sorter:
    """The other process's side. It keeps a small source's last analysis, so that new labels cost little."""

    last: Analysis | None = None

    @classmethod
    def sort(cls, analysis: Analysis) -> pd.DataFrame:
        return cls._table(analysis, "inbox")

    @classmethod
    def label_next(cls, analysis: Analysis) -> pd.DataFrame:
        return cls._table(analysis, "label_next")

    @classmethod
    def _table(cls, analysis: Analysis, name: str) -> pd.DataFrame:
        fits = cls.last and results_of(cls.last).fits(analysis.corpus)
        cls.last = reanalysed(cls.last, analysis.corpus) if cls.last and fits else lightened(analysis)
        table: pd.DataFrame = getattr(results_of(cls.last), name)
        if len(analysis.corpus) >= SHEDS_FROM:
            cls.last = None
            release_memory()
        return table
