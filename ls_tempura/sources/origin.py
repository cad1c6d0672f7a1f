"""Where a source's queries come from: what files and projects have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, ClassVar, NamedTuple

from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.review.actions import Action, Edit, effects_of, renaming, standing
from ls_tempura.review.overlay import Fix, lapsed, with_outcomes
from ls_tempura.review.store import Store
from ls_tempura.review.verdicts import Accept, Choice, GoldSet
from ls_tempura.settings import Settings
from ls_tempura.sources.state import SourceState, trusting


class Query(NamedTuple):
    """A query as it is now."""

    text: str
    label: str
    agreed: bool
    """Whether all its annotators give that label."""
    task: Any = None
    """In a project, the task as the server gave it."""


class Origin(ABC):
    """A file or a project. It reads the queries with their verdicts, and carries out fixes."""

    name: str
    """What to type to open it."""
    url = ""
    by_id: ClassVar[bool]
    """Whether a verdict follows a query's id. Otherwise it covers every query with the same text and label."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def store(self) -> Store: ...

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def check(self) -> None:
        """Fail quickly if it cannot be read."""

    @abstractmethod
    def catch_up(self, progress: Progress = silent, after: Sequence[Action] = ()) -> object:
        """Read what has changed, or at least what the actions `after` did. Returns the data's revision."""

    @abstractmethod
    def corpus(self, actions: Sequence[Action]) -> Corpus:
        """The queries with their fixed labels, as of the last `catch_up`."""

    @abstractmethod
    def labels(self) -> list[str]:
        """The labels that a fix may give, as of the last `catch_up`."""

    @abstractmethod
    def members(self, gold: GoldSet) -> set[str]:
        """The ids in a set that is not given by a pattern, as of the last `catch_up`."""

    @abstractmethod
    def scope(self) -> dict[str, str]:
        """What a verdict given now is about. Its `label_column` is a file's column or a project's control."""

    @abstractmethod
    def current(self, ids: Sequence[str]) -> dict[str, Query]:
        """Those of these queries that exist, read anew."""

    @abstractmethod
    def plan_fix(self, verdict: Accept, current: dict[str, Query]) -> tuple[list[Choice], list[Edit]]:
        """A verdict's choices with their new labels checked and spelled as usual, and the edits that they need."""

    @abstractmethod
    def carry_out(self, action: Action) -> None:
        """Add the new labels of an action that was just journalled, and make its planned edits."""

    @abstractmethod
    def take_back(self, action: Action, by: str) -> None: ...

    @abstractmethod
    def settle(self) -> None:
        """Find out what became of the edits that were left unconfirmed."""

    def notes(self) -> list[str]:
        """What the user should know about its stored state."""
        return []

    def settings_for(self, corpus: Corpus) -> Settings:
        """The settings to analyse its queries with."""
        return self.settings

    def briefly(self, ids: Sequence[str] = ()) -> AbstractContextManager[None]:
        """A block of work on a few queries, for which an earlier reading and what has changed since will do."""
        return nullcontext()

    def suggestion_shown(self, query: Choice, listed: str) -> str:
        """The suggestion that a command last `listed` for a query, if it can be taken with no new analysis."""
        return ""

    def task_url(self, id: str) -> str:
        return ""

    def controls(self) -> list[str]:
        """The controls of a project that classify its text."""
        return []

    @property
    def control(self) -> str:
        """The control that was named or picked, if any."""
        return self.settings.read.label_column

    def pick_control(self, name: str) -> None:
        raise TempuraError("A file has no controls. Name its column with --label-column.")

    def standing(self) -> list[Action]:
        """The actions in force on the labels that are being read."""
        column = self.scope()["label_column"]
        return standing(a for a in self.store.actions() if a.scope.get("label_column", column) == column)

    def renaming(self, since: int = 0) -> Callable[[str], str]:
        """Gives a label cell its present name, from the one that it had at the action with this id."""
        return partial(renaming(self.store.actions()), since)

    def revision(self, progress: Progress = silent, after: Sequence[Action] = ()) -> object:
        """Differs whenever `state` would."""
        return self.catch_up(progress, after), self.store.revision()

    def state(self, progress: Progress = silent, after: Sequence[Action] = ()) -> SourceState:
        """All that an analysis needs. With `after`, it shows those actions, but may leave other news for later."""
        revision, actions = self.revision(progress, after), self.standing()
        effects = effects_of(actions, self.by_id)
        corpus = with_outcomes(self.corpus(actions), effects)
        for gold in effects.gold_sets:
            if gold.kind != "pattern":
                corpus = trusting(corpus, corpus.table["id"].isin(self.members(gold)))
        protected = tuple(gold.value for gold in effects.gold_sets if gold.kind == "pattern")
        settings, muted, dismissed = self.settings_for(corpus), tuple(effects.muted), tuple(effects.dismissed)
        return SourceState(corpus, settings, self.patterns(), muted, protected, revision, dismissed)

    def read(self, progress: Progress = silent) -> Corpus:
        """The queries, with fixes and verdicts applied."""
        return self.state(progress).corpus

    def patterns(self) -> dict[str, str]:
        return self.store.patterns() | self.settings.patterns

    def lapsed(self) -> list[Fix]:
        """The fixes that no longer apply, as of the last `catch_up`."""
        return lapsed(self.corpus(actions := self.standing()), actions, self.by_id)
