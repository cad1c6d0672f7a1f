"""What Dask gains: a first `flags` on a cluster of this machine's cores, beside the same without one.

Such a cluster adds no cores, so this shows Dask's overhead. The work that stays in the command's own process bounds
what any larger cluster could gain.
"""

import os
from collections.abc import Iterator

from distributed import LocalCluster
from loky import cpu_count

from benchmarks.speed.measure import SIZES, TEMPURA, Bench, Cost, Row, run


def rows(bench: Bench) -> Iterator[Row]:
    one_thread = {"n_workers": cpu_count(), "threads_per_worker": 1}
    for size in SIZES:
        file = bench.file(bench.labelled(size)[["text", "label"]])
        peer = "ours, without Dask", run(TEMPURA, "flags", file, home=bench.folder())
        with LocalCluster(**one_thread, host="127.0.0.1", dashboard_address=None) as cluster:
            for workers in "new workers", "workers that have loaded the models":
                before = _children_cpu()
                cost = run(TEMPURA, "flags", file, "--dask", cluster.scheduler_address, home=bench.folder())
                own = Cost(_children_cpu() - before)
                yield Row(f"`flags --dask`, empty cache, {cpu_count()} {workers}", "command", size, cost, *peer)
        yield Row("the CPU time of that command's own process, which no worker takes over", "command", size, own, *peer)


def _children_cpu() -> float:
    """Of the child processes that have ended."""
    return os.times().children_user + os.times().children_system
