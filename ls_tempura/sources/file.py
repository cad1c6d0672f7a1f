"""A file as a source. It is never written to: fixes are an overlay."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from pathlib import Path

import pandas as pd

from ls_tempura.corpus.cells import as_text
from ls_tempura.corpus.columns import ReadOptions, find_column, plain_name
from ls_tempura.corpus.frames import from_frame, row_ids
from ls_tempura.corpus.logs import is_log, read_log
from ls_tempura.corpus.readers import read_table
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.progress import Progress, silent
from ls_tempura.review.verdicts import Action, Choice, GoldSet, refuse_stale, with_fixes
from ls_tempura.settings import Settings
from ls_tempura.sources.source import Source
from ls_tempura.studio.export import is_export, read_export
from ls_tempura.studio.tasks import Task, to_corpus


def read_file(path: Path, options: ReadOptions, progress: Progress = silent) -> tuple[Corpus, list[Task] | None]:
    """A file's queries without any verdict, and its tasks if it is a Label Studio export."""
    if is_log(path, options):
        return read_log(path, options, progress), None
    table = read_table(path, options)
    if not is_export(table):
        return from_frame(table, options), None
    _, control, tasks = read_export(table, options)
    data = pd.DataFrame([task.data for task in tasks], [task.id for task in tasks], dtype=object)
    corpus = to_corpus(tasks, control, "" if options.prediction_column in data else options.prediction_column)
    return _with_data(corpus, data.loc[corpus.table["id"]], options), tasks


def _with_data(corpus: Corpus, data: pd.DataFrame, options: ReadOptions) -> Corpus:
    """An export's corpus with the frequencies, dates and predictions that its tasks' data holds."""
    roles = ["frequency", "date", *["prediction"] * (not corpus.model or options.prediction_column in data)]
    wanted = {name for role in roles for name in options.names(role)}
    columns = data[[name for name in data if plain_name(name) in wanted]].reset_index(drop=True)
    named = ReadOptions(label_sep=corpus.label_sep, **{f"{role}_column": options.column(role) for role in roles})
    found = from_frame(columns.assign(text=corpus.table["text"]), named)
    corpus = corpus.assign(frequency=found.table["frequency"], date=found.table["date"].fillna(corpus.table["date"]))
    return replace(corpus.assign(prediction=found.table["prediction"]), model=found.model) if found.model else corpus


@dataclass(frozen=True)
class _Content:
    stamp: tuple[int, int]
    corpus: Corpus
    tasks: list[Task] | None

    @cached_property
    def labels(self) -> list[str]:
        table = self.corpus.table
        cells = {*table["label"].unique(), *(vote.label for vote in chain.from_iterable(table["votes"].to_numpy()))}
        return sorted({label for cell in cells for label in self.corpus.split(cell)})


class FileSource(Source):
    _verdicts_follow_ids = False

    def __init__(self, path: Path, settings: Settings) -> None:
        super().__init__(settings)
        self.name, self.path = str(path), path.expanduser().resolve()
        self._last: _Content | None = None

    @property
    def key(self) -> str:
        return self.path.as_uri()

    @property
    def title(self) -> str:
        return self.path.name

    @property
    def is_export(self) -> bool:
        return self._content().tasks is not None

    def labels(self) -> list[str]:
        return list(self._content().labels)

    def _revision(self, progress: Progress = silent) -> tuple[int, int]:
        return self._content(progress).stamp

    def _content(self, progress: Progress = silent) -> _Content:
        try:
            status = self.path.stat()
        except OSError as error:
            raise TempuraError(f"Cannot read {self.name} ({error.strerror}). Give a file or project:ID.") from None
        stamp = status.st_mtime_ns, status.st_size
        if self._last is None or self._last.stamp != stamp:
            self._last = _Content(stamp, *read_file(self.path, self.settings.read, progress))
        return self._last

    def _corpus(self, actions: Sequence[Action]) -> Corpus:
        return with_fixes(self._content().corpus, actions)

    def members(self, gold: GoldSet) -> set[str]:
        if (tasks := self._content().tasks) is not None:
            return {task.id for task in tasks if gold.holds(task)}
        if gold.kind == "ground_truth":
            raise TempuraError("Only Label Studio marks ground truth. Protect by a column or a pattern.")
        if is_log(self.path, self.settings.read):
            raise TempuraError(f"{self.name} is a log, whose other columns are not kept. Split it into two files.")
        table = read_table(self.path, self.settings.read)
        cells = table.iloc[:, find_column(table.columns, gold.column)].map(as_text)
        return set(compress(row_ids(table, self.settings.read), cells.str.casefold() == gold.value.casefold()))

    def _seen(self, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
        table = self._corpus(self._standing()).table
        rows = table.loc[table["id"].isin(ids), ["id", "text", "label"]].itertuples(index=False, name=None)
        return {id: (text, label) for id, text, label in rows}

    def _fix(self, choices: Sequence[Choice], reviewer: str) -> Action:
        refuse_stale(choices, self._seen([choice.id for choice in choices]))
        corpus, known = self._content().corpus, self.labels()
        checked = []
        for choice in choices:
            names = sorted(set(corpus.split(choice.new_label))) or [""]
            if unknown := [name for name in names if name not in known]:
                raise unknown_label(unknown[0], known)
            checked.append(choice._replace(new_label=corpus.label_sep.join(names)))
        return self._record("accept", reviewer, checked)
