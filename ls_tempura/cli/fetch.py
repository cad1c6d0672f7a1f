"""The command that gets the models ahead of time."""

import click

from ls_tempura.cli.options import encoder_option, model_option
from ls_tempura.cli.output import note, progress_bars
from ls_tempura.language.detection import Detected
from ls_tempura.language.models import Language
from ls_tempura.paths import model_cache


@click.command()
@click.argument("languages", nargs=-1, metavar="[LANGUAGE]...")
@model_option
@encoder_option
def fetch(languages: tuple[str, ...], model: str, encoder: str) -> None:
    """Download the pipeline and the encoder now, and print their folder, to copy to a machine with no network.

    A LANGUAGE is a code such as de or id. The default is en. For mixed queries, give each of their languages.

    Example: ls-tempura fetch en de
    """
    named: list[Detected | None] = [*map(Detected.named, languages)]
    for detected in named or [None]:
        language = Language(model, encoder, detected=detected)
        with progress_bars() as progress:
            language.load(progress)
        note(language.note)
    note("The models are ready. All but those that you installed or named by a path are in this folder:")
    click.echo(model_cache())
