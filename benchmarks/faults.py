"""Play seeded rounds of every fault in every writing command, against a new Label Studio. Linux only.

python -m benchmarks.faults
"""

import os
import traceback
from itertools import cycle, islice, product

import click

from benchmarks.speed.servers import new_studio
from tests.studio.faults import FAULTS, OPERATIONS, rounds


@click.command()
@click.option("--count", default=78, help="78 rounds try each fault in each command once.")
@click.option("--first", default=0, help="The seed of the first round.")
@click.option("--operation", "operations", multiple=True, default=OPERATIONS, type=click.Choice(OPERATIONS))
def main(count: int, first: int, operations: tuple[str, ...]) -> None:
    failed = 0
    with new_studio() as studio:
        os.environ["TEMPURA_HOME"] = str(studio.folder / "tempura")
        with rounds(studio.client(), os.environ | studio.environment) as play:
            for seed, (fault, operation) in islice(enumerate(cycle(product(FAULTS, operations))), first, first + count):
                try:
                    outcome = f"exit {play(operation, fault, seed)}, recovered"
                except AssertionError:
                    failed, outcome = failed + 1, f"FAILED\n{traceback.format_exc()}"
                print(f"{seed}: {fault} in {operation}: {outcome}", flush=True)
    print(f"{count - failed} of {count} rounds recovered.")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
