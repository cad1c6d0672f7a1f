"""The commands that sort unlabelled queries, and label many queries at once."""

import click

from ls_tempura.cli.analysing import analysed, opened
from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import format_option, note, print_table
from ls_tempura.cli.review import reviewer_option, source_argument
from ls_tempura.inbox.batches import one_batch, overview
from ls_tempura.review.actions import Action
from ls_tempura.settings import Settings


@click.command()
@source_argument
@click.option("--next", type=click.IntRange(1), metavar="N", help="Only the N that are most worth a person's label.")
@click.option("--like", metavar="ID", help="Put the nearest to this query first.")
@click.option("--batch", help="Only the queries of this batch.")
@format_option
@source_options
def inbox(name: str, next: int | None, like: str | None, batch: str | None, format: str, settings: Settings) -> None:
    """List the unlabelled queries, batch by batch. A table has a row for each batch, unless an option picks queries.

    Example: ls-tempura inbox project:7 --next 100 --format csv
    """
    with analysed(name, settings) as analysis:
        table = analysis.inbox(next, like)
    if table.empty:
        note("Every query has a label.")
    if format == "table" and not (next or like or batch or table.empty):
        print_table(overview(table), format)
    else:
        brief = ["id", "text", "batch", "status", "suggestion", "confidence", "novelty"]
        print_table(one_batch(table, batch) if batch else table, format, brief)


@click.command()
@source_argument
@click.argument("given", metavar="LABEL")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--pattern", help="The queries that match it.")
@click.option("--from", "from_label", metavar="LABEL", help="The queries that have this label now.")
@click.option("--batch", help="The queries of this batch of the inbox.")
@click.option("--new", is_flag=True, help="Add LABEL to the labels. In a project, this changes the config.")
@click.option("--dry-run", is_flag=True, help="List the queries that would change, and stop.")
@reviewer_option
@format_option
@source_options
def label(
    name: str,
    given: str,
    ids: tuple[str, ...],
    pattern: str | None,
    from_label: str | None,
    batch: str | None,
    new: bool,
    dry_run: bool,
    reviewer: str,
    format: str,
    settings: Settings,
) -> None:
    """Give LABEL to the queries that pass every filter, labelled or not, as one action.

    Example: ls-tempura label project:7 card_delivery --from card_arrival --dry-run
    """
    with opened(name, settings) as source:
        done = source.label(
            given, ids or None, pattern, from_label, new, batch=batch, dry_run=dry_run, reviewer=reviewer
        )
    if isinstance(done, Action):
        note(f"{done.summary}.")
    else:
        print_table(done, format)
        note(f"Queries that would change: {len(done):,}. Nothing was changed.")
