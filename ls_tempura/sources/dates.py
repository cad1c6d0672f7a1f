"""The dates that tasks hold in their data. A project and its export are read alike."""

from collections.abc import Sequence

import pandas as pd

from ls_tempura.corpus.cells import as_text
from ls_tempura.corpus.columns import ReadOptions, listed, plain_name
from ls_tempura.corpus.frames import read_dates
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.studio.tasks import Task


def with_dates(corpus: Corpus, tasks: Sequence[Task], options: ReadOptions) -> Corpus:
    """The corpus of these tasks, in which only a task with no date of its own keeps the time of its import."""
    keys = {plain_name(key): key for key in sorted(set().union(*(task.data for task in tasks)))}
    key = next((keys[name] for name in options.names("date") if name in keys), None)
    if key is None and options.date_column:
        raise TempuraError(f"No task has {options.date_column!r} in its data. Choose from {listed(keys.values())}.")
    if key is None:
        return corpus
    written = {task.id: as_text(task.data.get(key)) for task in tasks}
    dates = pd.Series(read_dates(corpus.table["id"].map(written).astype("str"), options), corpus.table.index)
    return corpus.assign(date=dates.fillna(corpus.table["date"]))
