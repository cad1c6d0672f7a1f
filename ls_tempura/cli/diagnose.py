"""Commands that make and run diagnostic sets."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click
import pandas as pd

from ls_tempura.cli.analysing import analysed
from ls_tempura.cli.options import output_option, slots_path, source_options
from ls_tempura.cli.output import format_option, note, print_table, progress_bars
from ls_tempura.cli.sampling import COUNT, seed_option
from ls_tempura.corpus.readers import read_text
from ls_tempura.corpus.saving import check_outputs, write_file
from ls_tempura.corpus.writers import to_json_lines
from ls_tempura.diagnostics import building, reports, runs
from ls_tempura.diagnostics.cases import to_cases
from ls_tempura.diagnostics.coverage import caveats
from ls_tempura.diagnostics.recipes import parse_tests
from ls_tempura.diagnostics.runs import Model
from ls_tempura.endpoint import RETRIES, TIMEOUT, Endpoint
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress
from ls_tempura.settings import Settings
from ls_tempura.sources import sets
from ls_tempura.sources.predictions import read_predictions

FAILURES_SHOWN = 2
SHARE = click.FloatRange(0, 1)
SECONDS = click.FloatRange(0, 86400, min_open=True)
TIMES = click.IntRange(min=0)

control_option = click.option(
    "--label-column", default="", metavar="NAME", help="The control, if a config has several."
)


@click.group(no_args_is_help=False)
def diagnose() -> None:
    """Turn templates into tests of a model. SET is a JSON Lines file, or a project that `send` made."""


@diagnose.command()
@click.argument("source")
@output_option
@click.option("--tests", type=Path, metavar="YAML", help="Your own tests, in place of those chosen from the source.")
@click.option("--size", type=COUNT, default=building.SIZE, show_default=True, help="The most queries in all.")
@click.option(
    "--per-template", type=COUNT, default=building.PER_TEMPLATE, show_default=True, help="The most in a test."
)
@seed_option
@source_options
def build(
    source: str, output: Path | None, tests: Path | None, size: int, per_template: int, seed: int, settings: Settings
) -> None:
    """Make a set that tests every label with typos, other words, keywords and more, and the main templates.

    Example: ls-tempura diagnose build queries.csv -o set.jsonl
    """
    check_outputs(output, inputs=[source, tests, slots_path()])
    own = parse_tests(read_text(tests)) if tests else []
    with analysed(source, settings) as analysis:
        cases = building.build_set(analysis, own, size, per_template, seed)
    if output:
        sets.write_set(cases, output)
    else:
        click.echo(to_json_lines(to_cases(cases)).encode(errors="replace"), nl=False)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in cases["kind"].value_counts().items())
    note(f"Wrote {len(cases):,} queries ({kinds}).", *caveats(cases))


@diagnose.command()
@click.argument("name", metavar="SET")
@click.option("--predictions", type=Path, metavar="FILE", help="CSV or JSON Lines with text and prediction.")
@click.option("--prediction-column", default="", metavar="NAME", help="Their column, if it has an unusual name.")
@click.option("--callable", "function", metavar="MODULE:FUNCTION", help="Takes a list of texts, returns their labels.")
@click.option("--endpoint", metavar="URL", help='Answers {"texts": [...]} with a list of labels.')
@click.option("--backend", metavar="URL", help="A Label Studio ML backend.")
@click.option("--like", default="", metavar="project:ID", help="The project whose config the backend expects.")
@click.option("--batch", type=COUNT, default=runs.BATCH, show_default=True, help="Texts in one call.")
@click.option("--timeout", type=SECONDS, default=TIMEOUT, show_default=True, help="Seconds for one call.")
@click.option("--retries", type=TIMES, default=RETRIES, show_default=True, help="For a call that fails.")
@click.option("-o", "--output", type=Path, metavar="RUN", help="Save the run, for a later --against.")
@click.option("--against", type=Path, metavar="RUN", help="An earlier run to compare with.")
@click.option("--renames", metavar="SOURCE", help="Expect the new names of labels renamed or merged there.")
@click.option("--by", type=click.Choice(runs.ROWS), help="The rows of the matrix. A table's are labels by default.")
@click.option("--html", type=Path, metavar="FILE", help="Write a self-contained page.")
@click.option("--junit", type=Path, metavar="FILE", help="Write JUnit XML.")
@click.option("--min-pass", type=SHARE, help="Exit 1 if a smaller share of all queries passes.")
@click.option("--min-template-pass", type=SHARE, help="Exit 1 if a smaller share of any template's passes.")
@control_option
@format_option
def run(
    name: str,
    batch: int,
    output: Path | None,
    against: Path | None,
    renames: str | None,
    by: str | None,
    html: Path | None,
    junit: Path | None,
    min_pass: float | None,
    min_template_pass: float | None,
    format: str,
    **model: Any,
) -> None:
    """Ask a model about a set, and report the pass rates of each label or template, by kind of test.

    Example: ls-tempura diagnose run set.jsonl --callable my_model:predict --min-pass 0.95
    """
    check_outputs(output, html, junit, inputs=[name, renames, model["predictions"]])
    check_outputs(html, junit, inputs=[against])  # but a run may replace the one before it
    earlier = sets.read_run(against) if against else None
    with progress_bars() as progress:
        cases = sets.read_set(name, model["label_column"], progress)
        cases = sets.with_new_names(cases, renames, progress) if renames else cases
        result = runs.run_set(cases, *_model(cases, progress, **model), batch, progress)
    totals = [result.since(earlier)] if earlier else []
    if output:
        sets.write_set(result.results, output)
    if html:
        write_file(html, reports.to_html(result, earlier))
    if junit:
        write_file(junit, reports.to_junit(result, min_pass, min_template_pass, by or "template"))
    if format == "table":
        _print_for_reading(result, by or "label", earlier)
    else:
        print_table(result.matrix(by, earlier).drop(columns="counts") if by else result.templates(earlier), format)
    note(result.headline, *totals, *caveats(result.cases))
    if not result.meets(min_pass, min_template_pass):
        note("That is under the least pass rate.")
        sys.exit(1)


@diagnose.command()
@click.argument("name", metavar="SET")
@click.option("--like", default="", metavar="project:ID", help="The project whose config to copy.")
@click.option("--title", default="Diagnostic set", show_default=True)
@control_option
def send(name: str, like: str, title: str, label_column: str) -> None:
    """Make a new Label Studio project of a set, for people to check. Prints its address.

    Example: ls-tempura diagnose send set.jsonl --like project:7
    """
    click.echo(sets.send_set(sets.read_set(name), like, title, label_column))


def _print_for_reading(run: runs.Run, by: str, earlier: runs.Run | None) -> None:
    """The matrix, then each kind's totals with a few failures, then the queries that changed."""
    print_table(reports.for_reading(run, by, earlier), "table")
    kinds = reports.with_percentages(run.tests(["kind"], earlier))
    click.echo()
    print_table(kinds.assign(failures=kinds["failures"].str[:FAILURES_SHOWN]), "table")
    if earlier and len(changes := run.changes(earlier)):
        click.echo()
        print_table(changes.drop(columns="template"), "table")


