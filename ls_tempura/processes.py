"""Process pools. Unlike multiprocessing, loky neither forks our threads nor runs the user's script again."""

import ctypes
import gc
import os
import platform
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Future
from typing import Any, TypeVar

import loky

from ls_tempura.errors import TempuraError

T = TypeVar("T")

_HAS_GLIBC = platform.libc_ver()[0] == "glibc"
_M_ARENA_MAX = -8


class ProcessPool:
    """Processes that start when there is work, are replaced if one dies, and end with this process.

    :param setup: Runs in each new process.
    :param idle_seconds: A process with no work for this long exits, which frees its memory.
    :param environment: Variables to set in each process before it imports anything.
    """

    def __init__(
        self,
        size: int = 1,
        setup: Callable[[], None] | None = None,
        niceness: int = 0,
        idle_seconds: float | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.size = size
        self._options = {"max_workers": size, "timeout": idle_seconds, "env": environment}
        self._start = niceness, setup
        self._executor: loky.ProcessPoolExecutor | None = None
        self._closed = False
        self._lock = threading.Lock()

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        """Start some work. It, its arguments and its result must pickle."""
        with self._lock:
            if self._closed:
                raise CancelledError
            try:
                job: Future[T] = self._running().submit(work, *arguments)
            except BrokenExecutor:
                self._kill()
                job = self._running().submit(work, *arguments)
            return job

    def close(self) -> None:
        """End the processes at once, even in the middle of their work."""
        with self._lock:
            self._closed = True
            self._kill()

    def _running(self) -> loky.ProcessPoolExecutor:
        if self._executor is None:
            arguments = os.getpid(), *self._start
            self._executor = loky.ProcessPoolExecutor(initializer=_start_worker, initargs=arguments, **self._options)
        return self._executor

    def _kill(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor = None


def result_of(job: Future[T]) -> T:
    """Wait for a job, and explain it to the user if its process died."""
    try:
        return job.result()
    except BrokenExecutor as error:
        raise TempuraError("The work was killed, perhaps for lack of memory. Free some, and try again.") from error


def failed(job: Future[Any]) -> bool:
    return job.done() and (job.cancelled() or job.exception() is not None)


def share_one_heap() -> None:
    """Call this before starting many threads. Each would otherwise get heaps that `release_memory` cannot shrink."""
    import pyarrow

    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if _HAS_GLIBC:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    """Give freed memory back to the system. Arrow and glibc would keep hundreds of megabytes of it."""
    import pyarrow  # the processes that parse never need it

    pyarrow.default_memory_pool().release_unused()
    if _HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


def _start_worker(parent: int, niceness: int, setup: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group, and the parent ends us
    if sys.platform != "win32":  # there, a launcher may stand between a worker and its parent
        os.nice(niceness)
        threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    gc.set_threshold(100_000)  # otherwise, a fifth of the time that spaCy takes to load goes on looking for cycles
    # Where psutil is installed, loky takes growth of 300 MB for a leak, and ends the process with all that it keeps.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    if setup:
        setup()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
