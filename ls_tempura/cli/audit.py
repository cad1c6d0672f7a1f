"""Commands that list what looks wrong."""

import click

from ls_tempura.cli.analysing import analysed
from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import format_option, note, print_table
from ls_tempura.settings import Settings


@click.command()
@click.argument("source")
@click.option("--all", is_flag=True, help="Add the other labelled queries, with a score and an empty kind.")
@format_option
@source_options
def flags(source: str, all: bool, format: str, settings: Settings) -> None:
    """List the labels that look wrong, likeliest first.

    Example: ls-tempura flags queries.csv --format csv > flags.csv
    """
    with analysed(source, settings) as analysis:
        table = analysis.flags(all).drop(columns="summary")
    print_table(table, format, brief=["id", "text", "label", "kind", "score", "suggestion", "reason", "deferred"])
    note(*analysis.notes)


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
