"""A source whose analysis is kept current by a thread of its own."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Event, Lock, Thread
from typing import NamedTuple

from ls_tempura.errors import TempuraError
from ls_tempura.live.inbox import LiveInbox
from ls_tempura.live.snapshot import Snapshot
from ls_tempura.live.worker import Worker
from ls_tempura.processes import release_memory
from ls_tempura.progress import Progress, silent
from ls_tempura.review.actions import Action, ActionError
from ls_tempura.sources.origin import Origin
from ls_tempura.sources.source import Source
from ls_tempura.sources.state import SourceState
from ls_tempura.studio.config import ChoiceNeededError

log = logging.getLogger(__name__)

MOST_DRAFTS = 20
"""After this many drafts in a row, the refit waits for no lull. It is a judgement."""


@dataclass(frozen=True)
class Pace:
    """The follower's timing, in seconds. These are judgements of what feels prompt and spares Label Studio."""

    poll: float = 10
    """The time between two polls of an idle source."""
    settle: float = 0.5
    """The delay before a poll that an event asked for, and before a push, so that a burst of changes makes one."""
    rest: float = 2
    """The longest pause after a refresh. The pause is no longer than the refresh took, and a verdict ends it."""
    lull: float = 4
    """The pause in a review after which a draft is refitted and pushed. A verdict would otherwise wait behind both."""
    gather: float = 0.006
    """How long new labels that we predicted wait to share one analysis, per query: a minute for 10,000."""
    recheck: float = 300
    """The time between two checks that an idle project still has our backend."""
    retry: tuple[float, ...] = (2, 5, 15, 30, 60)
    """The back-off after each failure in a row. The last value repeats."""


class Step(NamedTuple):
    stage: str
    done: int
    total: int


class NotReadyError(Exception):
    """There is no analysis yet."""


class StoppedError(Exception):
    """Raised in the follower's thread to end it, when the source is closed or no longer has our backend."""


