"""A file or a Rasa folder as a source. Its fixes are an overlay, until an export writes them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache, cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ls_tempura.corpus.cells import as_text
from ls_tempura.corpus.columns import ReadOptions, find_column, plain_name
from ls_tempura.corpus.folders import yaml_files
from ls_tempura.corpus.frames import row_ids
from ls_tempura.corpus.logs import is_log
from ls_tempura.corpus.readers import read_table, reader_of
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.progress import Progress, silent
from ls_tempura.review.actions import Action, Edit, standing
from ls_tempura.review.overlay import Fix, lapsed, restoring, with_fixes
from ls_tempura.review.store import Store
from ls_tempura.review.verdicts import Accept, Choice, GoldSet, Restore
from ls_tempura.settings import Settings
from ls_tempura.sources import folder_writes
from ls_tempura.sources.origin import Origin, Query
from ls_tempura.sources.reader import Content, read_file
from ls_tempura.sources.strays import Stray, strays
from ls_tempura.studio.tasks import members


class Fixes(NamedTuple):
    """What an export of a file has to write, and what it cannot."""

    columns: list[tuple[ReadOptions, dict[str, str]]]
    """For each label column that has fixes: how to read it, and the new label of each id."""
    lapsed: list[Fix]


class FileOrigin(Origin):
    by_id = False

    def __init__(self, path: Path, settings: Settings) -> None:
        super().__init__(settings)
        self.name, self.path = str(path), path.expanduser().resolve()
        self._read: tuple[object, Content] | None = None
        self._fixed: tuple[Corpus, list[Action], Corpus] | None = None

    @cached_property
    def store(self) -> Store:
        return Store(self.path.as_uri())

    @property
    def title(self) -> str:
        return self.path.name

    @property
    def suffix(self) -> str:
        """The ending of an export in its own format."""
        return ".zip" if self.path.is_dir() else self.path.suffix.lower()

    def files(self) -> list[Path]:
        return yaml_files(self.path) if self.path.is_dir() else [self.path]

    @property
    def content(self) -> Content:
        return self._stamped()[1]

    def check(self) -> None:
        self._stamped()

    def catch_up(self, progress: Progress = silent, after: Sequence[Action] = ()) -> object:
        return self._stamped(progress)[0]

    def corpus(self, actions: Sequence[Action]) -> Corpus:
        """The last result is kept, since the checks of one verdict each ask for it."""
        given, last = self.content.corpus, self._fixed
        if not actions:
            return given
        if not (last and last[0] is given and last[1] == list(actions)):
            last = self._fixed = given, list(actions), with_fixes(given, actions)
        return last[2]

    def labels(self) -> list[str]:
        """The file's own, and those that its verdicts added or gave back."""
        actions = self.standing()
        added = (name for action in actions for name in action.verdict.new_labels)
        cells = self.corpus(actions).table["label"].unique()
        return sorted(
            {*self.content.labels, *added, *(name for one in cells for name in self.content.corpus.split(one))}
        )

    def members(self, gold: GoldSet) -> set[str]:
        if (tasks := self.content.tasks) is not None:
            return members(tasks, gold)
        if gold.kind == "ground_truth":
            raise TempuraError("Only Label Studio marks ground truth. Protect by a column or a pattern.")
        if is_log(self.path, self.settings.read):
            raise TempuraError(f"{self.name} is a log, whose other columns are not kept. Split it into two files.")
        table = read_table(self.path, self.settings.read)
        cells = table.iloc[:, find_column(table.columns, gold.column)].map(as_text)
        return set(compress(row_ids(table, self.settings.read), map(gold.matches, cells)))

    def scope(self) -> dict[str, str]:
        """The options that find the same labels again. The column goes by its plain name, as headers get respelled."""
        named = {name: value for name, value in asdict(self.settings.read).items() if value}
        column = self.content.label_column
        return named | {"label_column": plain_name(column or "label") if self.content.tasks is None else column}

    def standing(self) -> list[Action]:
        """With their labels spelled as the file spells them now."""
        respelled = cache(self.content.respelled)
        return [replace(action, verdict=action.verdict.renamed(respelled)) for action in super().standing()]

    def current(self, ids: Sequence[str]) -> dict[str, Query]:
        table = self.corpus(self.standing()).table
        rows = table.loc[table["id"].isin(ids), ["id", "text", "label", "votes"]].itertuples(index=False)
        return {id: Query(text, label, all(v.label == label for v in votes)) for id, text, label, votes in rows}

    def plan_fix(self, verdict: Accept, current: dict[str, Query]) -> tuple[list[Choice], list[Edit]]:
        if self.content.tasks is not None and not self.content.label_column:
            raise TempuraError("No task of this export has a label, so its control is unknown. Label the project.")
        joins = "+|" if reader_of(self.path) == ".yml" else "|" * (self.content.tasks is not None)
        marks = [mark for mark in joins if not any(mark in name for name in self.content.labels)]
        if held := [mark for mark in marks if any(mark in name for name in verdict.new_labels)]:
            raise TempuraError(f"In this file, {held[0]} joins two labels, so a new one cannot hold it. Rename it.")
        corpus, known = self.content.corpus, {*self.labels(), *verdict.new_labels}
        checked = []
        for choice in verdict.choices:
            names = sorted(set(corpus.split(choice.new_label))) or [""]
            if unknown := [name for name in names if name not in known]:
                raise unknown_label(unknown[0], known)
            checked.append(choice._replace(new_label=corpus.label_sep.join(names)))
        return checked, []

    def carry_out(self, action: Action) -> None:
        """The journal entry is the fix."""

    def settle(self) -> None:
        """No edit leaves this machine."""

    def take_back(self, action: Action, by: str) -> None:
        """If the file has since been given the fix, the old labels become an overlay in their turn."""
        reader = self._reader_for(action.scope) if isinstance(action.verdict, Accept) else None
        if reader and (restore := reader._restoring(action.id)).choices:
            self.store.record(restore, by, action.scope)
        self.store.mark_undone(action.id, by)

    def fixes(self) -> Fixes:
        """The fixes of every label column, not only of the one that is being read."""
        relabelling = [action for action in standing(self.store.actions()) if action.verdict.relabels]
        scopes = {action.scope["label_column"]: action.scope for action in relabelling if action.scope}
        fixes = Fixes([], [])
        for column, scope in (scopes | {self.scope()["label_column"]: self.scope()}).items():
            if not (reader := self._reader_for(scope)):
                lost = (action for action in relabelling if action.scope.get("label_column") == column)
                fixes.lapsed.extend(Fix(action, choice) for action in lost for choice in action.choices)
                continue
            # A fix of format 1 names no column, and belongs to the one that is being read.
            actions = [action for action in reader.standing() if action.scope or reader is self]
            corpus = reader.corpus(actions)
            now, given = corpus.table, reader.content.corpus.table
            fixes.lapsed.extend(lapsed(corpus, actions, self.by_id))
            if len(changed := now[(now["label"] != given["label"]) | (now["votes"] != given["votes"])]):
                options = replace(reader.settings.read, label_column=reader.content.label_column)
                fixes.columns.append((options, reader._as_typed(changed, actions)))
        return fixes

    def strays(self) -> list[Stray]:
        try:
            return strays(self.store, lambda: self.content.corpus)
        except TempuraError:  # the history of a file that is gone can still be listed
            return []

    def notes(self) -> list[str]:
        guessed = self._read[1].notes if self._read else ()
        return [*guessed, *(stray.note(self.name) for stray in self.strays()), *folder_writes.notes(self.store)]

    def take_over(self, path: Path) -> int:
        self.check()
        other = Store(path.expanduser().resolve().as_uri())
        if other.key == self.store.key or other.is_empty():
            raise TempuraError(f"Nothing is stored for another file at {path}. Give the path that it had.")
        with other.lock("edits"), self.store.lock("verdicts"):
            moved = len(other.actions())
            self.store.take_over(other.key)
        return moved

    def _stamped(self, progress: Progress = silent) -> tuple[object, Content]:
        try:
            statuses = {str(file): file.stat() for file in self.files()}
        except OSError as error:
            raise TempuraError(f"Cannot read {self.name} ({error.strerror}). Give a file or project:ID.") from None
        stamp = tuple((name, status.st_mtime_ns, status.st_size) for name, status in statuses.items())
        if self._read is None or self._read[0] != stamp:
            self._read = stamp, read_file(self.path, self.settings.read, progress)
        return self._read

    def _reader_for(self, scope: dict[str, str]) -> "FileOrigin | None":
        """The same file, read as it was when a verdict was given, unless it or that column is gone."""
        for reader in self, FileOrigin(self.path, replace(self.settings, read=ReadOptions(**scope))):
            with suppress(TempuraError):
                if scope.get("label_column", column := reader.scope()["label_column"]) == column:
                    return reader
        return None

    def _as_typed(self, fixed: pd.DataFrame, actions: Sequence[Action]) -> dict[str, str]:
        """The label of each fixed id. The corpus keeps a set of labels sorted, but it is written as it was typed."""
        typed: dict[tuple[str, str], str | None] = {}
        for action in actions:
            written = action.verdict.typed if isinstance(action.verdict, Accept) else []
            cells = {self.content.respelled(cell): cell for cell in written}
            typed |= {(choice.text, choice.new_label): cells.get(choice.new_label) for choice in action.choices}
        return {id: typed.get((text, label)) or label for id, text, label in fixed[["id", "text", "label"]].to_numpy()}

    def _restoring(self, id: int) -> Restore:
        table = self.content.corpus.table
        restore = restoring(self.content.corpus, self.standing(), id)
        held = table[table["id"].isin([choice.id for choice in restore.choices])]
        if len(shared := held[held["votes"].map(len) > 1]):
            raise TempuraError(
                f"The file already holds the fix of query {shared['id'].iloc[0]}, and its annotators' own labels are "
                "not stored. Put back the earlier file, and undo again."
            )
        return restore
