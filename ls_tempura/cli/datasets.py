"""Commands that split, compare, augment and guard whole data sets."""

import sys
from pathlib import Path

import click

from ls_tempura.analysis.analysis import analysis_of
from ls_tempura.cli.analysing import analysed
from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import format_option, note, print_table, progress_bars
from ls_tempura.cli.sampling import COUNT, seed_option
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.datasets import augmenting, comparison, splitting
from ls_tempura.settings import Settings
from ls_tempura.sources.baseline import check as new_flags
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.subsets import part

FILTER = "COLUMN=VALUE|DATE..DATE"


@click.command()
@click.argument("source")
@click.option("--test", default=splitting.TEST_SHARE, show_default=True, help="The test side's share of the queries.")
@seed_option
@format_option
@source_options
def split(source: str, test: float, seed: int, format: str, settings: Settings) -> None:
    """Split into train and test, with no query's own template on both sides.

    Example: ls-tempura split queries.csv --format csv > split.csv
    """
    with analysed(source, settings) as analysis:
        table = splitting.split(analysis, test, seed)
    print_table(table, format)
    tested = table["split"] == "test"
    note(f"{tested.sum():,} of {len(table):,} queries ({tested.mean():.0%}) are in test.", *table.attrs["notes"])


@click.command()
@click.argument("source")
@click.argument("other", metavar="[SOURCE]", required=False)
@click.option("--first", default="", metavar=FILTER, help="Only these queries of the first source.")
@click.option("--second", default="", metavar=FILTER, help="Only these queries of the second.")
@format_option
@source_options
def compare(source: str, other: str | None, first: str, second: str, format: str, settings: Settings) -> None:
    """List how two sources, or two parts of one, differ, and what leaks from the first into the second.

    With one source and no filters, the parts are split=train and split=test.

    Example: ls-tempura compare train.csv test.csv
    """
    first, second = comparison.default_filters(bool(other), first, second)
    one = open_origin(source, settings)
    with progress_bars() as progress:
        sides = part(one, first, progress), part(open_origin(other, settings) if other else one, second, progress)
        table = comparison.compare(
            *(analysis_of(side, settings.language, slots=settings.slots, progress=progress) for side in sides)
        )
    print_table(table, format, brief=["kind", "summary", "example"])
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in table["kind"].value_counts().items())
    note(*dict.fromkeys(text for side in sides for text in skip_notes(side.skipped)))
    note(f"{len(sides[0]):,} queries against {len(sides[1]):,}: {kinds or 'no difference'}.")


@click.command()
@click.argument("source")
@click.option("--family", "families", multiple=True, metavar="PATTERN", help="Only the gaps between its alternatives.")
@click.option("--size", type=COUNT, default=augmenting.SIZE, show_default=True, help="The most candidates.")
@seed_option
@format_option
@source_options
def augment(source: str, families: tuple[str, ...], size: int, seed: int, format: str, settings: Settings) -> None:
    """List new queries, for review, that fill the gaps between neighbouring templates and in thin labels.

    Example: ls-tempura augment queries.csv --family 'how (do|can) i ...'
    """
    with analysed(source, settings) as analysis:
        table = augmenting.augment(analysis, families, size, seed)
    print_table(table, format, brief=["text", "label", "reason"])


@click.command()
@click.argument("path", metavar="FILE")
@click.option("--baseline", type=Path, help="The flags that are known.  [default: FILE.baseline.jsonl]")
@click.option("--update", is_flag=True, help="Write today's flags to the baseline.")
@format_option
@source_options
def check(path: str, baseline: Path | None, update: bool, format: str, settings: Settings) -> None:
    """Exit 1 if a file has flags that are not in its baseline. Reads no stored state.

    Example: ls-tempura check queries.csv
    """
    with progress_bars() as progress:
        new = new_flags(path, baseline, update, settings, progress)
    print_table(new.drop(columns=["summary", "deferred"]), format, brief=["id", "text", "label", "kind", "reason"])
    note(*new.attrs["notes"])
    if len(new):
        note(f"Flags not in the baseline: {len(new):,}. Fix their labels, or accept them with --update.")
        sys.exit(1)
