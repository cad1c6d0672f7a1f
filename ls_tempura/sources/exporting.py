"""A source's corrected data, its fixes, or a guideline, as the content of a file."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import pandas as pd

from ls_tempura.corpus.cells import as_text
from ls_tempura.corpus.columns import ReadOptions, plain_name
from ls_tempura.corpus.encoding import decode
from ls_tempura.corpus.frames import from_frame, row_ids
from ls_tempura.corpus.guessing import locate
from ls_tempura.corpus.logs import is_log
from ls_tempura.corpus.readers import read_bytes, read_folder, read_rasa_files, read_table, reader_of
from ls_tempura.corpus.saving import check_outputs, write_file
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import quoted
from ls_tempura.errors import TempuraError
from ls_tempura.exports import formats, losses
from ls_tempura.exports.editors import Changes
from ls_tempura.exports.formats import Export, note_on
from ls_tempura.exports.guideline import guideline
from ls_tempura.exports.relabelling import relabel_table
from ls_tempura.exports.rewriting import rewrite, rewrite_folder, with_label_column, zipped
from ls_tempura.progress import Progress, silent
from ls_tempura.review.overlay import Fix
from ls_tempura.sources import folder_writes
from ls_tempura.sources.file import FileOrigin, Fixes
from ls_tempura.sources.origin import Origin
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.studio.client import Json
from ls_tempura.studio.control import Control
from ls_tempura.studio.export import is_export, read_export, relabel_export
from ls_tempura.studio.tabular import as_table, left_out, without_ours
from ls_tempura.studio.tasks import OUR_COLUMNS

SUFFIXES = {
    **{".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".xlsx": "xlsx"},
    **{".json": "json", ".yml": "rasa", ".yaml": "rasa", ".md": "guideline"},
}
SAME = "same"
FORMATS = [SAME, *dict.fromkeys(SUFFIXES.values()), "tasks"]
STANDING, LAPSED, REPLACED = "standing", "no longer applies", "fixed again"
_TABLE_WRITERS: dict[str, Callable[[pd.DataFrame], Export]] = {
    "csv": formats.as_csv,
    "tsv": lambda table: formats.as_csv(table, "\t"),
    "jsonl": formats.as_json_lines,
    "xlsx": formats.as_xlsx,
}

T = TypeVar("T")


def format_of(output: Path, origin: Origin, history: bool = False) -> str:
    """The format that an output's ending stands for. A file's own ending stands for its own format."""
    suffix = output.suffix.lower()
    if isinstance(origin, FileOrigin) and suffix == origin.suffix and not history:
        return SAME
    if suffix and suffix not in SUFFIXES:
        raise TempuraError(f"No format ends in {output.suffix}. Use {', '.join(SUFFIXES)}, or give --format.")
    return SUFFIXES.get(suffix, "csv")


def export(origin: Origin, format: str = "", history: bool = False, progress: Progress = silent) -> Export:
    """The data with its fixes or, with `history`, a row for each fix. No format means a CSV table in UTF-8."""
    if (format or "csv") not in (known := _TABLE_WRITERS if history else FORMATS):
        raise TempuraError(f"That export has no format {format!r}. Choose from {', '.join(known)}.")
    origin.catch_up(progress)
    if isinstance(origin, FileOrigin) and not history and format != "guideline":
        return _of_file(origin, format)
    lapsed = origin.fixes().lapsed if isinstance(origin, FileOrigin) else origin.lapsed()
    fixes = _history(origin, lapsed)
    standing = fixes[fixes["state"] == STANDING]
    if history:
        made = _TABLE_WRITERS[format or "csv"](fixes)
    elif format == "guideline":
        own = standing[standing["action"].isin([action.id for action in origin.standing()])]
        analysis = origin.state(progress).analyse(progress, None)
        made = Export.of(guideline(analysis, own[["id", "label", "new_label"]].itertuples(index=False)))
    else:
        assert isinstance(origin, ProjectOrigin)
        tasks, control = list(origin.project.tasks(progress=progress)), origin.mirror.live_control()
        made = _of_tasks(tasks, control, origin.read(progress), "csv" if format in ("", SAME) else format)
    return made.after(*_report(origin, len(standing), lapsed, are_written=not history and format != "guideline"))


def write(origin: Origin, output: Path, format: str, history: bool, progress: Progress = silent) -> Export:
    """Export to a path, by default in the format of its ending."""
    check_outputs(output, inputs=origin.files() if isinstance(origin, FileOrigin) else [])
    made = export(origin, format or format_of(output, origin, history), history, progress)
    write_file(output, made.content)
    return made


def write_in_place(origin: Origin, progress: Progress = silent) -> Export:
    """Put a file's fixes into the file itself, unless something else changes it meanwhile."""
    if not isinstance(origin, FileOrigin):
        raise TempuraError("A project's fixes are already in Label Studio. Use -o to write a copy.")
    if origin.path.is_dir():
        return _folder_in_place(origin, progress)
    origin.catch_up(progress)
    before = read_bytes(origin.path)
    made = _of_file(origin, SAME, in_place=True)
    if made.content != before:
        write_file(origin.path, made.content, expected=before)
    return made


