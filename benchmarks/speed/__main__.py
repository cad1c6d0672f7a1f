"""Time each feature through each interface, on small and large inputs, beside its peer, with peak memory.

    python -m benchmarks.speed DATA [PART...]

DATA is the folder of data sets. Models must be downloaded already, and the machine otherwise idle. `targets` has
the rows that the project holds itself to, but for `million`. That part and `log` run only when they are named.
"""

import compileall
import tempfile
from importlib import import_module
from pathlib import Path

import click

import ls_tempura
from benchmarks.speed.measure import Bench, Cost, Row

PARTS = (
    "targets",
    "commands",
    "library",
    "readers",
    "growth",
    "mining",
    "site",
    "verdicts",
    "inbox",
    "studio",
    "cluster",
)
SLOW_PARTS = ("log", "million")
COLUMNS = ("work", "through", "queries", "time", "memory", "peer", "its time", "its memory", "its time / ours")
COLUMNS += ("required",)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(PARTS + SLOW_PARTS))
@click.option("--labelled", default="banking77.csv", show_default=True, help="The file in DATA with text and label.")
@click.option("--seed", default=4, show_default=True, help="Chooses the rows, and the labels made wrong.")
def main(data: Path, parts: tuple[str, ...], labelled: str, seed: int) -> None:
    compileall.compile_dir(ls_tempura.__path__[0], quiet=1)  # as pip does, in case Python may not keep its bytecode
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            for row in import_module(f"benchmarks.speed.{part}").rows(Bench(data, Path(scratch), labelled, seed)):
                print(f"| {' | '.join(cells(row))} |", flush=True)


def cells(row: Row) -> list[str]:
    ratio = f"{row.peer_cost.seconds / row.cost.seconds:.3g}" if row.peer_cost else ""
    peer = row.peer, *shown(row.peer_cost), ratio
    return [row.work, row.interface, f"{row.queries:,}", *shown(row.cost), *peer, row.required]


def shown(cost: Cost | None) -> tuple[str, str]:
    if cost is None:
        return "", ""
    time = (
        f"{cost.seconds * 1000:.3g} ms"
        if cost.seconds < 0.1
        else f"{cost.seconds:.{3 if cost.seconds < 999 else 5}g} s"
    )
    return time, f"{cost.gigabytes:.2f} GB" if cost.gigabytes else ""


if __name__ == "__main__":
    main()
