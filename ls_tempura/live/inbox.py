"""A live source's inbox. It is sorted in a process of its own, so that no request computes it and no verdict waits."""

from collections.abc import Callable

import pandas as pd

from ls_tempura.analysis.analysis import Analysis, reanalysed, results_of
from ls_tempura.inbox.batches import empty_inbox, waiting
from ls_tempura.live.jobs import Derived, background_process
from ls_tempura.live.snapshot import Snapshot
from ls_tempura.processes import result_of


class LiveInbox:
    """Answers from the last inbox that was sorted. `on_sorted` is called when a new one is."""

    def __init__(self, on_sorted: Callable[[], None]) -> None:
        self._process = background_process()
        self.sorted = Derived(self._process, _Process.sort, on_sorted)

    def queries(self, snapshot: Snapshot) -> tuple[pd.DataFrame, bool]:
        """The latest inbox without the queries that have a label since, and whether it is this snapshot's.

        Only the first is waited for. Rows are numbered as in the snapshot.
        """
        corpus = snapshot.analysis.corpus
        if not len(rows := waiting(corpus)):  # no process is needed to say so
            return empty_inbox().assign(rank=0, label="", action=0), not snapshot.pending
        job, (latest, version) = self.sorted.keep_up(snapshot), self.sorted.latest()
        table, version = (result_of(job), self.sorted.latest()[1]) if latest is None else (latest, version)
        unlabelled = snapshot.amend(corpus.table.iloc[rows][["id", "text", "label"]]).query("label == ''")
        table = table.merge(unlabelled.reset_index(), on=["id", "text"]).set_index("index")
        return table, version == snapshot.version and not snapshot.pending

    def prepare(self, analysis: Analysis) -> None:
        """Have the process work out what to label next for exactly this analysis, which then knows it."""
        job = self._process.submit(_Process.sort, analysis)
        results_of(analysis).memo.get(("label_next",), lambda: result_of(job).sort_values("rank").drop(columns="rank"))

    def close(self) -> None:
        self._process.close()


class _Process:
    """The other process's side. It keeps the last analysis, so that a change of labels costs little."""

    last: Analysis | None = None

    @classmethod
    def sort(cls, analysis: Analysis) -> pd.DataFrame:
        """The inbox, with each query's `rank` among those to label next."""
        fits = cls.last is not None and results_of(cls.last).fits(analysis.corpus)
        cls.last = analysis = reanalysed(cls.last, analysis.corpus) if cls.last and fits else analysis
        order = results_of(analysis).label_next.index
        return analysis.inbox().assign(rank=pd.Series(range(1, len(order) + 1), order))