def _of_file(origin: FileOrigin, format: str, in_place: bool = False) -> Export:
    """In its own format, the file itself with its fixes. In any other, its table."""
    if (path := origin.path).is_dir():
        return _of_folder(origin, format)
    fixes, content = _with_fixes(origin, read_bytes)
    table = read_table(path, origin.settings.read, content)
    if len(fixes.columns) == 1 and is_log(path, origin.settings.read):
        fixes = _on_every_row(fixes, origin.content.corpus, table)
    own, is_new = _own_format(path, table), any(not options.label_column for options, _ in fixes.columns)
    is_plain_csv = own == "csv" and not is_export(table) and set(OUR_COLUMNS).isdisjoint(table)
    is_own, added = format in (SAME, own) or (not format and is_plain_csv), "Added the column 'label'." * is_new
    if is_new and is_own and (widened := with_label_column(path, content, table)):
        content = widened
    elif is_new or not is_own:
        if format == SAME and (in_place or own not in _TABLE_WRITERS):
            raise TempuraError(
                f"{origin.name} has no label column to write to. Export it with -o as CSV, which adds one."
            )
        if is_new:
            table["label"] = pd.Series("", table.index, object)
        return _converted(origin, [content], table, fixes, own if format == SAME else format or "csv").after(added)
    for options, labels in fixes.columns:
        table = read_table(path, options, content)
        content = rewrite(path, content, table, _changes(table, options, labels))
    if not format and content != (text := decode(content)).encode():
        content = text.encode("utf-8-sig")  # the mark makes Excel read it rightly
    applied = sum(len(labels) for _, labels in fixes.columns)
    return Export(content).after(added, *_report(origin, applied, fixes.lapsed), _note_on_slots(origin, table, fixes))


def _note_on_slots(origin: FileOrigin, table: pd.DataFrame, fixes: Fixes) -> str:
    """Alexa and Lex declare slots for each intent, and a fix moves only the example."""
    queries, fixed = origin.content.corpus.table, [id for _, labels in fixes.columns for id in labels]
    spans = queries["spans"][queries["id"].isin(fixed)] if "is_grouped" in table.attrs else ()
    slots = sorted({span.label for own in spans for span in own})
    return note_on("If your bot declares slots for each intent, check those of the moved examples:", slots)


def _of_folder(origin: FileOrigin, format: str) -> Export:
    """In its own format, a zip of the NLU files with their fixes."""
    fixes, contents = _with_fixes(origin, read_rasa_files)
    table = read_folder(origin.path, contents)
    if format != SAME:
        return _converted(origin, list(contents.values()), table, fixes, format or "csv")
    steps, notes = _folder_steps(origin, contents, table, fixes)
    return Export(zipped(origin.path, contents | dict(steps))).after(*notes)


