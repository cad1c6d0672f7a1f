"""Stores diagnostic sets and their runs: in files, in projects, and in the stored state of a source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, reduce
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd

from ls_tempura.corpus.readers import naming, read_text
from ls_tempura.corpus.records import parse_json_lines
from ls_tempura.corpus.saving import write_file
from ls_tempura.corpus.writers import to_json_lines
from ls_tempura.diagnostics.cases import renamed, to_cases, to_set
from ls_tempura.diagnostics.runs import Run
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.review.verdicts import Label, Rename
from ls_tempura.sources.opening import names_project, open_origin, open_project
from ls_tempura.sources.origin import Origin
from ls_tempura.studio import sets
from ls_tempura.studio.client import Studio
from ls_tempura.studio.model import Backend

KEPT_RUNS = 20  # for each set, which bounds the stored state


def read_set(name: str | PathLike[str], label_column: str = "", progress: Progress = silent) -> pd.DataFrame:
    """A set, or a saved run, from a JSON Lines file or from "project:ID"."""
    if names_project(fspath(name)):
        return to_set(sets.fetch(open_project(fspath(name)).project, label_column, progress))
    return to_set(read_json_lines(Path(name)))


def read_run(path: str | PathLike[str]) -> Run:
    """A run whose results `write_set` saved."""
    cases = read_set(path)
    if "prediction" not in cases:
        raise TempuraError(f"{path} holds no predictions. Save a run with `diagnose run -o`.")
    return Run(cases)


def write_set(cases: pd.DataFrame, path: str | PathLike[str]) -> None:
    write_file(Path(path), to_json_lines(to_cases(cases)))


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    lines = read_text(path.expanduser()).split("\n")
    with naming(path):
        return list(parse_json_lines(lines, dict))


def label_config(cases: pd.DataFrame, like: str = "") -> str:
    """The labelling config of the project `like`, or else a plain one with the set's labels."""
    return open_project(like).project.details()["label_config"] if like else sets.plain_config(cases["expected"])


def backend_for(url: str, cases: pd.DataFrame, like: str = "", label_column: str = "", **options: Any) -> Backend:
    """The ML backend at `url`, to be called as the project `like` would call it, or else with a plain config."""
    if not like:
        return Backend(url, config=label_config(cases), label_column=label_column, **options)
    details = open_project(like).project.details()
    project = f"{details['id']}.{int(datetime.fromisoformat(details['created_at']).timestamp())}"
    return Backend(url, config=details["label_config"], label_column=label_column, project=project, **options)


def send_set(cases: pd.DataFrame, like: str = "", title: str = "Diagnostic set", label_column: str = "") -> str:
    """Make a project of the set, with the config of the project `like`. Returns its address."""
    return sets.send(Studio.from_environment(), title, label_config(cases, like), label_column, to_cases(cases)).url


def with_new_names(cases: pd.DataFrame, name: str, progress: Progress = silent) -> pd.DataFrame:
    """The set, expecting the names that its labels have now in the source `name`."""
    source = open_origin(name)
    source.read(progress)  # which notices a rename in bulk
    return renamed(cases, _new_names(source)(0))


def _new_names(source: Origin) -> Callable[[int], Callable[[str], str]]:
    """For an action's id, what became of a label since: it may have been renamed, or merged into another.

    Moving a label's queries merges it only if no query has it now. A merge that is undone does not count.
    """
    actions = [action for action in source.store.actions() if not action.undone and action.state != "failed"]
    steps = {action.id: action.verdict.new_name for action in actions if isinstance(action.verdict, Rename)}
    if moves := {a.id: a.verdict.move for a in actions if isinstance(a.verdict, Label) and a.verdict.move}:
        corpus = source.read()
        in_use = {label for cell in corpus.table["label"].unique() for label in corpus.split(cell)}
        last = {move.old: id for id, move in sorted(moves.items()) if source.renaming(id)(move.old) not in in_use}
        split = {move.old for move in moves.values() if move.old in last and move.new != moves[last[move.old]].new}
        steps |= {id: moves[id].of for old, id in last.items() if old not in split}  # a split label has no one heir

    def since(start: int) -> Callable[[str], str]:
        return cache(
            lambda cell: reduce(lambda name, id: steps[id](name), [id for id in sorted(steps) if id > start], cell)
        )

    return since


class StoredSets:
    """A source's named sets, each with its latest runs.

    Each is stored as it was made, with the id of the source's last action, and is read with the labels' present names.
    """

    def __init__(self, source: Origin) -> None:
        self._source, self._store = source, source.store

    def names(self) -> list[str]:
        return sorted(self._sets())

    def check_unused(self, name: str) -> None:
        if name in self._sets():
            raise TempuraError(f"There is a set named {name[:80]!r} already. Delete it, or choose another name.")

    def describe(self, name: str) -> dict[str, Any]:
        """A set's name, its size, and the pass rate of its latest run."""
        latest = next(iter(self.runs(name, 1).values()), None)
        return {
            "name": name,
            "queries": len(_named(self._sets(), name)["cases"]),
            "pass_rate": latest and latest.pass_rate,
        }

    def save(self, name: str, cases: pd.DataFrame) -> None:
        """Store a set. One that replaces another starts with no runs."""
        if not name.strip():
            raise TempuraError("A set needs a name. Give it one.")
        with self._editing() as kept:
            kept[name] = {"cases": to_cases(cases), "runs": {}, "since": self._last_action()}

    def load(self, name: str) -> pd.DataFrame:
        entry = _named(self._sets(), name)
        return renamed(to_set(entry["cases"]), _new_names(self._source)(entry["since"]))

    def forget(self, name: str) -> None:
        with self._editing() as kept:
            kept.pop(name, None)

    def record(self, name: str, run: Run) -> None:
        with self._editing() as kept:
            entry = _named(kept, name)
            if run.cases["text"].tolist() != [case["text"] for case in entry["cases"]]:
                raise TempuraError(f"The set {name!r} changed during the run. Run it again.")
            latest = datetime.now(UTC).isoformat(), (run.model, run.cases["prediction"].tolist(), self._last_action())
            entry["runs"] = dict([latest, *entry["runs"].items()][:KEPT_RUNS])

    def runs(self, name: str, count: int = KEPT_RUNS) -> dict[str, Run]:
        """A set's runs by the time at which each was recorded, newest first."""
        entry, new_names = _named(self._sets(), name), _new_names(self._source)
        cases, kept = renamed(to_set(entry["cases"]), new_names(entry["since"])), [*entry["runs"].items()][:count]
        return {
            at: Run(cases.assign(prediction=[*map(new_names(since), answers)]), model)
            for at, (model, answers, since) in kept
        }

    def _last_action(self) -> int:
        return max((action.id for action in self._store.actions()), default=0)

    def _sets(self) -> dict[str, Any]:
        """Sets of format 1 share one action's id, which is kept apart."""
        kept, since = dict(self._store.fact("diagnostic_sets", {})), self._store.fact("diagnostic_sets_since", 0)
        for entry in kept.values():
            entry.setdefault("since", since)
            entry["runs"] = {at: [*run, since][:3] for at, run in entry["runs"].items()}
        return kept

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Any]]:
        with self._store.lock("diagnostic_sets"):
            yield (kept := self._sets())
            self._store.remember(diagnostic_sets=kept)


def _named(kept: dict[str, Any], name: str) -> Any:
    if name not in kept:
        raise TempuraError(f"There is no set named {name[:80]!r}. Build it first.")
    return kept[name]
