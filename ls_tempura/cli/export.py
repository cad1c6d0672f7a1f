"""The command that gets the corrected data out."""

import sys
from pathlib import Path

import click

from ls_tempura.cli.options import output_option, slots_path, source_options
from ls_tempura.cli.output import note, progress_bars
from ls_tempura.corpus.saving import check_outputs, write_file
from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.sources import exporting
from ls_tempura.sources.opening import open_origin


@click.command()
@click.argument("source")
@output_option
@click.option(
    "--format",
    type=click.Choice(exporting.FORMATS, case_sensitive=False),
    help="json is Label Studio's.  [default: by the file's ending, else csv]",
)
@click.option("--history", is_flag=True, help="A row for each fix, in place of the data.")
@source_options
def export(source: str, output: Path | None, format: str | None, history: bool, settings: Settings) -> None:
    """Write a source out with its fixes, or the history of its fixes, or a labelling guideline.

    Example: ls-tempura export queries.csv -o fixed.csv
    """
    check_outputs(output, inputs=[source, slots_path()])
    if format == "xlsx" and not output:
        raise TempuraError("A workbook is not text. Name its file with -o.")
    with progress_bars() as progress:
        made = exporting.export(open_origin(source, settings), format or exporting.format_of(output), history, progress)
    note(*made.notes)
    if output:
        write_file(output, made.content)
        note(f"Wrote {output}.")
    else:
        sys.stdout.buffer.write(made.content)
