"""The check for CI: which flags of a data file are not in its committed baseline."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.corpus.saving import check_outputs
from ls_tempura.corpus.text import text_key
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.settings import Settings
from ls_tempura.sources.file import read_file
from ls_tempura.sources.opening import names_project
from ls_tempura.sources.sets import read_json_lines, write_set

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
    data, known_at = Path(path).expanduser(), Path(baseline or f"{path}.baseline.jsonl").expanduser()
    corpus, _ = read_file(data, settings.read)
    check_outputs(known_at, inputs=[data])
    accepted = _read_baseline(known_at) if known_at.exists() or (baseline and not update) else []
    analysis = Analysis(corpus, settings.language, slots=settings.slots, progress=progress)
    flags = analysis.flags()
    if update:
        write_set(flags[KEY].drop_duplicates().sort_values(KEY), known_at)
        accepted = _read_baseline(known_at)
    known = {(text_key(text), label) for text, label in accepted}
    new = flags.loc[[(text_key(text), label) not in known for text, label in flags[KEY].to_numpy()]]
    new.attrs["notes"] = [*skip_notes(corpus.skipped), *analysis.notes, f"Flags in {known_at}: {len(accepted):,}."]
    return new


def _read_baseline(path: Path) -> list[tuple[str, str]]:
    """Refuses any other file, which an update would replace."""
    flags = read_json_lines(path)
    if any(set(flag) != set(KEY) for flag in flags):
        raise TempuraError(f"{path} is not a baseline, whose lines hold only text and label. Give another path.")
    return [(str(flag["text"]), str(flag["label"])) for flag in flags]
