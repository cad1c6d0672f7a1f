"""Opening a source for one command, with progress bars and its notes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ls_tempura.cli.output import note, progress_bars
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.source import Source

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis


@contextmanager
def opened(name: str, settings: Settings) -> Iterator[Source]:
    """A source, with progress shown until the block ends. Print results after it."""
    with progress_bars() as progress:
        yield (source := Source(open_origin(name, settings), progress))
    note(*source.notes)


@contextmanager
def analysed(name: str, settings: Settings) -> Iterator["Analysis"]:
    with opened(name, settings) as source:
        yield (analysis := source.analysis())
        source.note_shown()
    note(*skip_notes(analysis.corpus.skipped), analysis.language_note)
