"""A file as a source. It is never written to: fixes are an overlay."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.readers import read_csv
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.settings import Settings
from ls_tempura.studio.config import unknown_label
from ls_tempura.studio.export import read_export
from ls_tempura.studio.tasks import Task, to_corpus
from ls_tempura.workspace.source import Source, refuse_stale
from ls_tempura.workspace.verdicts import Action, Choice, GoldSet, with_fixes


def read_file(path: Path, options: ReadOptions) -> tuple[Corpus, list[Task] | None]:
    """A file's queries without any verdict, and its tasks if it is a Label Studio export."""
    if path.suffix.lower() != ".json":
        return read_csv(path, options), None
    tasks, control = read_export(path, options)
    return to_corpus(tasks, control, options.prediction_column), tasks


class _Content(NamedTuple):
    stamp: tuple[int, int]
    corpus: Corpus
    tasks: list[Task] | None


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

    def labels(self) -> list[str]:
        corpus = self._content().corpus
        cells = {*corpus.table["label"].unique(), *(vote.label for votes in corpus.table["votes"] for vote in votes)}
        return sorted({label for cell in cells for label in corpus.split(cell)})

    def _revision(self, progress: Progress = silent) -> tuple[int, int]:
        try:
            status = self.path.stat()
        except OSError as error:
            raise TempuraError(f"Cannot read {self.name} ({error.strerror}). Give a file or project:ID.") from None
        return status.st_mtime_ns, status.st_size

    def _content(self) -> _Content:
        stamp = self._revision()
        if self._last is None or self._last.stamp != stamp:
            self._last = _Content(stamp, *read_file(self.path, self.settings.read))
        return self._last

    def _corpus(self, actions: Sequence[Action]) -> Corpus:
        return with_fixes(self._content().corpus, actions)

    def members(self, gold: GoldSet) -> set[str]:
        if (tasks := self._content().tasks) is not None:
            return {task.id for task in tasks if gold.holds(task)}
        if gold.kind == "ground_truth":
            raise TempuraError("Only Label Studio marks ground truth. Protect by a column or a pattern.")
        table = read_csv(self.path, replace(self.settings.read, label_column=gold.column, label_sep="")).table
        return set(table["id"][table["label"] == gold.value])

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
