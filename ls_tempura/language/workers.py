"""Parses in this process, or for many texts in one process for each core."""

import functools
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import loky
from threadpoolctl import threadpool_limits

from ls_tempura.language.pipelines import Pipeline

if TYPE_CHECKING:
    from ls_tempura.language.parsing import Parser

TEXTS_PER_WORKER = 1500
"""Fewer would not repay loading the pipeline again."""

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def parse_batches(pipeline: Pipeline, batches: list[list[str]]) -> Iterator[list[bytes]]:
    """The packed words of each batch, in order."""
    parse = functools.partial(_parse, pipeline)
    workers = min(loky.cpu_count(), sum(map(len, batches)) // TEXTS_PER_WORKER)
    if workers < 2 or multiprocessing.current_process().daemon:  # a daemon may have no children
        yield from map(parse, batches)
        return
    # Unlike multiprocessing, loky neither forks this process's threads nor runs the user's script again.
    pool = loky.ProcessPoolExecutor(workers, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD)
    try:
        # Not `pool.map`: it cancels its futures when interrupted, and loky then fails noisily on shutdown.
        futures = [pool.submit(parse, batch) for batch in batches]
        yield from (future.result() for future in futures)
    finally:
        pool.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a launcher may stand between the two
        threading.Thread(target=watch, daemon=True).start()


def _parse(pipeline: Pipeline, texts: list[str]) -> list[bytes]:
    parser = _load(pipeline)
    with threadpool_limits(1):
        return parser.parse(texts)


@functools.lru_cache(maxsize=2)
def _load(pipeline: Pipeline) -> "Parser":
    from ls_tempura.language.parsing import Parser

    return Parser(pipeline)