def _model(
    cases: pd.DataFrame,
    progress: Progress,
    predictions: Path | None,
    prediction_column: str,
    function: str | None,
    endpoint: str | None,
    backend: str | None,
    like: str,
    label_column: str,
    timeout: float,
    retries: int,
) -> tuple[Model, str]:
    """The model that the options name, and its name. With no such option, it is the set's own predictions."""
    named = sum(map(bool, (predictions, function, endpoint, backend)))
    if not named and "prediction" in cases:
        return runs.Lookup(zip(cases["text"], cases["prediction"], strict=True)), ""
    if named != 1:
        raise TempuraError("A run needs one model. Give --predictions, --callable, --endpoint or --backend.")
    if predictions:
        return read_predictions(predictions, prediction_column), predictions.name
    if function:
        return _imported(function), function
    remote = Endpoint(endpoint or "", timeout, retries, progress)
    if backend:
        remote = sets.backend_for(
            backend, cases, like, label_column, timeout=timeout, retries=retries, progress=progress
        )
    return remote, repr(remote)


def _imported(name: str) -> Model:
    """The user's function, found from the working folder too. What it prints stays out of the results."""
    sys.path.insert(0, "")
    with _users_code(f"Cannot import {name}", "Write module:function, for a module in this folder or installed."):
        function = pkgutil.resolve_name(name)

    @_users_code(f"{name} failed", "It must take a list of texts and return their labels.")
    def model(texts: list[str]) -> Any:
        labels = function(texts)
        return list(labels) if isinstance(labels, Iterator) else labels  # a generator's code runs only now

    return model


@contextmanager
def _users_code(cause: str, remedy: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:  # its exit status must not pass for ours
        raise TempuraError(f"{cause} ({' '.join(repr(error).split())[:200]}). {remedy}") from error
