"""The check for CI: which flags of a data file are not in its committed baseline."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ls_tempura.analysis import Analysis
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.corpus.saving import refuse_overwriting
from ls_tempura.corpus.text import text_key
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.settings import Settings
from ls_tempura.workspace.file import read_file
from ls_tempura.workspace.sets import read_json_lines, write_set
from ls_tempura.workspace.sources import names_project

KEY = ["text", "label"]
"""What a flag is known by, since ids and the order of rows change."""


def check(
    path: str | PathLike[str],
    baseline: str | PathLike[str] | None,
    update: bool,
    settings: Settings,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The flags that the baseline lacks, without any stored verdict. `update` first writes them all to it."""
    if names_project(str(path)):
        raise TempuraError("A check reads a file, as CI has it. Write the project to one with `ls-tempura export`.")
    known_at = Path(baseline or f"{path}.baseline.jsonl")
    refuse_overwriting(Path(path), known_at)
    corpus, _ = read_file(Path(path), settings.read)
    analysis = Analysis(corpus, settings.language, slots=settings.slots, progress=progress)
    flags = analysis.flags()
    if update:
        write_set(flags[KEY].drop_duplicates().sort_values(KEY), known_at)
    accepted = read_json_lines(known_at) if baseline or known_at.exists() else []
    known = {(text_key(str(flag.get("text"))), str(flag.get("label"))) for flag in accepted}
    new = flags.loc[[(text_key(text), label) not in known for text, label in flags[KEY].to_numpy()]]
    new.attrs["notes"] = [*skip_notes(corpus.skipped), *analysis.notes, f"Flags in {known_at}: {len(accepted):,}."]
    return new
