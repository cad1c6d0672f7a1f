"""A Dask cluster as a pool of workers. Dask gives the batches of a lost worker to the others."""

import functools
import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from ls_tempura.cache.keys import fingerprint, model_key
from ls_tempura.errors import TempuraError
from ls_tempura.language.jobs import Job

TIMEOUT_SECONDS = 20
"""How long to wait for the scheduler, and then for its first worker. It is a judgement of a person's patience."""

T = TypeVar("T")


@contextmanager
def connected(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise TempuraError("Dask is not installed. Run `pip install distributed`, or leave out --dask.") from error
    try:
        client = Client(address, timeout=TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TempuraError(
            f"No Dask scheduler answers at {address!r}. Give its address as tcp://HOST:8786, or leave out --dask."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, TIMEOUT_SECONDS)
        except TimeoutError as error:
            raise TempuraError(f"The Dask cluster has no worker. Start one with `dask worker {address}`.") from error
        yield client.get_executor(pure=False)


def watched(futures: Iterable[Future[T]], address: str) -> Iterator[Future[T]]:
    """Yield each future when it is done. Dask itself would wait for ever on a cluster that has lost all its workers."""
    for future in futures:
        while not wait([future], TIMEOUT_SECONDS).done:
            with connected(address):
                pass
        yield future


def checked(job: Job) -> Callable[[list[str]], list[bytes]]:
    """Wrap the job so that a worker with another model or release refuses it. Its results would corrupt our cache."""
    pickled = pickle.dumps(functools.partial(_run, job, _identity(job)))
    # A worker shuts down if it cannot unpickle a task. Pickled twice, a task fails cleanly if it lacks our package.
    return lambda texts: pickle.loads(pickled)(texts)


def _run(job: Job, identity: tuple[str, int], texts: list[str]) -> list[bytes]:
    try:
        if _identity(job) != identity:
            raise TempuraError(f"It has another {job.model} or another ls-tempura. Install the same on each.")
        return job(texts)
    except TempuraError as error:
        raise TempuraError(f"On a Dask worker: {error}") from error


def _identity(job: Job) -> tuple[str, int]:
    files = job.files()
    return model_key(job.kind, ""), _checksum(tuple(files), fingerprint(files))


@functools.cache
def _checksum(files: tuple[Path, ...], version: str) -> int:
    """A checksum of the files' contents. Unlike their fingerprint, `version`, it is the same on every machine."""
    return sum(zlib.crc32(file.read_bytes()) for file in files)
