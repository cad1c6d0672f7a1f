"""The way in from Python. Each function imports the workspace only when it needs it, since that is slow."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path

import pandas as pd

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.frames import from_frame
from ls_tempura.corpus.saving import check_outputs, write_file
from ls_tempura.language.models import Language
from ls_tempura.language.slots import read_slots, word_lists
from ls_tempura.settings import Settings


def analyze(
    source: pd.DataFrame | pd.Series | list[str] | str | PathLike[str],
    *,
    model: str = Language.model,
    encoder: str = "",
    dask: str = "",
    slots: Mapping[str, Sequence[str]] | str | PathLike[str] | None = None,
    patterns: Mapping[str, str] | None = None,
    **columns: str,
) -> Analysis:
    """Analyse a table, some texts, a file or "project:ID".

    :param model: A spaCy pipeline's name or path.
    :param encoder: A sentence encoder, if not the one that suits the pipeline's language.
    :param dask: The address of a Dask scheduler, to parse and embed on its workers.
    :param slots: Your own entity types with their words, or the path of a YAML file of them.
    :param patterns: Named patterns to use as "@name", beside those saved for the source.
    :param columns: `text_column`, `label_column` and the like, where the usual names do not find them; `label_sep`.
    :raises TempuraError: For bad input, with its cause and remedy.
    """
    lists = read_slots(Path(slots)) if isinstance(slots, str | PathLike) else word_lists(slots or {}, "`slots`")
    settings = Settings(ReadOptions(**columns), Language(model, encoder, dask), lists)
    if not isinstance(source, str | PathLike):
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame({"text": source})
        corpus = replace(from_frame(frame, settings.read), index=frame.index)
        return Analysis(corpus, settings.language, slots=lists, patterns=patterns)
    from ls_tempura.sources.opening import open_source

    reading = open_source(fspath(source), settings).reading()
    return replace(reading, patterns={**reading.patterns, **(patterns or {})}).analyse()


def export(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    format: str = "",
    history: bool = False,
    model: str = Language.model,
    **columns: str,
) -> tuple[str, ...]:
    """Write a source with its fixes, in the format that `output` ends in. Returns notes on what that cannot hold."""
    from ls_tempura.sources import exporting, opening

    path, opened = Path(output), opening.open_source(fspath(source), Settings(ReadOptions(**columns), Language(model)))
    check_outputs(path, inputs=[fspath(source)])
    made = exporting.export(opened, format or exporting.format_of(path), history)
    write_file(path, made.content)
    return made.notes


def check(
    path: str | PathLike[str],
    baseline: str | PathLike[str] | None = None,
    *,
    update: bool = False,
    model: str = Language.model,
    **columns: str,
) -> pd.DataFrame:
    """A file's flags that are not in its baseline. `update` first writes them all to it."""
    from ls_tempura.sources.baseline import check

    return check(path, baseline, update, Settings(ReadOptions(**columns), Language(model)))
