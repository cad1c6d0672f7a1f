"""Verdicts that the server has taken in and not yet carried out, so that they outlive the page that gave them."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition, Thread
from typing import NamedTuple

from ls_tempura.errors import TempuraError
from ls_tempura.live.follower import LiveSource, NotReadyError
from ls_tempura.review.actions import Action, ActionError
from ls_tempura.sources.source import Source

log = logging.getLogger(__name__)


class Submission(NamedTuple):
    key: str
    """Chosen by the sender. A key is carried out once, however often it is sent."""
    act: Callable[[Source], Action]


class Receipt(NamedTuple):
    """How a submission ended. One that stopped short has both fields."""

    action: int | None
    error: str = ""


def receipt(live: LiveSource, key: str) -> Receipt | None:
    """It is stored with the source, so that a submission that is sent again after a restart is still known."""
    stored = live.origin.store.fact(f"receipt {key}")
    return Receipt(*stored) if stored else None


class Submissions:
    """One queue for each browser of each source, so that nobody waits behind the whole of another's."""

    def __init__(self) -> None:
        self._queues: dict[tuple[LiveSource, str], deque[Submission]] = {}
        self._direct = 0
        self._closed = False
        self._changed = Condition()

    @property
    def unfinished(self) -> int:
        with self._changed:
            return self._direct + sum(map(len, self._queues.values()))

    def submit(self, live: LiveSource, browser: str, submission: Submission) -> Receipt | None:
        """Queue it unless its key is known. Returns its receipt once it has ended."""
        with self._changed:
            if any(submission.key == queued.key for queue in self._queues.values() for queued in queue):
                return None
            if ended := receipt(live, submission.key):
                return ended
            self._refuse_if_closed()
            queue = self._queues.setdefault((live, browser), deque())
            queue.append(submission)
            if len(queue) == 1:
                Thread(target=self._work, args=(live, browser), name="verdicts", daemon=True).start()
            return None

    @contextmanager
    def direct(self) -> Iterator[None]:
        """Counts a verdict that a request carries out itself as unfinished."""
        with self._changed:
            self._refuse_if_closed()
            self._direct += 1
        try:
            yield
        finally:
            with self._changed:
                self._direct -= 1
                self._changed.notify_all()

    def wait_for(self, live: LiveSource) -> None:
        with self._changed:
            self._changed.wait_for(lambda: all(source is not live for source, _ in self._queues))

    def close(self) -> None:
        """Take no more, and wait for the rest however long they take. If that is interrupted, no later call waits."""
        with self._changed:
            if not self._closed:
                self._closed = True
                self._changed.wait_for(lambda: not self.unfinished)

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise NotReadyError("The server is stopping, and takes no more verdicts. Start it again.")

    def _work(self, live: LiveSource, browser: str) -> None:
        queue = self._queues[live, browser]
        while True:
            try:
                live.origin.store.remember(**{f"receipt {queue[0].key}": _carry_out(live, queue[0])})
            except TempuraError as error:  # the sender meets the same error when it asks for the receipt
                log.warning("%s: %s", live.origin.name, error)
            with self._changed:
                queue.popleft()
                if not queue:
                    del self._queues[live, browser]
                    return self._changed.notify_all()


def _carry_out(live: LiveSource, submission: Submission) -> Receipt:
    try:
        return Receipt(live.record(submission.act).id)
    except ActionError as error:
        return Receipt(error.action.id, str(error))
    except TempuraError as error:
        return Receipt(None, str(error))
    except Exception as error:
        log.exception("%s: a verdict failed", live.origin.name)
        return Receipt(None, f"An unexpected {type(error).__name__}. The server's log has more.")
