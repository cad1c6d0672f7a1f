"""The kinds of verdict. Each is one class, which says how it is stored, how it reads, and what effect it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

from ls_tempura.audit.dismissals import Subject
from ls_tempura.errors import TempuraError

NAMED_IDS = 5
"""The most ids that a summary spells out."""

KINDS: dict[str, type["Verdict"]] = {}
"""Each class of verdict, by the name under which it is stored."""


class Choice(NamedTuple):
    """A query as its reviewer saw it and, for a fix, the label that it should have."""

    id: str
    text: str
    label: str
    new_label: str = ""

    def reversed(self) -> "Choice":
        return self._replace(label=self.new_label, new_label=self.label)


class Move(NamedTuple):
    """Putting one label in the place of another, in cells whose labels are joined by `separator`."""

    old: str
    new: str
    separator: str

    def of(self, cell: str) -> str:
        return _with_names(cell, {self.old: self.new}, self.separator)


class GoldSet(NamedTuple):
    """Queries whose labels are never flagged: by `pattern`, by a `column`'s value, or by `ground_truth`."""

    kind: str
    value: str = ""
    column: str = ""

    @classmethod
    def where(cls, filter: str) -> "GoldSet":
        """The queries that pass a filter written COLUMN=VALUE."""
        column, equals, value = filter.partition("=")
        if not (column and equals):
            raise TempuraError(f"{filter!r} is not a filter. Write COLUMN=VALUE, as in split=test.")
        return cls("column", value, column)

    @classmethod
    def of(cls, pattern: str, where: str, ground_truth: bool) -> "GoldSet":
        if sum(map(bool, (pattern, where, ground_truth))) != 1:
            raise TempuraError("A gold set has one filter. Give --pattern, --where or --ground-truth.")
        return cls("pattern", pattern) if pattern else cls.where(where) if where else cls("ground_truth")

    def matches(self, cell: str) -> bool:
        return cell.casefold() == self.value.casefold()

    def __str__(self) -> str:
        filters = {"pattern": f"that match {self.value!r}", "column": f"whose {self.column} is {self.value!r}"}
        return "the queries " + filters.get(self.kind, "marked as ground truth")


class Outcome(NamedTuple):
    """What the latest verdict on a query says. The fields are columns of the corpus."""

    action: int = 0
    trusted: bool = False
    deferred: str = ""
    former_label: str = ""
    filled: bool = False


@dataclass
class Effects:
    """What a run of verdicts adds up to."""

    by_id: bool
    """Whether a query is known by its id too. In a file it is not, since rows move."""
    outcomes: dict[tuple[str, str, str], Outcome] = field(default_factory=dict)
    muted: list[frozenset[str]] = field(default_factory=list)
    gold_sets: list[GoldSet] = field(default_factory=list)
    dismissed: list[Subject] = field(default_factory=list)

    def key(self, id: str, text: str, label: str) -> tuple[str, str, str]:
        return id if self.by_id else "", text, label

    def outcome(self, id: str, text: str, label: str) -> Outcome:
        """An outcome lasts for as long as the query's text and label stay as they were."""
        return self.outcomes.get(self.key(id, text, label), Outcome())


@dataclass(frozen=True)
class Verdict(ABC):
    kind: ClassVar[str]
    relabels: ClassVar[bool] = False
    """Whether its choices get their `new_label`."""
    verb: ClassVar[tuple[str, str]] = "fix", "Fixed"
    """For the summary of an action that stopped short."""

    choices: tuple[Choice, ...] = ()
    detail: Any = ""
    """Whatever else the kind needs, as a JSON value."""

    def __init_subclass__(cls) -> None:
        KINDS[cls.kind] = cls

    @abstractmethod
    def summary(self) -> str: ...

    @abstractmethod
    def apply(self, effects: Effects, action: int) -> None: ...

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """The same verdict, with other names for its labels."""
        choices = (Choice(id, text, rename(label), rename(new)) for id, text, label, new in self.choices)
        return replace(self, choices=tuple(choices))

    @property
    def new_labels(self) -> list[str]:
        """The labels that it adds to the source."""
        return []

    def label_after(self, choice: Choice) -> str:
        return choice.new_label if self.relabels else choice.label

    def _answer(self, effects: Effects, action: int, trusted: bool = False, deferred: str = "") -> None:
        outcomes = {}
        for choice in self.choices:
            former = effects.outcome(*choice[:3]).former_label or (choice.label if self.relabels else "")
            key = effects.key(choice.id, choice.text, self.label_after(choice))
            outcomes[key] = Outcome(action, trusted, deferred, former, self.relabels and not choice.label)
        effects.outcomes |= outcomes


class Accept(Verdict):
    """A fix. The new label is trusted only if the reviewer looked at that one query.

    `detail` lists the new labels as they were typed, where that differs, as for a set of labels in another order.
    """

    kind = "accept"
    relabels = True

    @property
    def typed(self) -> list[str]:
        return list(self.detail)

    def summary(self) -> str:
        first = self.choices[0]
        change = f" from {first.label!r}" * bool(first.label) + f" to {first.new_label!r}"
        return f"Fixed {named(self.choices)}{change * _alike(self.choices)}"

    def apply(self, effects: Effects, action: int) -> None:
        queries = {effects.key(id, text, new_label) for id, text, _, new_label in self.choices}
        self._answer(effects, action, trusted=len(queries) == 1)


