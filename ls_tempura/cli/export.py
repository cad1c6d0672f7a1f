"""The command that gets the corrected data out."""

import io
import sys
from pathlib import Path

import click

from ls_tempura.cli.options import output_option, slots_path, source_options
from ls_tempura.cli.output import note, progress_bars
from ls_tempura.corpus.saving import check_outputs
from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.sources.exporting import FORMATS
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.source import Source


@click.command()
@click.argument("source")
@output_option
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="same is the file's own, and tasks is Label Studio's JSON.  [default: by the ending of -o, else csv]",
)
@click.option("--in-place", is_flag=True, help="Write the fixes into the file itself.")
@click.option("--history", is_flag=True, help="A row for each fix, in place of the data.")
@source_options
def export(
    source: str, output: Path | None, format: str | None, in_place: bool, history: bool, settings: Settings
) -> None:
    """Write a source out with its fixes, or the history of its fixes, or a labelling guideline.

    Example: ls-tempura export queries.csv -o fixed.csv
    """
    check_outputs(output, inputs=[slots_path()])
    if format == "xlsx" and not (output or in_place):
        raise TempuraError("A workbook is not text. Name its file with -o.")
    printed = io.BytesIO()  # the progress bars must be gone before anything is printed
    with progress_bars() as progress:
        opened, target = Source(open_origin(source, settings), progress), output or (None if in_place else printed)
        notes = opened.export(target, format=format or "", history=history, in_place=in_place)
    note(*notes, *[f"Wrote {output}."] * bool(output))
    sys.stdout.buffer.write(printed.getvalue())
