"""What the commands that only look at a source have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

from ls_tempura.analysis import Analysis
from ls_tempura.cli.output import note, progress_bars
from ls_tempura.settings import Settings
from ls_tempura.workspace.sources import open_source

SKIPPED_SHOWN = 20


@contextmanager
def analysed(source: str, settings: Settings) -> Iterator[Analysis]:
    """A source's analysis, with progress shown until the block ends. Print results after it."""
    with progress_bars() as progress:
        analysis = open_source(source, settings).analysis(progress)
        yield analysis
    by_reason: dict[str, list[str]] = {}
    for id_, reason in analysis.corpus.skipped:
        by_reason.setdefault(reason, []).append(id_)
    for reason, ids in by_reason.items():
        more = f" and {len(ids) - SKIPPED_SHOWN:,} more" if len(ids) > SKIPPED_SHOWN else ""
        note(f"Skipped ({reason}): {', '.join(ids[:SKIPPED_SHOWN])}{more}.")
