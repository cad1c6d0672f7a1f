"""The check for CI: reads a data file and its committed baseline, and can update the baseline."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ls_tempura.analysis.analysis import analysis_of, results_of
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.corpus.saving import check_outputs
from ls_tempura.datasets.baseline import Baseline, baseline_of, is_baseline, new_flags
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import names_project
from ls_tempura.sources.reader import read_file
from ls_tempura.sources.sets import read_json_lines, write_set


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
    data, known_at = Path(path).expanduser(), Path(baseline or f"{Path(path)}.baseline.jsonl").expanduser()
    corpus = read_file(data, settings.read).corpus
    corpus.require_labels()
    check_outputs(known_at, inputs=[data])
    accepted = _read_baseline(known_at) if known_at.exists() or (baseline and not update) else []
    analysis = analysis_of(corpus, settings.language, slots=settings.slots, progress=progress)
    flags = results_of(analysis).flags(False)
    if update:
        write_set(baseline_of(flags), known_at)
        accepted = _read_baseline(known_at)
    new = new_flags(flags, accepted)
    new.attrs["notes"] = [*skip_notes(corpus.skipped), *analysis.notes, f"Flags in {known_at}: {len(accepted):,}."]
    return new


def _read_baseline(path: Path) -> Baseline:
    """Read a baseline. Refuse any other file, which an update would overwrite."""
    flags = read_json_lines(path)
    if not is_baseline(flags):
        raise TempuraError(f"{path} is not a baseline, whose lines hold only text and label. Give another path.")
    return flags
