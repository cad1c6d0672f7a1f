"""What files and projects have in common: reading, verdicts and undo."""

import getpass
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.progress import Progress, silent
from ls_tempura.review.store import Store
from ls_tempura.review.verdicts import (
    Action,
    Choice,
    GoldSet,
    Rename,
    refuse_stale,
    renaming,
    with_new_names,
    with_repeats,
    with_verdicts,
)
from ls_tempura.settings import Settings
from ls_tempura.sources.state import SourceState, trusting
from ls_tempura.studio.fix import Edit

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis

NOBODY = "Label Studio"
"""The reviewer of a rename that we noticed ourselves."""


class Source(ABC):
    """A file or a project, with what people said about it."""

    name: str
    """What to type to open it."""

    _verdicts_follow_ids: bool

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store()
        self._read_at: object = None

    @property
    @abstractmethod
    def key(self) -> str:
        """What its state is stored under."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def labels(self) -> list[str]:
        """The labels that a fix may give."""

    @abstractmethod
    def members(self, gold: GoldSet) -> set[str]:
        """The ids in a set that is not given by a pattern, as of the last reading."""

    def labels_read(self) -> list[str]:
        """The `labels` as of the last reading."""
        return self.labels()

    def task_url(self, id: str) -> str:
        return ""

    def check(self) -> None:
        """Fail quickly if the source cannot be read."""
        self.labels()

    def controls(self) -> list[str]:
        """The controls of a project that classify its text."""
        return []

    @property
    def control(self) -> str:
        """The control that was named or picked, if any."""
        return self.settings.read.label_column

    def pick_control(self, name: str) -> None:
        raise TempuraError("A file has no controls. Name its column with --label-column.")

    def read(self, progress: Progress = silent) -> Corpus:
        """The queries, with fixes and verdicts applied."""
        return self._reading(progress).corpus

    def analysis(self, progress: Progress = silent, previous: "Analysis | None" = None) -> "Analysis":
        return self._reading(progress).analyse(progress, previous)

    def reading(self, progress: Progress = silent, after: Sequence[Action] = ()) -> SourceState:
        """For whoever follows the source. Other reads do not hide a change from them.

        One that comes `after` some actions is sure to show those, but may leave other news for the next.
        """
        reading = self._reading(progress, after)
        self._read_at = reading.revision
        return reading

    def changed(self) -> bool:
        """Whether a `reading` would differ from the last one."""
        return (self._revision(silent), self.store.revision(self.key)) != self._read_at

    def _reading(self, progress: Progress, after: Sequence[Action] = ()) -> SourceState:
        revision = self._revision_after(after) if after else self._revision(progress), self.store.revision(self.key)
        actions = self._standing()
        corpus = with_verdicts(self._corpus(actions), actions, self._verdicts_follow_ids)
        gold_sets = [GoldSet(*action.detail) for action in actions if action.kind == "protect"]
        for gold in gold_sets:
            if gold.kind != "pattern":
                corpus = trusting(corpus, corpus.table["id"].isin(self.members(gold)))
        return SourceState(
            corpus,
            self.settings,
            self.store.patterns(self.key),
            muted=tuple(frozenset(action.detail) for action in actions if action.kind == "mute"),
            protected=tuple(gold.value for gold in gold_sets if gold.kind == "pattern"),
            revision=revision,
        )

    def accept(self, choices: Sequence[Choice], reviewer: str = "") -> Action:
        """Give each query its new label, as one action. Nothing is changed if any choice is out of date."""
        with self.store.lock(self.key, "verdicts"):
            return self._fix(self._reached(choices), reviewer)

    def dismiss(self, choices: Sequence[Choice], reviewer: str = "") -> Action:
        """Confirm each query's label."""
        return self._record("dismiss", reviewer, self._current(choices))

    def defer(self, choices: Sequence[Choice], note: str = "", reviewer: str = "") -> Action:
        return self._record("defer", reviewer, self._current(choices), note.strip() or "for later")

    def mute(self, label: str, other: str, reviewer: str = "") -> Action:
        """Stop flags between two labels that are known to overlap."""
        known = self.labels()
        if unknown := [name for name in (label, other) if name not in known]:
            raise unknown_label(unknown[0], known)
        if label == other:
            raise TempuraError("A label cannot overlap with itself. Name two labels.")
        return self._record("mute", reviewer, detail=sorted((label, other)))

    def unmute(self, label: str, other: str) -> Action:
        return self._lift("mute", sorted((label, other)), "Those labels are not muted")

    def protect(self, gold: GoldSet, reviewer: str = "") -> Action:
        """Trust the labels of a gold set, including the queries that join it later."""
        self._revision(silent)
        if gold.kind == "pattern":  # a saved pattern is stored as its text, since its name can be forgotten
            gold = self._spelled_out(gold)
        if not len(self.analysis().rows(gold.value) if gold.kind == "pattern" else self.members(gold)):
            raise TempuraError(f"Nothing would be protected: there are none of {gold}. Check the filter.")
        return self._record("protect", reviewer, detail=gold)

    def unprotect(self, gold: GoldSet) -> Action:
        return self._lift("protect", list(self._spelled_out(gold)), "That gold set is not protected")

    def rename(self, old: str, new: str, reviewer: str = "") -> Action:
        """Make what is stored follow a label that was renamed in the source. No annotation is changed."""
        self._revision(silent)
        corpus, known = self._corpus([]), self.labels()
        if new not in known:
            raise unknown_label(new, known)
        if old == new or any(old in corpus.split(cell) for cell in corpus.table["label"].unique()):
            raise TempuraError(f"The label {old!r} is still in use. Rename it in {self.name} first.")
        return self._record("rename", reviewer, detail=Rename({old: new}, corpus.label_sep))

    def renaming(self, since: int = 0) -> Callable[[str], str]:
        """Gives a label cell its present name, from the one that it had at the action with this id."""
        return partial(renaming(self._standing()), since)

    def undo(self, reviewer: str | None = None, action: int | None = None) -> Action:
        """Take back the last action, the last one of `reviewer`, or the one with this id."""
        with self.store.lock(self.key, "verdicts"):
            standing = self._standing()
            matching = [a for a in standing if reviewer in (None, a.reviewer) and action in (None, a.id)]
            matching = [a for a in matching if a.reviewer != NOBODY or a.id == action]
            if not matching:
                what = "nothing" if reviewer is None and action is None else "no such action"
                raise TempuraError(f"There is {what} to undo. `ls-tempura history {self.name}` lists what was done.")
            last = matching[-1]
            fixed = {choice.id for choice in last.choices if last.kind == "accept"}
            for later in standing[standing.index(last) + 1 :]:
                if later.kind == "accept" and fixed & {choice.id for choice in later.choices}:
                    raise TempuraError(f"Action {later.id} fixed the same query again. Undo that one first.")
            self._take_back(last)
            return replace(last, undone=True)

    def history(self) -> list[Action]:
        """Newest first."""
        return self.store.actions(self.key)[::-1]

    @abstractmethod
    def _revision(self, progress: Progress) -> object:
        """Catch up with the source, and return something that differs whenever its content does."""

    @abstractmethod
    def _corpus(self, actions: Sequence[Action]) -> Corpus:
        """The queries with their fixed labels, as of the last `_revision`."""

    @abstractmethod
    def _seen(self, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
        """The text and label that these queries have now."""

    @abstractmethod
    def _fix(self, choices: Sequence[Choice], reviewer: str) -> Action: ...

    def _revision_after(self, actions: Sequence[Action]) -> object:
        """Like `_revision`, but it need only catch up with these."""
        return self._revision(silent)

    def _take_back(self, action: Action) -> None:
        self.store.mark_undone(action.id)

    def _standing(self) -> list[Action]:
        return with_new_names([action for action in self.store.actions(self.key) if not action.undone])

    def _reached(self, choices: Sequence[Choice]) -> list[Choice]:
        """Each choice once and, in a file, the other rows that its verdict reaches."""
        if not choices:
            raise TempuraError("No query was chosen. Name at least one.")
        distinct = list({choice.id: choice for choice in choices}.values())
        return distinct if self._verdicts_follow_ids else with_repeats(distinct, self._corpus(self._standing()))

    def _current(self, choices: Sequence[Choice]) -> list[Choice]:
        choices = self._reached(choices)
        refuse_stale(choices, self._seen([choice.id for choice in choices]))
        return [choice._replace(new_label="") for choice in choices]

    def _record(
        self, kind: str, reviewer: str, choices: Sequence[Choice] = (), detail: Any = "", edits: Sequence[Edit] = ()
    ) -> Action:
        return self.store.record(self.key, kind, reviewer or _login_name(), choices, detail, edits)

    def _lift(self, kind: str, detail: list[str], otherwise: str) -> Action:
        rules = [action for action in self._standing() if (action.kind, action.detail) == (kind, detail)]
        if not rules:
            raise TempuraError(f"{otherwise}. `ls-tempura history {self.name}` lists what was done.")
        return [self.undo(action=rule.id) for rule in rules][-1]

    def _spelled_out(self, gold: GoldSet) -> GoldSet:
        saved = {f"@{name}": pattern for name, pattern in self.store.patterns(self.key).items()}
        return gold._replace(value=saved.get(gold.value, gold.value)) if gold.kind == "pattern" else gold


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have none
        return "unknown"
