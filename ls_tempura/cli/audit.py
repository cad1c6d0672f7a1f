"""Commands that list what looks wrong."""

import click

from ls_tempura.audit.status import AUDIT
from ls_tempura.cli.analysing import analysed
from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import TABLE_ROWS, format_option, note, print_table
from ls_tempura.settings import Settings


@click.command()
@click.argument("source")
@click.option("--all", is_flag=True, help="List the whole review queue: every labelled query, flagged or not.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Only the first N, each with its reason.")
@click.option("--audit", is_flag=True, help=f"List a random sample instead, of {AUDIT} or --limit, to answer in order.")
@format_option
@source_options
def flags(source: str, all: bool, limit: int | None, audit: bool, format: str, settings: Settings) -> None:
    """List the labels that look wrong, likeliest first, and say how many wrong ones are left.

    Example: ls-tempura flags queries.csv --all --limit 100
    """
    if all and limit is None and format == "table":
        limit = TABLE_ROWS
    with analysed(source, settings) as analysis:
        analysis.corpus.require_labels()
        table = analysis.audit(AUDIT if limit is None else limit) if audit else analysis.flags(all, limit)
        status = analysis.status().lines
    shared = "ids" in table and bool((table["queries"] > 1).any())
    brief = ["id", *["queries"] * shared, "text", "label", "kind", "score", "suggestion", "reason", "deferred"]
    print_table(table.drop(columns="summary"), format, brief)
    note(*analysis.notes, *status)
    note(*["To answer for all the queries of a row, add --together to accept or dismiss."] * shared)
    note(*["The queue goes on past the flags: add --all --limit 100."] * bool(status and not all and not audit))


@click.command()
@click.argument("source")
@format_option
@source_options
def findings(source: str, format: str, settings: Settings) -> None:
    """List what is wrong with whole templates, labels, annotators and the model, the weightiest first.

    Example: ls-tempura findings queries.csv
    """
    with analysed(source, settings) as analysis:
        table = analysis.findings()
    print_table(table, format, brief=["kind", "summary"])
    note(*analysis.notes)
