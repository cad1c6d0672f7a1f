"""Labels for a project's new tasks. They are learnt in a process of their own, so that no verdict waits for it."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.audit.prelabel import Prelabeller, fit_prelabeller
from ls_tempura.corpus.text import tidy
from ls_tempura.language.models import Language
from ls_tempura.live.background import Background
from ls_tempura.live.snapshot import Snapshot
from ls_tempura.processes import failed, result_of

NICENESS = 15


class Guesser:
    """Answers from the last lesson that has ended. `on_learnt` is called when one does."""

    def __init__(self, language: Language, on_learnt: Callable[[], None]) -> None:
        self.version = 0
        """Of the snapshot that its guesses come from."""
        self._language, self._on_learnt = language, on_learnt
        self._process = Background(NICENESS)
        self._prelabeller = Prelabeller()
        self._lesson: Future[Prelabeller] | None = None
        self._begun = 0  # the version of the last lesson's snapshot

    def keep_up(self, snapshot: Snapshot) -> None:
        """Begin a lesson if one is due and none is running. The failure of the last is raised, once."""
        last = self._lesson
        if last and failed(last):
            self._lesson = None
            result_of(last)
        if not last or (last.done() and self._begun != snapshot.version):
            self._lesson, self._begun = self._process.submit(partial(_learn, snapshot.analysis)), snapshot.version
            self._lesson.add_done_callback(partial(self._take_in, snapshot.version))

    def guess(self, texts: set[str]) -> dict[str, tuple[str, float] | None]:
        """A label for each text where it is sure enough."""
        tidied = {text: tidy(text) for text in texts if tidy(text)}
        if not tidied:
            return {}
        asked = list(tidied.values())
        return dict(zip(tidied, self._prelabeller.guess(asked, self._language.embed(asked)), strict=True))

    def close(self) -> None:
        self._process.close()

    def _take_in(self, version: int, lesson: Future[Prelabeller]) -> None:
        if not failed(lesson):
            self._prelabeller, self.version = lesson.result(), version
        self._on_learnt()


def _learn(analysis: Analysis) -> Prelabeller:
    return fit_prelabeller(analysis.corpus, analysis.vectors, analysis.judgement)