class LiveSource:
    """Polls a source, has the worker analyse each change, and holds the latest snapshot for requests."""

    def __init__(self, slug: str, origin: Origin, pace: Pace) -> None:
        self.slug, self.origin, self.title = slug, origin, origin.name if origin.url else origin.title
        self.source = Source(origin, latest=lambda: self.ready().analysis)
        self.snapshot: Snapshot | None = None
        self.step: Step | None = None
        self.error = ""
        self.needs_control = False
        """Whether the error is that the project has several controls, and none was picked."""
        self.first_round = Event()
        """Set when the first refresh has ended, well or badly."""
        self.inbox = LiveInbox(self._on_sorted)
        self._pace = pace
        self._logged = ""  # the failure that the log has last
        self._worker = Worker()
        self._swap = Lock()
        self._woken, self._stop = Event(), Event()
        self._at_once = Event()  # a verdict waits for its analysis, or the source is closed
        self._stale = True  # analyse even if the source reports no change
        self._drafts = 0  # since the last refit
        self._analysed: SourceState | None = None
        self._read_at: object = None
        self._due = math.inf  # when the labels that are being gathered get their analysis
        self._thread = Thread(target=self._follow, name=slug, daemon=True)

    @property
    def state(self) -> str:
        if self.error:
            return "failed"
        if self.snapshot is None:
            return "loading"
        return "refreshing" if self._is_behind() else "ready"

    @property
    def notes(self) -> list[str]:
        return list(self.snapshot.analysis.notes) if self.snapshot else []

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    def ready(self) -> Snapshot:
        """The latest snapshot, which outlasts a failed refresh."""
        if self.snapshot is None:
            raise NotReadyError(self.error or "The first analysis is still running. Try again in a moment.")
        return self.snapshot

    def has_changed(self) -> bool:
        """Whether the source or its verdicts differ from what was last read."""
        return self.origin.revision() != self._read_at

    def why_outdated(self) -> str:
        """A sentence if the snapshot is known to be behind the source. A file is looked at now."""
        if self.error:
            return f"This shows {self.title} as it was when it was last read. {self.error}"
        is_behind = self.ready().pending or self.step or (not self.origin.url and self.has_changed())
        if is_behind:
            self.hasten()
        return f"{self.title} is being analysed again, and this follows when it is done." if is_behind else ""

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._at_once.set()
        self._woken.set()
        self._end_processes()
        self._thread.join(2)  # one that still waits for Label Studio writes nothing more

    def hasten(self) -> None:
        """Poll soon. If the source is unchanged, nothing is analysed or written."""
        self._woken.set()

    def refresh(self) -> None:
        """Analyse soon, changed or not."""
        self._stale = True
        self._woken.set()

    def expect_verdicts(self) -> None:
        """Keep the worker warm while a page is open, so that the next verdict is analysed quickly."""
        if self._analysed and self.snapshot and self.snapshot.counts["flags"]:
            self._worker.stay_ready(self._analysed)

    def record(self, act: Callable[[Source], Action]) -> Action:
        """Make or undo an action. It shows in the snapshot at once, and the next analysis follows."""
        try:
            return self._show(act(self.source))
        except ActionError as error:
            self._show(error.action)
            raise
        except TempuraError:
            self.hasten()  # the reviewer may have seen something out of date
            raise

    def _show(self, action: Action) -> Action:
        with self._swap:
            self.snapshot = self.snapshot and self.snapshot.after(action)
        self._stale = True
        self._at_once.set()
        self._woken.set()
        return action

    def _follow(self) -> None:
        failures = 0
        while not self.stopped:
            self._woken.clear()
            self._at_once.clear()
            started = time.monotonic()
            try:
                self._poll()
                failures, self.error, self._logged, self.needs_control = 0, "", "", False
                pause = min(started + self._pace.poll, self._due) - time.monotonic()
            except StoppedError as reason:
                self.error, pause = str(reason), 0
                self._stop.set()
            except Exception as error:
                self._fail(error)
                failures, pause = failures + 1, self._pace.retry[min(failures, len(self._pace.retry) - 1)]
            self.step = None
            self.first_round.set()
            ended = time.monotonic()
            rest = min(ended - started, self._pace.rest)
            if not self._woken.is_set():
                release_memory()  # what requests have freed
            if not self.stopped and self._woken.wait(max(pause, rest)):
                self._at_once.wait(max(self._pace.settle, ended + rest - time.monotonic()))
        self._end_processes()
        self.snapshot = self._analysed = None  # which frees their memory

    def _is_behind(self) -> bool:
        return self._stale or self.step is not None

    def _end_processes(self) -> None:
        self._worker.close()
        self.inbox.close()

    def _on_sorted(self) -> None:
        """Called from another thread when the inbox has been sorted anew."""

    def _poll(self) -> None:
        if self._stale or time.monotonic() >= self._due or (self.has_changed() and self._is_urgent()):
            self._analyse()

    def _is_urgent(self) -> bool:
        """Whether a change needs an analysis now. If not, one is scheduled for later."""
        self._due = min(self._due, time.monotonic() + self._pace.gather * len(self.ready().analysis.corpus))
        return not (self._analysed and self.ready().expects(self._analysed, self._read()))

    def _read(self, progress: Progress = silent, after: Sequence[Action] = ()) -> SourceState:
        state = self.origin.state(progress, after)
        self._read_at = state.revision
        return state

    def _analyse(self) -> None:
        self._report("Reading queries", 0, 0)
        self._stale, self._due = False, math.inf
        verdicts = self.snapshot.pending if self.snapshot else ()
        try:
            state = self._read(self._report, () if self.error else verdicts)
            self.title, labels = self.origin.title, self.origin.labels()
            self._report("Analysing", 0, 0)
            is_draft = self._publish(state, labels, len(verdicts))
            lull = self._pace.lull if self._drafts < MOST_DRAFTS else 0
            if is_draft and self._at_once.wait(lull):  # the next verdict's draft comes first
                self._stale = True
            elif is_draft:
                self._publish(state, labels, 0)
        except Exception:
            self._stale = True
            raise
        if verdicts:  # only the answered queries were read again
            self.hasten()

    def _publish(self, state: SourceState, labels: list[str], verdicts: int) -> bool:
        """Analyse a state that includes this many of the pending verdicts. Returns whether it gave only a draft."""
        previous, version = (self.snapshot.analysis, self.snapshot.version) if self.snapshot else (None, 0)
        analysis, is_draft = self._worker.analyse(state, previous, self._report, verdicts > 0)
        self._analysed, self._drafts = state, self._drafts + 1 if is_draft else 0
        with self._swap:
            # An action taken during the analysis may be missing from it, so it stays pending.
            late = self.snapshot.pending[verdicts:] if self.snapshot else ()
            self.snapshot = Snapshot(analysis, labels, version + 1, late)
        log.debug("%s: analysis %d is ready", self.origin.name, self.snapshot.version)
        return is_draft

    def _report(self, stage: str, done: int, total: int) -> None:
        if self.stopped:
            raise StoppedError
        self.step = Step(stage, done, total)

    def _fail(self, error: Exception) -> None:
        expected = isinstance(error, TempuraError)
        message = str(error) if expected else f"An unexpected {type(error).__name__}. The server's log has more."
        is_first = expected and self.snapshot is None and not self.first_round.is_set()  # `serve` reports it
        if message != self._logged and not (self.stopped or is_first):
            log.warning("%s: %s", self.origin.name, message, exc_info=not expected)
            self._logged = message
        self.needs_control = isinstance(error, ChoiceNeededError)
        self.error = message
