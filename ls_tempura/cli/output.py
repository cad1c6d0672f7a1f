"""What commands print: results on stdout, and everything else on stderr."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
import pandas as pd
from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ls_tempura.corpus.text import printable
from ls_tempura.corpus.writers import to_csv, to_records
from ls_tempura.progress import Progress

TABLE_ROWS = 50

format_option = click.option(
    "--format",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    default="table",
    help=f"A table shows the first {TABLE_ROWS} rows; csv and json hold them all.",
)


def note(*lines: str) -> None:
    """Tell the user, on standard error. A command says nothing twice."""
    context = click.get_current_context(silent=True)
    said = context.meta.setdefault("said", set()) if context else set()
    for line in lines:
        if line and line not in said:
            click.echo(printable(line), err=True)
            said.add(line)


def print_table(table: pd.DataFrame, format: str, brief: list[str] | None = None) -> None:
    """Print rows. `brief` names the columns to keep when a person is reading."""
    if format == "csv":
        sys.stdout.buffer.write(to_csv(table).encode(errors="replace"))
    elif format == "json":
        sys.stdout.buffer.write(f"{json.dumps(to_records(table), ensure_ascii=False)}\n".encode(errors="replace"))
    elif table.empty:
        note("Nothing to list.")
    else:
        _print_for_reading(table[brief or table.columns].head(TABLE_ROWS))
        if len(table) > TABLE_ROWS:
            note(f"The first {TABLE_ROWS} of {len(table):,} rows. --format csv gives them all.")


def print_statistics(statistics: dict[str, Any], format: str) -> None:
    """Print one group's figures: as one JSON object, or else as a row for each count."""
    if format == "json":
        click.echo(json.dumps(statistics))
        return
    rows: list[tuple[str, str, Any, Any]] = []
    for measure, value in statistics.items():
        if measure == "slots":
            for number, slot in enumerate(value, 1):
                name = f"slot {number}: {slot['slot']}"
                rows += [(name, word["word"], word["coverage"], word["labels"] or "") for word in slot["words"]]
        elif isinstance(value, dict):
            commonest = list(value.items())[: None if format == "csv" else 8]
            rows += [(measure, name, count, "") for name, count in commonest]
        elif value not in (None, ""):
            rows.append((measure, "", value, ""))
    print_table(pd.DataFrame(rows, columns=["measure", "name", "value", "labels"], dtype=object), format)


def _print_for_reading(rows: pd.DataFrame) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    rows = rows.loc[:, (rows.notna() & (rows != "")).any()]
    for name, dtype in rows.dtypes.items():
        numeric = pd.api.types.is_numeric_dtype(dtype)
        table.add_column(str(name), justify="right" if numeric else "left", overflow="fold", no_wrap=numeric)
    for row in rows.itertuples(index=False):
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    Console(width=None if sys.stdout.isatty() else 400).print(table)


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_cell(inner)}" for key, inner in value.items())
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if pd.isna(value):
        return ""
    return f"{value:.2f}" if isinstance(value, float) else str(value)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for the stage under way; in a log, a line for each stage and each quarter of a long one."""
    console = Console(stderr=True)
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    display = bars.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = display.add_task("", visible=False)
    logged: set[tuple[str, int]] = set()

    def show(stage: str, done: int, total: int) -> None:
        if console.is_terminal:
            display.start()
            display.update(task, description=stage, completed=done, total=total or None, visible=True)
        elif (step := (stage, 4 * done // total if total > 1000 else 0)) not in logged:
            logged.add(step)
            note(f"{stage}: {done:,} of {total:,}" if step[1] else f"{stage}...")

    try:
        yield show
    finally:
        if console.is_terminal:
            display.stop()
