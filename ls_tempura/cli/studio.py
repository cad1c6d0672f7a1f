"""Commands that add to a Label Studio project, or take it back."""

import os
import sys

import click

from ls_tempura.cli.analysing import opened
from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import note, progress_bars
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.sources.doctor import examine
from ls_tempura.web.config import DEFAULT_HOST, DEFAULT_PORT, backend_credentials

FOOTPRINT = (
    "While `ls-tempura serve` runs, it adds tempura_* data columns, a Label conflicts tab, tabs for a few "
    "templates, and predictions on flagged tasks. `ls-tempura disconnect` takes them back."
)
REIMPORTING = (
    "Label Studio answers 500 when it imports its own JSON export of tasks that have predictions, ours or any model's. "
    "To copy this project, import the file from `ls-tempura export {} -o tasks.json`."
)

project_argument = click.argument("project")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be written, and stop.")
url_option = click.option(
    "--url", metavar="BACKEND", help="Where Label Studio reaches `serve`.  [default: this machine, on PORT]"
)
alongside_option = click.option("--alongside", is_flag=True, help="Go ahead though the project has another backend.")


@click.command()
@project_argument
@url_option
@dry_run_option
@alongside_option
@source_options
def connect(project: str, url: str | None, dry_run: bool, alongside: bool, settings: Settings) -> None:
    """Register a running `ls-tempura serve` as the ML backend of PROJECT.

    Example: ls-tempura connect project:7
    """
    with opened(project, settings) as source:
        done = source.connect(_backend_url(url), backend_credentials(), dry_run, alongside)
    note(done, FOOTPRINT, REIMPORTING.format(source.name))


@click.command()
@project_argument
@dry_run_option
@click.option("--rebuild", is_flag=True, help="Choose every task's template, and the template tabs, afresh.")
@alongside_option
@source_options
def sync(project: str, dry_run: bool, rebuild: bool, alongside: bool, settings: Settings) -> None:
    """Read PROJECT, analyse it, and write our columns, tabs and predictions. No server is needed.

    Example: ls-tempura sync project:7 --dry-run
    """
    with opened(project, settings) as source:
        plan, analysis = source.sync(True, rebuild, alongside), source.analysis()
        note(*skip_notes(analysis.corpus.skipped))
        flagged = "none labelled" if analysis.corpus.missing_labels() else f"{len(analysis.flags()):,} flagged"
        note(f"{source.title}: {len(analysis.corpus):,} queries, {flagged}.")
        if plan.lines:
            note("A sync would:" if dry_run else "This sync will:")
        note(*(f"  {line}" for line in plan.lines), *analysis.notes, *plan.notes)
        if not dry_run:
            note(*(line for line in source.sync(False, rebuild, alongside).notes if line not in plan.notes))
    if not plan.lines:
        note("Nothing to write: the project is up to date.")
    elif not dry_run:
        if any(line.startswith("add") and line.endswith("of ours") for line in plan.lines):
            note(REIMPORTING.format(source.name))
        note(f"Done: {source.url}/data")


@click.command()
@project_argument
@click.argument("pattern", nargs=-1)
@click.option("--next", type=click.IntRange(1), metavar="N", help='Make "Label next": the N most worth a label.')
@click.option("--cluster", is_flag=True, help="Take a cluster's path, such as want/VBP/ROOT, in place of a pattern.")
@source_options
def tab(project: str, pattern: tuple[str, ...], next: int | None, cluster: bool, settings: Settings) -> None:
    """Add a tab of the queries that match PATTERN, or of those to label next, and print its address.

    Example: ls-tempura tab project:7 'how do i $VERB my $NOUN'
    """
    if bool(pattern) == bool(next):
        raise TempuraError("A tab shows one group. Give a pattern, a path with --cluster, or --next.")
    if len(pattern) > 1 and not cluster:
        raise TempuraError("A pattern is one argument. Put it in single quotes.")
    with opened(project, settings) as source:
        url = source.tab(cluster=pattern) if cluster else source.tab("".join(pattern), next=next)
    click.echo(url)


@click.command()
@project_argument
@click.option(
    "--purge/--no-purge", default=True, help="Remove our keys, task by task, or only blank them.  [default: purge]"
)
def disconnect(project: str, purge: bool) -> None:
    """Remove our tabs, predictions, backend, webhook and columns from PROJECT. Fixes stay.

    It is safe to interrupt, and a second run finishes it.

    Example: ls-tempura disconnect project:7
    """
    with opened(project, Settings()) as source:
        notes = source.disconnect(purge)
    note("Disconnected.", *notes)


@click.command()
@click.argument("project", required=False)
@url_option
@source_options
def doctor(project: str | None, url: str | None, settings: Settings) -> None:
    """Check the address, the key, the models and PROJECT, and give the remedy for each fault. It saves nothing.

    Example: ls-tempura doctor project:7
    """
    with progress_bars() as progress:
        checks = list(examine(settings, project or "", _backend_url(url), progress))
    for check in checks:
        click.echo(f"{check.state:<7}{check.subject:<10}{check.message}")
    sys.exit(any(check.state == "fault" for check in checks))


def _backend_url(url: str | None) -> str:
    url = url or f"http://{DEFAULT_HOST}:{os.environ.get('PORT') or DEFAULT_PORT}"
    if not url.startswith(("http://", "https://")):
        raise TempuraError(f"{url!r} is not an address. Give --url as in http://127.0.0.1:9090.")
    return url