class Label(Accept):
    """Labels for any queries, with or without one. It leaves out those that someone is working on, and can be resumed.

    `detail` holds the `new` labels, whether the reviewer saw each query (`seen`), the labels as `typed`, and any
    `move` that gave the choices their new labels.
    """

    kind = "label"
    verb = "label", "Labelled"

    @property
    def typed(self) -> list[str]:
        return list(self.detail["typed"])

    @property
    def new_labels(self) -> list[str]:
        return list(self.detail["new"])

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return replace(super().renamed(rename), detail=self.detail | {"new": list(map(rename, self.new_labels))})

    @property
    def move(self) -> Move | None:
        return Move(*self.detail["move"]) if self.detail.get("move") else None

    def summary(self) -> str:
        labels = {self.move.new} if self.move else {choice.new_label for choice in self.choices}
        given = f" as {min(labels)!r}" if len(labels) == 1 else f" with {len(labels)} labels"
        added = f", and added {', '.join(map(repr, self.new_labels))} to the labels" * bool(self.new_labels)
        return f"Labelled {named(self.choices)}{given}{added}"

    def apply(self, effects: Effects, action: int) -> None:
        """A move of a minority's votes says nothing about the query's own label."""
        answered = tuple(choice for choice in self.choices if not self.move or choice.new_label != choice.label)
        replace(self, choices=answered)._answer(effects, action, trusted=self.detail["seen"])


class Restore(Verdict):
    """The undoing of a fix that was already written into its file.

    `detail` holds the id of that `action`, and the labels that each text's rows had `in_file` at the time.
    """

    kind = "restore"
    relabels = True

    def summary(self) -> str:
        action = self.detail["action"]
        return f"Gave {named(self.choices)} the label from before action {action}, which the file already holds"

    def renamed(self, rename: Callable[[str], str]) -> Self:
        in_file = {text: list(map(rename, labels)) for text, labels in self.detail["in_file"].items()}
        return replace(super().renamed(rename), detail=self.detail | {"in_file": in_file})

    def apply(self, effects: Effects, action: int) -> None:
        """The queries are as if nobody had answered them."""


class Dismiss(Verdict):
    kind = "dismiss"

    def summary(self) -> str:
        if any(choice.label for choice in self.choices):
            return f"Kept the label of {named(self.choices)}"
        return f"Left {named(self.choices)} with no agreed label"

    def apply(self, effects: Effects, action: int) -> None:
        self._answer(effects, action, trusted=True)


class Defer(Verdict):
    """`detail` is the reviewer's note."""

    kind = "defer"

    def summary(self) -> str:
        return f"Deferred {named(self.choices)}: {self.detail}"

    def apply(self, effects: Effects, action: int) -> None:
        self._answer(effects, action, deferred=self.detail)


class Mute(Verdict):
    """`detail` lists the two labels, in sorted order."""

    kind = "mute"

    def summary(self) -> str:
        return "Muted flags between {!r} and {!r}".format(*self.detail)

    def apply(self, effects: Effects, action: int) -> None:
        effects.muted.append(frozenset(self.detail))

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return replace(self, detail=sorted(map(rename, self.detail)))


class DismissFinding(Verdict):
    """`detail` holds the finding's `id`, its `title`, and the fields of its `Subject`."""

    kind = "dismiss_finding"

    def summary(self) -> str:
        title, template, labels, annotator = (self.detail[key] for key in ("title", "template", "labels", "annotator"))
        about = [annotator, template, *labels[:NAMED_IDS], "..." * (len(labels) > NAMED_IDS)]
        return f"Dismissed the finding {title!r}" + f" ({', '.join(filter(None, about))})" * any(about)

    def apply(self, effects: Effects, action: int) -> None:
        effects.dismissed.append(Subject(*(self.detail[key] for key in Subject._fields)))

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return replace(self, detail=self.detail | {"labels": list(map(rename, self.detail["labels"]))})


class Protect(Verdict):
    """`detail` lists the fields of a `GoldSet`."""

    kind = "protect"

    def summary(self) -> str:
        return f"Protected {GoldSet(*self.detail)}"

    def apply(self, effects: Effects, action: int) -> None:
        effects.gold_sets.append(GoldSet(*self.detail))


class Rename(Verdict):
    """`detail` holds each old label's new name, and the separator of a cell that can have several labels."""

    kind = "rename"

    def summary(self) -> str:
        return "Followed the renaming of " + ", ".join(f"{old!r} to {new!r}" for old, new in self.detail[0].items())

    def apply(self, effects: Effects, action: int) -> None:
        """It changes the earlier verdicts instead; see `actions.standing`."""

    def new_name(self, cell: str) -> str:
        return _with_names(cell, *self.detail)


def named(choices: Sequence[Choice]) -> str:
    """Such as "query 7" or "3 queries"."""
    ids = [choice.id for choice in choices]
    if len(ids) == 1:
        return f"query {ids[0]}"
    repeats = f" with the same text ({', '.join(ids[:NAMED_IDS])}{', ...' * (len(ids) > NAMED_IDS)})"
    return f"{len(ids):,} queries{repeats * _alike(choices)}"


def _with_names(cell: str, names: dict[str, str], separator: str) -> str:
    labels = cell.split(separator) if separator else [cell]
    return separator.join(sorted({names.get(label, label) for label in labels}))


def _alike(choices: Sequence[Choice]) -> bool:
    return len({choice[1:] for choice in choices}) == 1
