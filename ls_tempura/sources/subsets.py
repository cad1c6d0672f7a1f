"""Some of a source's queries, to compare with others."""

from ls_tempura.clusters.cluster import Filters
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.review.verdicts import GoldSet
from ls_tempura.sources.origin import Origin


def part(source: Origin, filter: str, progress: Progress = silent) -> Corpus:
    """A source's queries that pass COLUMN=VALUE or DATE..DATE (either end may be left out). No filter keeps all."""
    return part_of(source.read(progress), source, filter)


def part_of(corpus: Corpus, source: Origin, filter: str) -> Corpus:
    """The same, of a corpus that was already read from the source."""
    since, dots, until = filter.partition("..")
    if filter and not ("=" in filter or dots):
        raise TempuraError(f"{filter!r} is not a filter. Write split=test or 2026-01-01..2026-03-31.")
    if "=" in filter:
        kept = corpus.table["id"].isin(source.members(GoldSet.where(filter))).to_numpy()
    else:
        kept = Filters(since=since, until=until).keep(corpus)
    if not kept.any():
        raise TempuraError(f"No query of {source.name} has {filter}. Check the filter, or compare two sources.")
    return corpus.subset(kept)
