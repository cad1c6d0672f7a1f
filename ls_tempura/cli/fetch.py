"""The command that gets the models ahead of time."""

import click

from ls_tempura.cli.options import encoder_option, model_option
from ls_tempura.cli.output import note, progress_bars
from ls_tempura.language.models import Language
from ls_tempura.paths import model_cache


@click.command()
@model_option
@encoder_option
def fetch(model: str, encoder: str) -> None:
    """Download the pipeline and the encoder now, and print their folder, to copy to a machine with no network.

    Example: ls-tempura fetch --model de_core_news_md
    """
    language = Language(model, encoder)
    with progress_bars() as progress:
        language.parse(["ok"], progress)
        language.embed(["ok"], progress)
    note("The models are ready. All but those that you installed or named by a path are in this folder:")
    click.echo(model_cache())
