"""The command that browses dependency clusters."""

from typing import Any

import click

from ls_tempura.cli.analysing import analysed
from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import format_option, print_statistics, print_table
from ls_tempura.settings import Settings


@click.command()
@click.argument("source")
@click.argument("nodes", nargs=-1, metavar="[NODE]...")
@click.option("--queries", is_flag=True, help="List its unique queries, the most frequent first.")
@click.option("--nodes", "as_nodes", is_flag=True, help="List the word/TAG/relation paths that its lemmas stand for.")
@click.option("--stats", is_flag=True, help="Show its error rate, and its label and prediction histograms.")
@click.option("--export", is_flag=True, help="Print every one of its rows, as CSV unless --format is json.")
@click.option("--find", metavar="WORD", help="List the clusters below it, at any depth, that end in this word.")
@click.option("--compare", metavar="'NODE...'", help="Set it beside the cluster at this path.")
@click.option("--label", default="", help="Count only the queries with this label.")
@click.option("--prediction", default="", help="Count only the queries with this prediction.")
@click.option("--since", default="", metavar="DATE", help="Count only the queries from this day on.")
@click.option("--until", default="", metavar="DATE", help="Count only the queries up to and including this day.")
@click.option("--min-words", default=0, help="Count only the queries with at least this many words.")
@click.option("--search", default="", metavar="TEXT", help="Count only the queries that contain this text.")
@format_option
@source_options
def clusters(
    source: str,
    nodes: tuple[str, ...],
    queries: bool,
    as_nodes: bool,
    stats: bool,
    export: bool,
    find: str | None,
    compare: str | None,
    format: str,
    settings: Settings,
    **filters: Any,
) -> None:
    """List the sub-clusters of the cluster at a path of lemmas or nodes, or the roots.

    Example: ls-tempura clusters queries.csv want watch --queries
    """
    if sum([queries, as_nodes, stats, export, find is not None, compare is not None]) > 1:
        raise click.UsageError("Choose one of --queries, --nodes, --stats, --export, --find and --compare.")
    with analysed(source, settings) as analysis:
        cluster = analysis.cluster(*" ".join(nodes).split(), **filters)
        if stats:
            statistics = cluster.statistics() | {"model": analysis.model}
        elif compare is not None:
            table = cluster.compare(analysis.cluster(*compare.split(), **filters))
        elif find is not None:
            table = cluster.find(find)
        elif as_nodes:
            table = cluster.nodes()
        elif export:
            table = cluster.export()
        else:
            table = cluster.queries() if queries else cluster.subclusters()
    if stats:
        print_statistics(statistics, format)
    else:
        print_table(table, "csv" if export and format == "table" else format)
