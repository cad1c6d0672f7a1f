"""The command that writes the report."""

import sys
from pathlib import Path

import click

from ls_tempura.cli.analysing import opened
from ls_tempura.cli.options import output_option, slots_path, source_options
from ls_tempura.cli.output import note
from ls_tempura.corpus.saving import check_outputs
from ls_tempura.settings import Settings


@click.command()
@click.argument("name", metavar="SOURCE")
@output_option
@source_options
def report(name: str, output: Path | None, settings: Settings) -> None:
    """Write one HTML page on the state of the data, what was fixed and by whom, and whether that helps a classifier.

    Example: ls-tempura report queries.csv -o report.html
    """
    if not output and sys.stdout.isatty():
        raise click.UsageError("The report is a web page. Name its file with -o.")
    check_outputs(output, inputs=[slots_path()])
    with opened(name, settings) as source:
        page = source.report(output)
    if output:
        note(f"Wrote {output}.")
    else:
        sys.stdout.buffer.write(page.encode(errors="replace"))
