"""Reading a file of any kind: a table, a log, or an export of Label Studio."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import pandas as pd

from ls_tempura.corpus.columns import ReadOptions, plain_name
from ls_tempura.corpus.frames import from_frame, label_key
from ls_tempura.corpus.guessing import locate
from ls_tempura.corpus.logs import is_log, read_log
from ls_tempura.corpus.readers import read_table
from ls_tempura.corpus.table import Corpus
from ls_tempura.progress import Progress, silent
from ls_tempura.sources.dates import with_dates
from ls_tempura.studio.export import is_export, read_export
from ls_tempura.studio.tasks import Task, to_corpus


@dataclass(frozen=True)
class Content:
    """A file's queries, without any verdict."""

    corpus: Corpus
    label_column: str = ""
    """The column or control that the labels were read from."""
    tasks: list[Task] | None = None
    """Its tasks, if it is a Label Studio export."""
    notes: tuple[str, ...] = ()
    """What was guessed in reading it."""

    @cached_property
    def labels(self) -> list[str]:
        table = self.corpus.table
        cells = {*table["label"].unique(), *(vote.label for vote in chain.from_iterable(table["votes"].to_numpy()))}
        return sorted({label for cell in cells for label in self.corpus.split(cell)})

    def respelled(self, cell: str) -> str:
        """A label cell, with each label spelled as the file spells it."""
        labels = (
            self._spellings.get(label) or self._spellings.get(label_key(label), label)
            for label in self.corpus.split(cell)
        )
        return self.corpus.label_sep.join(sorted(set(labels)))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {label_key(label): label for label in self.labels} | {label: label for label in self.labels}


def read_file(path: Path, options: ReadOptions, progress: Progress = silent) -> Content:
    if is_log(path, options):
        return Content(read_log(path, options, progress))
    table = read_table(path, options)
    if not is_export(table):
        place = locate(table, options).get("label")
        return Content(from_frame(table, options), "" if place is None else str(table.columns[place]))
    _, control, tasks = read_export(table, options)
    data = pd.DataFrame([task.data for task in tasks], [task.id for task in tasks], dtype=object)
    corpus = to_corpus(tasks, control, "" if options.prediction_column in data else options.prediction_column)
    corpus = with_dates(corpus, tasks, options)
    notes = tuple(control.text_tag.notes(task.data for task in tasks))
    return Content(_with_data(corpus, data.loc[corpus.table["id"]], options), control.name, tasks, notes)


def _with_data(corpus: Corpus, data: pd.DataFrame, options: ReadOptions) -> Corpus:
    """An export's corpus with the frequencies and predictions that its tasks' data holds."""
    roles = ["frequency", *["prediction"] * (not corpus.model or options.prediction_column in data)]
    wanted = {name for role in roles for name in options.names(role)}
    columns = data[[name for name in data if plain_name(name) in wanted]].reset_index(drop=True)
    named = ReadOptions(label_sep=corpus.label_sep, **{f"{role}_column": options.column(role) for role in roles})
    found = from_frame(columns.assign(text="any"), named)  # so that no row is skipped
    corpus = corpus.assign(frequency=found.table["frequency"])
    return replace(corpus.assign(prediction=found.table["prediction"]), model=found.model) if found.model else corpus
