"""Gathering what a source's report needs."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.exports.report import report
from ls_tempura.progress import Progress, silent
from ls_tempura.review.changes import changes_in_force
from ls_tempura.sources.origin import Origin
from ls_tempura.sources.state import SourceState


def report_job(origin: Origin, previous: Analysis | None, progress: Progress = silent) -> Callable[[], str]:
    """Read the source as it is now. The slow rest is returned, so that a server can have another process do it."""
    state = origin.state(progress)
    changes = changes_in_force(state.corpus, origin.standing(), origin.by_id)
    # The notes themselves name paths of this machine, and a report is handed on.
    notes = ["Verdicts that are stored for another file are left out."] * bool(origin.notes())
    return partial(_written, state, previous, origin.title, changes, notes, progress)


def _written(
    state: SourceState,
    previous: Analysis | None,
    title: str,
    changes: pd.DataFrame,
    notes: list[str],
    progress: Progress,
) -> str:
    return report(state.analyse(progress, previous), title, changes, notes)
