"""Runs a job on its batches: in this thread, on every core, or on a Dask cluster."""

import multiprocessing
import re
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial

import loky

from ls_tempura.errors import TempuraError
from ls_tempura.language import remote
from ls_tempura.language.jobs import Embedding, Job
from ls_tempura.processes import ProcessPool

TEXTS_PER_PROCESS = 1500
"""A process is started for each this many texts, which take about as long to parse as the pipeline takes to load."""
TEXTS_FOR_DASK = 10
"""Fewer texts, as when a page asks about one query, stay on this machine. The number is a judgement."""

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_FREE_CORES = threading.Semaphore(loky.cpu_count())
"""Parsing in the background takes its cores from embedding for a while, or it would finish last and alone."""
_HEAD_START = 2 / 3  # of the parsing; by the stages' CPU times, the rest then fills the core that scoring leaves idle


@contextmanager
def running(job: Job, batches: list[list[str]], dask: str, in_background: bool) -> Iterator[Iterator[list[bytes]]]:
    """Yield an iterator over the batches' results, in order. Workers begin at once, and stop when the block ends.

    With `in_background`, half of the cores are left for other work in this process.
    """
    texts = sum(map(len, batches))
    is_remote = dask and texts >= TEXTS_FOR_DASK
    pool = remote.connected(dask) if is_remote else _local_pool(job, texts, in_background)
    if pool is None:
        yield map(job, batches)
        return
    with pool as executor, ExitStack() as reserved:
        work = remote.checked(job) if is_remote else partial(_on_free_core, job) if isinstance(job, Embedding) else job
        # Not `executor.map`: it cancels its futures when interrupted, and loky then fails noisily on shutdown.
        futures = deque(executor.submit(work, batch) for batch in batches)
        if in_background and isinstance(executor, ProcessPool):
            _reserve(executor.size, reserved)
            futures[int(_HEAD_START * len(futures))].add_done_callback(lambda _: reserved.close())
        in_turn = (futures.popleft() for _ in batches)  # so that each result is freed once it is used
        yield (_result(future, job) for future in (remote.watched(in_turn, dask) if is_remote else in_turn))


def _reserve(cores: int, until: ExitStack) -> None:
    """Take cores from embedding, but never its last one."""
    with _FREE_CORES:
        for _ in range(cores):
            if _FREE_CORES.acquire(blocking=False):
                until.callback(_FREE_CORES.release)


def _on_free_core(job: Job, texts: list[str]) -> list[bytes]:
    with _FREE_CORES:
        return job(texts)


def _result(future: Future[list[bytes]], job: Job) -> list[bytes]:
    try:
        return future.result()
    except TempuraError:
        raise
    except ImportError as error:
        raise TempuraError(f"A worker cannot import {error.name}. Install the same ls-tempura on each.") from error
    except Exception as error:  # a worker was killed, or a cluster went away
        cause = re.split(r"\n|\. ", f"{type(error).__name__}: {error}")[0][:200]
        raise TempuraError(f"{job.stage} failed in a worker ({cause}). Run again to go on from there.") from error


def _local_pool(job: Job, texts: int, in_background: bool) -> AbstractContextManager[Executor | ProcessPool] | None:
    cores = loky.cpu_count()
    if isinstance(job, Embedding):  # ONNX Runtime releases the GIL
        return _threads(cores)
    count = min(cores // 2 if in_background else cores, texts // TEXTS_PER_PROCESS)
    if count + in_background < 2 or multiprocessing.current_process().daemon:  # a daemon may have no children
        return None
    return closing(ProcessPool(count, environment=_ONE_THREAD))


@contextmanager
def _threads(count: int) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
