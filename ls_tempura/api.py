"""The way in from Python. The modules for files and projects are imported only when needed, since that is slow."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ls_tempura.analysis.analysis import Analysis, analysis_of
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.frames import from_frame
from ls_tempura.errors import TempuraError
from ls_tempura.language.models import Language
from ls_tempura.language.slots import read_slots, word_lists
from ls_tempura.settings import Settings

if TYPE_CHECKING:
    from ls_tempura.sources.source import Source


def analyze(source: pd.DataFrame | pd.Series | list[str] | str | PathLike[str], **options: Any) -> Analysis:
    """Analyse a table, some texts, a file or "project:ID". The options are the command line's:

    :param model: A spaCy pipeline's name or path, or "none", if not the one for the queries' language.
    :param encoder: A sentence encoder, if not the one that suits them.
    :param dask: The address of a Dask scheduler, to parse and embed on its workers.
    :param slots: Your own entity types with their words, or the path of a YAML file of them.
    :param patterns: Named patterns to use as "@name", beside those saved for the source.
    :param text_column: Where the usual names do not find it. Likewise `label_column` and the rest, and `label_sep`.
    :param speaker: Whose turns of Label Studio's dialogues are the queries, if not the user's.
    :raises TempuraError: For bad input, with its cause and remedy.
    """
    if isinstance(source, str | PathLike):
        return open(source, **options).analysis()
    settings = _settings(**options)
    frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame({"text": source})
    corpus = replace(from_frame(frame, settings.read), index=frame.index)
    return analysis_of(corpus, settings.language, slots=settings.slots, patterns=settings.patterns)


def open(source: str | PathLike[str], **options: Any) -> "Source":
    """A file or "project:ID", to analyse, review, sync and export. It takes the options of `analyze`."""
    from ls_tempura.sources.opening import open_origin
    from ls_tempura.sources.source import Source

    if not isinstance(source, str | PathLike):
        raise TempuraError("Verdicts are stored for a file or a project. Save the table, or pass it to `analyze`.")
    origin = open_origin(fspath(source), _settings(**options))
    origin.check()
    return Source(origin)


def export(
    source: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    format: str = "",
    history: bool = False,
    in_place: bool = False,
    **options: Any,
) -> tuple[str, ...]:
    """Short for `open(source, **options).export(output)`."""
    return open(source, **options).export(output, format=format, history=history, in_place=in_place)


def check(
    path: str | PathLike[str], baseline: str | PathLike[str] | None = None, *, update: bool = False, **options: Any
) -> pd.DataFrame:
    """A file's flags that are not in its baseline. `update` first writes them all to it."""
    from ls_tempura.sources.baseline import check

    return check(path, baseline, update, _settings(**options))


def _settings(
    model: str = "",
    encoder: str = "",
    dask: str = "",
    slots: Mapping[str, Sequence[str]] | str | PathLike[str] | None = None,
    patterns: Mapping[str, str] | None = None,
    **columns: str,
) -> Settings:
    columns = {name: value for name, value in columns.items() if value is not None}
    if unknown := columns.keys() - {field.name for field in fields(ReadOptions)}:
        raise TempuraError(f"There is no option {min(unknown)!r}. `help(ls_tempura.analyze)` lists them.")
    lists = read_slots(Path(slots)) if isinstance(slots, str | PathLike) else word_lists(slots or {}, "`slots`")
    return Settings(ReadOptions(**columns), Language(model, encoder, dask), lists, dict(patterns or {}))
