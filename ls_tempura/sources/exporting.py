"""A source's corrected data, its fixes, or a guideline, as the content of a file."""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ls_tempura.corpus.limits import skip_notes
from ls_tempura.corpus.readers import read_table
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.exports import formats
from ls_tempura.exports.formats import Export
from ls_tempura.exports.guideline import guideline
from ls_tempura.exports.rewriting import Rewritten
from ls_tempura.progress import Progress, silent
from ls_tempura.sources.file import FileOrigin
from ls_tempura.sources.origin import Origin
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.studio.client import Json
from ls_tempura.studio.config import Control
from ls_tempura.studio.export import read_export
from ls_tempura.studio.tasks import OUR_COLUMNS, VERSION, read_task, submitted

SUFFIXES = {
    **{".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".xlsx": "xlsx"},
    **{".json": "json", ".yml": "rasa", ".yaml": "rasa", ".md": "guideline"},
}
FORMATS = list(dict.fromkeys(SUFFIXES.values()))
_PLAIN = {"from_name": "label", "to_name": "text", "type": "choices"}
_TABLE_WRITERS: dict[str, Callable[[pd.DataFrame], Export]] = {
    "csv": formats.as_csv,
    "tsv": lambda table: formats.as_csv(table, "\t"),
    "jsonl": formats.as_json_lines,
    "xlsx": formats.as_xlsx,
}


def format_of(path: Path | None) -> str:
    if path and path.suffix and path.suffix.lower() not in SUFFIXES:
        raise TempuraError(f"No format ends in {path.suffix}. Use {', '.join(SUFFIXES)}, or give --format.")
    return SUFFIXES.get(path.suffix.lower(), "csv") if path else "csv"


def export(source: Origin, format: str = "csv", history: bool = False, progress: Progress = silent) -> Export:
    """The data with its fixes and without our columns or, with `history`, a row for each fix."""
    if format not in (known := _TABLE_WRITERS if history else FORMATS):
        raise TempuraError(f"That export has no format {format!r}. Choose from {', '.join(known)}.")
    if history:
        return _TABLE_WRITERS[format](_fixes(source))
    if format == "guideline":
        standing = _fixes(source).query("not undone")[["id", "label", "new_label"]]
        return Export.of(guideline(source.state(progress).analyse(progress), standing.itertuples(index=False)))
    corpus = source.read(progress)
    if format == "rasa":
        return formats.as_rasa(corpus)
    if isinstance(source, FileOrigin) and source.content.tasks is None:
        return _from_table(source, corpus, format)
    return _from_tasks(source, corpus, format, progress)


def _from_table(source: FileOrigin, corpus: Corpus, format: str) -> Export:
    file = Rewritten(source.path, source.settings.read, _fixed(source, corpus))
    table = file.table.drop(columns=list(OUR_COLUMNS), errors="ignore")
    own_format = "separator" in table.attrs and ("tsv" if table.attrs["separator"] == "\t" else "csv")
    if table.shape == file.table.shape and format == own_format:
        return Export(file.content())
    repeats = table.columns.to_series().groupby(level=0).cumcount()
    table.columns = pd.Index([f"{name}.{number}" if number else name for name, number in repeats.items()])
    if format != "json":
        return _TABLE_WRITERS[format](table)
    ours = [file.table.columns[file.places[role]] for role in ("text", "label", "annotator") if role in file.places]
    data = table.drop(columns=ours).rename(columns={"text": "text_data"})
    others = dict(zip(file.ids, formats.exact_records(data), strict=True))
    tasks = [
        {
            "data": others[id] | {"text": text},
            "annotations": [{"result": [_PLAIN | {"value": {"choices": corpus.split(label)}}]}] if label else [],
        }
        for id, text, label in corpus.table[["id", "text", "label"]].to_numpy()
    ]
    voted = corpus.table["id"][corpus.table["votes"].map(len) > 1]
    lost = formats.note_on("Several annotators' labels became their majority's, or none in a tie, in ids", voted)
    return _as_json(tasks, lost, *skip_notes(corpus.skipped))


def _from_tasks(source: Origin, corpus: Corpus, format: str, progress: Progress) -> Export:
    tasks, control = _tasks(source, corpus, progress)
    for task in tasks:
        task["data"] = {key: value for key, value in task["data"].items() if key not in OUR_COLUMNS}
        listed = task.get("predictions") or ()
        task["predictions"] = [p for p in listed if isinstance(p, dict) and p.get("model_version") != VERSION]
    if format == "json":
        return _as_json(tasks)
    data = pd.DataFrame([task["data"] for task in tasks], [str(task["id"]) for task in tasks], dtype=object)
    queries = corpus.table.set_index("id")[["text", "label", *["prediction"] * bool(corpus.model)]]
    data = data.drop(columns=control.text_key, errors="ignore")
    data = data.rename(columns={name: f"{name}_data" for name in ("id", *queries)})
    skipped = [read_task(task, control) for task in tasks if str(task["id"]) not in queries.index]
    unread = {name: {task.id: getattr(task, name) for task in skipped} for name in ("text", "label")}
    table = queries.join(data, how="right").fillna(unread)
    return _TABLE_WRITERS[format](table.reset_index(names="id"))


def _tasks(source: Origin, corpus: Corpus, progress: Progress) -> tuple[list[Json], Control]:
    """As Label Studio has them, with the fixes of a file made in its annotations."""
    options = source.settings.read
    if isinstance(source, ProjectOrigin):
        return list(source.project.tasks(progress=progress)), source.mirror.live_control()
    assert isinstance(source, FileOrigin)
    tasks, control, _ = read_export(read_table(source.path, options), options)
    fixed = _fixed(source, corpus)
    for task in (task for task in tasks if str(task["id"]) in fixed):
        _relabel(task, control, fixed[str(task["id"])])
    return tasks, control


def _relabel(task: Json, control: Control, label: str) -> None:
    """Change each annotation that gives a label. If none does, the last gets it, or a new one."""
    if not submitted(task):
        task["annotations"] = [*(task.get("annotations") or ()), {"result": []}]
    annotations, new = submitted(task), control.region(label)
    regions = [
        region for annotation in annotations for region in annotation.get("result") or () if control.owns(region)
    ]
    for region in regions:
        region["value"] |= new["value"]
    if not regions:
        annotations[-1]["result"] = [*(annotations[-1].get("result") or ()), new]


def _fixed(source: FileOrigin, corpus: Corpus) -> dict[str, str]:
    """The label of each id whose label or votes differ from the file's."""
    now, given = corpus.table, source.content.corpus.table
    changed = now[(now["label"] != given["label"]) | (now["votes"] != given["votes"])]
    return dict(zip(changed["id"], changed["label"], strict=True))


def _fixes(source: Origin) -> pd.DataFrame:
    actions = (action for action in source.store.actions() if action.verdict.relabels)
    rows = [(a.id, a.at, a.reviewer, *choice, a.undone) for a in actions for choice in a.choices]
    columns = ["action", "at", "reviewer", "id", "text", "label", "new_label", "undone"]
    return pd.DataFrame(rows, columns=columns).astype({"undone": bool})


def _as_json(tasks: list[Json], *notes: str) -> Export:
    return Export.of(json.dumps(tasks, ensure_ascii=False, indent=1) + "\n", *notes)
