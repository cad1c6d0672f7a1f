"""Commands that list what looks wrong."""

from itertools import islice

import click
import pandas as pd

from ls_tempura.audit.health import standing, with_interval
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
@click.option("--labels", is_flag=True, help="List every label's health instead, the weakest first.")
@format_option
@source_options
def findings(source: str, labels: bool, format: str, settings: Settings) -> None:
    """List what is wrong with whole templates, labels, annotators and the model, the weightiest first.

    Example: ls-tempura findings queries.csv --labels
    """
    with analysed(source, settings) as analysis:
        health = analysis.label_health()
        table = health if labels else analysis.findings()
    if labels:
        print_table(_for_reading(table) if format == "table" else table, format)
    else:
        print_table(table, format, brief=["id", "kind", "summary"])
    note(*analysis.notes)
    if not labels and (weakest := next(health.dropna(subset="recall").itertuples(), None)):
        recall, precision = (with_interval(weakest, measure) or "none" for measure in ("recall", "precision"))
        note(f"--labels ranks every label. The weakest is {weakest.label}: recall {recall}, precision {precision}.")


def _for_reading(health: pd.DataFrame) -> pd.DataFrame:
    rows = list(health.itertuples())
    return health[["label", "queries"]].assign(
        **{measure: [with_interval(row, measure) for row in rows] for measure in ("recall", "precision")},
        health=list(map(standing, rows)),
        read_as=health["read_as"].map(lambda counts: dict(islice(counts.items(), 2))),
        groups=["; ".join(f"{one['name']} ({one['queries']:,})" for one in groups) for groups in health["groups"]],
    )