def _folder_in_place(origin: FileOrigin, progress: Progress) -> Export:
    with origin.store.lock("edits"):
        earlier = folder_writes.resume(origin.store, origin.path)
        origin.catch_up(progress)
        fixes, contents = _with_fixes(origin, read_rasa_files)
        steps, notes = _folder_steps(origin, contents, read_folder(origin.path, contents), fixes)
        folder_writes.write(origin.store, origin.path, contents, steps)
    names = dict.fromkeys(file.relative_to(origin.path).as_posix() for file, _ in steps)
    return Export(b"").after(earlier, *notes, note_on("Changed", names))


def _folder_steps(
    origin: FileOrigin, contents: dict[Path, bytes], table: pd.DataFrame, fixes: Fixes
) -> tuple[list[tuple[Path, bytes]], list[str]]:
    if any(plain_name(options.label_column) != "label" for options, _ in fixes.columns):
        raise TempuraError("Only a Rasa folder's intents can be fixed in it. Export its other columns as CSV.")
    changes = {cell: new for reading in fixes.columns for cell, new in relabel_table(table, *reading).items()}
    return rewrite_folder(origin.path, contents, table, changes), list(_report(origin, len(changes), fixes.lapsed))


def _with_fixes(origin: FileOrigin, read: Callable[[Path], T]) -> tuple[Fixes, T]:
    """The fixes, and the content that they apply to."""
    revision, fixes, content = origin.catch_up(), origin.fixes(), read(origin.path)
    if origin.catch_up() != revision:
        raise TempuraError(f"{origin.name} changed while it was being read. Export it again.")
    return fixes, content


def _on_every_row(fixes: Fixes, log: Corpus, table: pd.DataFrame) -> Fixes:
    """A log's query has the id of its first row, but its label goes to every row with its text."""
    ((options, labels),) = fixes.columns
    by_text = {text: labels[id] for id, text in log.table[["id", "text"]].to_numpy() if id in labels}
    texts = map(as_text, table.iloc[:, locate(table, options)["text"]].tolist())
    rows = zip(row_ids(table, options).tolist(), texts, strict=True)
    return fixes._replace(columns=[(options, {id: by_text[text] for id, text in rows if text in by_text})])


def _own_format(path: Path, table: pd.DataFrame) -> str:
    """The name of the format that a file is in, or `SAME` if only a file of its kind can be exported in it."""
    if "separator" in table.attrs:
        return "tsv" if table.attrs["separator"] == "\t" else "csv"
    if reader_of(path) in (".json", ".jsonl") and path.suffix.lower() != ".json":
        return "json" if table.attrs["is_one_value"] else "jsonl"
    return SUFFIXES.get(path.suffix.lower(), SAME)


def _changes(table: pd.DataFrame, options: ReadOptions, labels: Mapping[str, str]) -> Changes:
    return (relabel_export if is_export(table) else relabel_table)(table, options, labels)


def _converted(origin: FileOrigin, contents: list[bytes], table: pd.DataFrame, fixes: Fixes, format: str) -> Export:
    """A file in another format than its own."""
    options, notes, applied = origin.settings.read, losses.unread(origin.path, contents, table), 0
    holds_one_column = format == "rasa" or (is_export(table) and format in _TABLE_WRITERS)
    for reading, labels in fixes.columns:
        is_other = reading.label_column != origin.content.label_column
        if is_other and (holds_one_column or read_table(origin.path, reading, contents[0]).attrs != table.attrs):
            notes.append(f"Left out the fixes of {reading.label_column!r}. Name it with --label-column to get them.")
            continue
        for place, value in _changes(table, reading, labels).items():
            table.iat[place] = value
        applied += len(labels)
    if is_export(table):
        made = _of_tasks(*read_export(table, options)[:2], origin.read(), format)
    else:
        made = _of_table(table.drop(columns=list(OUR_COLUMNS), errors="ignore"), options, format)
    return made.after(*_report(origin, applied, fixes.lapsed), *notes)


