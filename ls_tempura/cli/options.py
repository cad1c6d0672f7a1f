"""The options shared by every command that reads a source."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ls_tempura.corpus.columns import USUAL_NAMES, ReadOptions
from ls_tempura.language.models import Language
from ls_tempura.language.slots import read_slots
from ls_tempura.settings import Settings

model_option = click.option(
    "--model", default="", envvar="TEMPURA_MODEL", help="A spaCy pipeline, its path or none, if not the language's."
)
encoder_option = click.option(
    "--encoder", default="", envvar="TEMPURA_ENCODER", help="A sentence encoder, if not the language's."
)

_OPTIONS = [
    *(
        click.option(f"--{role}-column", default="", metavar="NAME", help=f"Where the {role} is, if not found by name.")
        for role in USUAL_NAMES
    ),
    click.option("--label-sep", default="", metavar="CHAR", help="What joins several labels in one cell."),
    click.option("--speaker", default="", metavar="NAME", help="Whose turns of a dialogue to read, if not the user's."),
    model_option,
    encoder_option,
    click.option("--dask", default="", envvar="TEMPURA_DASK", metavar="ADDRESS", help="A Dask scheduler to work on."),
    click.option("--slots", type=Path, envvar="TEMPURA_SLOTS", metavar="YAML", help="Word lists to use as slots."),
]

output_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    callback=lambda context, option, name: None if name in (None, "-") else Path(name),
    help="Where to write.  [default: standard output]",
)


def slots_path() -> Path | None:
    """The file that the running command's --slots names."""
    return click.get_current_context().params.get("slots")


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say how to read a source, and pass them on as one `settings`."""

    @wraps(command)
    def with_settings(*, model: str, encoder: str, dask: str, slots: Path | None, **arguments: Any) -> None:
        read = ReadOptions(**{field.name: arguments.pop(field.name) for field in fields(ReadOptions)})
        command(
            settings=Settings(read, Language(model, encoder, dask), read_slots(slots) if slots else {}), **arguments
        )

    for option in reversed(_OPTIONS):
        option(with_settings)
    return with_settings
