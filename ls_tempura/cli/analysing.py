"""What the commands that only look at a source have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.cli.output import note, progress_bars
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import open_source


@contextmanager
def analysed(source: str, settings: Settings) -> Iterator[Analysis]:
    """A source's analysis, with progress shown until the block ends. Print results after it."""
    with progress_bars() as progress:
        analysis = open_source(source, settings).analysis(progress)
        yield analysis
    note(*skip_notes(analysis.corpus.skipped))
