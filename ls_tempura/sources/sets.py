"""Stores diagnostic sets and their runs: in files, in projects, and in the stored state of a source."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.readers import naming, read_text
from ls_tempura.corpus.records import parse_json_lines
from ls_tempura.corpus.saving import write_file
from ls_tempura.corpus.writers import to_json_lines, to_records
from ls_tempura.diagnostics.cases import to_set
from ls_tempura.diagnostics.runs import Model, Run, looking_up
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.sources.opening import names_project, open_origin, open_project
from ls_tempura.sources.origin import Origin
from ls_tempura.sources.reader import read_file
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
    write_file(Path(path), to_json_lines(to_records(cases)))


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    lines = read_text(path.expanduser()).split("\n")
    with naming(path):
        return list(parse_json_lines(lines, dict))


def read_predictions(path: str | PathLike[str]) -> Model:
    """The model whose answers are in a file: its `prediction` column, or else its `label`."""
    table = read_file(Path(path).expanduser(), ReadOptions()).corpus.table
    answered = [name for name in ("prediction", "label") if (table[name] != "").any()]
    if not answered:
        raise TempuraError(f"{path} holds no predictions. Give it the columns text and prediction.")
    return looking_up(zip(table["text"], table[answered[0]], strict=True))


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
    return sets.send(Studio.from_environment(), title, label_config(cases, like), label_column, to_records(cases)).url


def with_new_names(cases: pd.DataFrame, name: str, progress: Progress = silent) -> pd.DataFrame:
    """The set, expecting the names that its labels have now in the source `name`."""
    source = open_origin(name)
    source.read(progress)  # which notices a rename in bulk
    return cases.assign(expected=cases["expected"].map(source.renaming()))


class StoredSets:
    """A source's named sets, each with its latest runs."""

    def __init__(self, source: Origin) -> None:
        self._source, self._store = source, source.store

    def names(self) -> list[str]:
        return sorted(self._sets())

    def check_unused(self, name: str) -> None:
        if name in self._sets():
            raise TempuraError(f"There is a set named {name[:80]!r} already. Delete it, or choose another name.")

    def describe(self, name: str) -> dict[str, Any]:
        """A set's name, its size, and the pass rate of its latest run."""
        latest = next(iter(self.runs(name).values()), None)
        return {"name": name, "queries": len(self.load(name)), "pass_rate": latest and latest.pass_rate}

    def save(self, name: str, cases: pd.DataFrame) -> None:
        """Store a set. One that replaces another starts with no runs."""
        if not name.strip():
            raise TempuraError("A set needs a name. Give it one.")
        with self._editing() as kept:
            kept[name] = {"cases": to_records(cases), "runs": {}}

    def load(self, name: str) -> pd.DataFrame:
        return to_set(_named(self._sets(), name)["cases"])

    def forget(self, name: str) -> None:
        with self._editing() as kept:
            kept.pop(name, None)

    def record(self, name: str, run: Run) -> None:
        with self._editing() as kept:
            entry = _named(kept, name)
            if run.cases["text"].tolist() != [case["text"] for case in entry["cases"]]:
                raise TempuraError(f"The set {name!r} changed during the run. Run it again.")
            latest = datetime.now(UTC).isoformat(), (run.model, run.cases["prediction"].tolist())
            entry["runs"] = dict([latest, *entry["runs"].items()][:KEPT_RUNS])

    def runs(self, name: str) -> dict[str, Run]:
        """A set's runs by the time at which each was recorded, newest first."""
        entry = _named(self._sets(), name)
        cases = to_set(entry["cases"])
        return {at: Run(cases.assign(prediction=answers), model) for at, (model, answers) in entry["runs"].items()}

    def _sets(self) -> dict[str, Any]:
        """The stored sets, with any labels that were renamed since under their new names."""
        kept = dict(self._store.fact("diagnostic_sets", {}))
        renamed = self._source.renaming(self._store.fact("diagnostic_sets_since", 0))
        for entry in kept.values():
            entry["cases"] = [case | {"expected": renamed(case["expected"])} for case in entry["cases"]]
            entry["runs"] = {at: (model, [*map(renamed, answers)]) for at, (model, answers) in entry["runs"].items()}
        return kept

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Any]]:
        with self._store.lock("diagnostic_sets"):
            since = max((action.id for action in self._store.actions()), default=0)
            yield (kept := self._sets())
            self._store.remember(diagnostic_sets=kept, diagnostic_sets_since=since)


def _named(kept: dict[str, Any], name: str) -> Any:
    if name not in kept:
        raise TempuraError(f"There is no set named {name[:80]!r}. Build it first.")
    return kept[name]
