"""The command that gets the models ahead of time."""

import click

from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import note, progress_bars
from ls_tempura.paths import model_cache
from ls_tempura.settings import Settings


@click.command()
@source_options
def fetch(settings: Settings) -> None:
    """Download the pipeline and the encoder now, and print their folder, to copy to a machine with no network.

    Example: ls-tempura fetch --model de_core_news_md
    """
    with progress_bars() as progress:
        settings.language.parse(["ok"], progress)
        settings.language.embed(["ok"], progress)
    note("The models are ready. All but those that you installed or named by a path are in this folder:")
    click.echo(model_cache())
