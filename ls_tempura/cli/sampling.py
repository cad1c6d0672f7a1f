"""The options of the commands that draw queries at random."""

import click

COUNT = click.IntRange(min=1)

seed_option = click.option("--seed", default=0, show_default=True, help="The same seed gives the same result.")