def _of_table(table: pd.DataFrame, options: ReadOptions, format: str) -> Export:
    places, ids = locate(table, options), row_ids(table, options)
    corpus = _as_written(table, options) if format not in _TABLE_WRITERS else None
    repeats = table.columns.to_series().groupby(level=0).cumcount()
    table.columns = pd.Index([f"{name}.{number}" if number else name for name, number in repeats.items()])
    if corpus is None:
        return _TABLE_WRITERS[format](table)
    data = table.drop(columns=[table.columns[places[role]] for role in ("text", "label") if role in places])
    if format == "rasa":
        return formats.as_rasa(corpus).after(note_on("Left out the columns", (c for c in data if c != "spans")))
    return formats.as_tasks(corpus, data.set_axis(pd.Index(ids)))


def _as_written(table: pd.DataFrame, options: ReadOptions) -> Corpus:
    """A table's corpus with each label as its cell has it. Votes are still counted whatever their spelling."""
    usual, written = from_frame(table, options), from_frame(table, options, respell=False)
    return usual.assign(label=written.table["label"].where(usual.table["votes"].map(len) < 2, usual.table["label"]))


def _of_tasks(tasks: list[Json], control: Control, corpus: Corpus, format: str) -> Export:
    tasks = list(map(without_ours, tasks))
    if format in ("json", "tasks"):
        return formats.as_json(tasks)
    table, notes = as_table(tasks, control, corpus), left_out(tasks, control, corpus, keeps_spans=format == "rasa")
    if format == "rasa":
        others = (name for name in table if name not in ("text", "label"))
        return formats.as_rasa(corpus).after(*notes, note_on("Left out the columns", others))
    return _TABLE_WRITERS[format](table).after(*notes, formats.note_on_votes(corpus))


def _history(origin: Origin, lapsed: list[Fix]) -> pd.DataFrame:
    """A row for each fix that was asked for, oldest first, with what became of it."""
    gone, later, rows = {(action.id, choice.id) for action, choice in lapsed}, set(), []
    for action in reversed([action for action in origin.store.actions() if action.verdict.relabels]):
        made = {choice.id for choice in action.choices}
        for choice in reversed(action.verdict.choices):
            query = action.scope.get("label_column"), choice.id, choice.text
            if choice.id not in made or action.undone:
                state = "failed" if action.state == "partial" else action.state
            else:
                state = LAPSED if (action.id, choice.id) in gone else REPLACED if query in later else STANDING
                later.add(query)
            rows.append((action.id, action.at, action.reviewer, *choice, action.undone, state, query[0] or ""))
    columns = ["action", "at", "reviewer", "id", "text", "label", "new_label", "undone", "state", "column"]
    return pd.DataFrame(rows[::-1], columns=columns).astype({"undone": bool})


def _report(origin: Origin, applied: int, lapsed: list[Fix], are_written: bool = True) -> Iterator[str]:
    fixes = f"{applied:,} {'fix' if applied == 1 else 'fixes'}"
    yield f"Applied {fixes}." if are_written else f"The source has {fixes} in force."
    yield from origin.notes()
    scope = origin.scope()
    if isinstance(origin, FileOrigin) and any(a.verdict.relabels and not a.scope for a in origin.standing()):
        yield (
            f"Fixes made with release 0.2 name no column, so they count for {scope['label_column']!r}. "
            "If you gave them with --label-column, export with that option too."
        )
    for action, (id, text, label, new_label) in lapsed:
        fix = f"The fix of query {id}, {quoted(text)}, from {label!r} to {new_label!r} (action {action.id})"
        unlike = [
            name
            for name in ("text_column", "label_sep", "speaker")
            if action.scope.get(name) not in (None, scope.get(name))
        ]
        options = shlex.join(part for name in unlike for part in (f"--{name.replace('_', '-')}", action.scope[name]))
        yield f"{fix} no longer applies: its text or label has changed, or it is gone." + (
            f" It was given with {options}, so it may apply with that again." * bool(options)
        )
