"""What every part of the benchmark shares: its inputs, and how it takes time and memory."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

TEMPURA = str(Path(sys.executable).with_name("ls-tempura"))
WRONG_SHARE = 0.05
SIZES = SMALL, PROJECT = 500, 10_000
LARGE, MILLION = 100_000, 1_000_000
TEMPLATE = "how do i $VERB my $NOUN"
_REAL = ("nq", "clinc150", "banking77", "simplequestions")


@dataclass
class Cost:
    seconds: float = 0
    gigabytes: float | None = None
    """The largest sum of the resident sizes of a process and its workers."""


@dataclass(frozen=True)
class Row:
    """One line of the report."""

    work: str
    interface: str
    queries: int
    cost: Cost
    peer: str = ""
    peer_cost: Cost | None = None
    required: str = ""
    """What the project holds itself to, if anything."""


@dataclass(frozen=True)
class Bench:
    data: Path
    """The folder of data sets."""
    scratch: Path
    labelled_set: str
    seed: int

    def labelled(self, count: int) -> pd.DataFrame:
        """`id`, `text` and `label` of distinct queries. A few labels are replaced at random, and marked `planted`."""
        rows = pd.read_csv(self.data / self.labelled_set, dtype=str, usecols=["text", "label"]).drop_duplicates("text")
        return with_wrong_labels(rows.sample(count, random_state=self.seed).assign(id=range(count)), self.seed)

    def real(self) -> pd.DataFrame:
        """`text` and `label` of a large source of real queries, about a third of them labelled."""
        data = pd.concat(pd.read_csv(self.data / f"{name}.csv", keep_default_na=False) for name in _REAL)
        return data.drop_duplicates("text").sample(LARGE, random_state=1)[["text", "label"]]

    def folder(self) -> Path:
        """A new folder. As a `TEMPURA_HOME`, it has an empty cache."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def file(self, rows: pd.DataFrame) -> Path:
        path = self.folder() / "queries.csv"
        rows.to_csv(path, index=False)
        return path


def with_wrong_labels(rows: pd.DataFrame, seed: int, share: float = WRONG_SHARE) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    codes, labels = pd.factorize(rows["label"])
    planted = random.permutation(len(rows)) < share * len(rows)
    shifted = (codes + planted * random.integers(1, len(labels), len(rows))) % len(labels)
    return rows.assign(label=labels[shifted], planted=planted)


def run(*command: object, home: Path, **environment: str) -> Cost:
    """The cost of a whole process."""
    settings = os.environ | environment | {"TEMPURA_HOME": str(home)}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    process = subprocess.Popen([*map(str, command)], env=settings, text=True, **pipes)
    with watching(process.pid) as cost:
        _, complaint = process.communicate()
    if process.returncode:
        raise RuntimeError(f"{command} failed: {complaint}")
    return cost


def timed(work: Callable[[], object]) -> Cost:
    start = time.perf_counter()
    work()
    return Cost(time.perf_counter() - start)


@contextmanager
def watching(process_id: int) -> Iterator[Cost]:
    """The time of the block, and the process's memory during it. Both are known once it ends."""
    process, cost, ended, sizes = psutil.Process(process_id), Cost(), threading.Event(), [0]

    def sample() -> None:
        while not ended.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                sizes.append(sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))

    start = time.perf_counter()
    threading.Thread(target=sample, daemon=True).start()
    try:
        yield cost
    finally:
        cost.seconds, cost.gigabytes = time.perf_counter() - start, max(sizes) / 1e9 or None
        ended.set()
