"""A live project: each new analysis is pushed, and answers Label Studio's calls for predictions."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from ls_tempura.inbox.prelabels import Prelabels
from ls_tempura.live.follower import LiveSource, Pace, StoppedError
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.studio.client import GoneError, Json
from ls_tempura.studio.predictions import Predictor
from ls_tempura.studio.push import OvertakenError
from ls_tempura.studio.tasks import read_task

log = logging.getLogger(__name__)

SAVED_WITHIN = (0, 1, 2, 4)
"""Seconds between checks for our backend. Label Studio calls a new backend before it has saved it."""


class LiveProject(LiveSource):
    """A project that the operator named. It is followed for as long as the server runs."""

    origin: ProjectOrigin

    def __init__(self, origin: ProjectOrigin, pace: Pace, prelabel: bool) -> None:
        super().__init__(f"project-{origin.project.id}", origin, pace)
        self._prelabel = prelabel
        self._prelabels: Prelabels | None = None
        self._prelabelled = 0  # the version whose inbox they come from
        self._begun = False
        self._pushed: int | None = 0  # the last version that reached Label Studio; None while disconnected
        self._push_notes: list[str] = []
        self._predictor: Predictor | None = None

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self._push_notes]

    def predict(self, tasks: list[Json]) -> list[Json | None]:
        """For each task a prediction or None, from the last analysis and with no call to Label Studio."""
        snapshot, predictor = self.snapshot, self._predictor
        if snapshot is None or predictor is None:
            return [None] * len(tasks)
        read = [read_task(task, predictor.control) for task in tasks]
        return [None if task.id in snapshot.answered else predictor.predict(task) for task in read]

    def _poll(self) -> None:
        if not self._begun:
            self._begin()
            self._begun = True
        wait_for_more_verdicts = self._pace.settle if self.snapshot and self.snapshot.pending else 0
        super()._poll()
        snapshot = self.ready()
        if self._prelabel:
            self.inbox.sorted.keep_up(snapshot)
            self._take_prelabels()
        if self.origin.publisher.disconnected:
            self._pushed, self._predictor = None, None
            self._push_notes = [f"Nothing is pushed since `disconnect`. `ls-tempura sync {self.source.name}` resumes."]
        elif self._pushed != snapshot.version:
            self._predictor = self.origin.publisher.predictor(snapshot.analysis, self._prelabels)
            self._report("Updating Label Studio", 0, 0)
            if not self._at_once.wait(wait_for_more_verdicts):
                with suppress(OvertakenError):
                    self._push()

    def _is_behind(self) -> bool:
        version = self.ready().version
        is_learning = self._prelabel and self._prelabelled != version
        return super()._is_behind() or self._pushed not in (None, version) or is_learning

    def _on_sorted(self) -> None:
        if self._prelabel:
            self.hasten()

    def _take_prelabels(self) -> None:
        """A newly sorted inbox calls for another push. Flags do not wait for it."""
        inbox, version = self.inbox.sorted.latest()
        if inbox is not None and version != self._prelabelled:
            self._prelabels, self._pushed, self._prelabelled = Prelabels(inbox), 0, version

    def _begin(self) -> None:
        self.origin.publisher.resume(prelabel=self._prelabel)

    def _push(self) -> None:
        snapshot = self.ready()
        plan = self.origin.publisher.push(snapshot.analysis, self._give_way, prelabels=self._prelabels)
        for note in plan.notes if self._prelabel else ():  # they say why pre-labels are missing, or are not shown
            if note not in self._push_notes:
                log.info("%s: %s", self.source.name, note)
        self._pushed, self._push_notes = snapshot.version, list(plan.notes)
        if plan.lines:
            log.debug("%s: %s", self.source.name, "; ".join(plan.lines))

    def _give_way(self, stage: str, done: int, total: int) -> None:
        """Interrupt the push when a verdict is waiting. The next push writes what is still missing."""
        self._report(stage, done, total)
        if self._at_once.is_set():
            raise OvertakenError


class RecalledProject(LiveProject):
    """A project that was added on the site in an earlier run. If it was disconnected since, it stays so."""

    def __init__(self, origin: ProjectOrigin, pace: Pace, prelabel: bool, key: str, forget: Callable[[], None]) -> None:
        super().__init__(origin, pace, prelabel)
        self._key, self._forget = key, forget

    def _begin(self) -> None:
        if not self._exists():
            self._forget()
            reason = f"{self.source.name} is no longer the project that was added, so it is not followed."
            log.info(reason)
            raise StoppedError(reason)
        self.origin.publisher.set_options(prelabel=self._prelabel)

    def _exists(self) -> bool:
        try:
            return self.origin.store.key == self._key
        except GoneError:
            return False


class AdoptedProject(LiveProject):
    """A project that added us as its ML backend. It is followed until the backend is removed."""

    def __init__(self, origin: ProjectOrigin, pace: Pace, prelabel: bool, remember: Callable[[bool], None]) -> None:
        super().__init__(origin, pace, prelabel)
        self._remember = remember
        self._checked = 0.0

    def _poll(self) -> None:
        overdue = time.monotonic() > self._checked + self._pace.recheck
        if self._begun and (overdue or self.error or self.origin.publisher.disconnected):
            self._require_backend()
        super()._poll()

    def _begin(self) -> None:
        self._require_backend(SAVED_WITHIN)
        self._remember(True)
        log.info("%s has this server as its ML backend, and is now followed.", self.source.name)
        super()._begin()

    def _push(self) -> None:
        self._require_backend()
        super()._push()

    def _require_backend(self, pauses: tuple[float, ...] = (0,)) -> None:
        """Stop if our backend was removed. The check makes Label Studio call every backend, so it is done seldom."""
        self._checked = time.monotonic()
        for pause in pauses:
            if self._stop.wait(pause):
                raise StoppedError
            with suppress(GoneError):
                if self.origin.publisher.registered():
                    return
        self._remember(False)
        reason = f"{self.source.name} does not have this server as its ML backend, so it is not followed."
        log.info(reason)
        raise StoppedError(reason)
