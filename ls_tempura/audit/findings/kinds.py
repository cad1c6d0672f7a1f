"""The records of a finding, and of a kind of finding."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from ls_tempura.arrays import Ints
from ls_tempura.audit.findings.stats import GroupStats


class Finding(NamedTuple):
    template: str
    summary: str
    labels: tuple[str, ...]
    rows: Ints
    """The queries that it affects."""
    annotator: str = ""
    severity: float = 1
    """Multiplies the weight of its kind."""


class FindingKind(NamedTuple):
    """All that commands and pages know of a kind. To add one, list it in the `KINDS` of its finder's module."""

    kind: str
    title: str
    remedy: str
    weight: float
    """Findings are ranked by their number of queries times this. It is a judgement of the harm to each query."""
    finder: Callable[[GroupStats], Iterable[Finding]]
    needs: Literal["votes", "labels", "predictions"] = "labels"
    actions: tuple[Literal["relabel", "merge", "mute", "retrain"], ...] = ()
    """What a page offers: to give all its queries one label, to merge or mute its two labels, or to download the
    queries that the user's model gets wrong."""
    is_fault: bool = True
    """Findings that say that nothing is wrong come last."""
    is_single: bool = False
    """Whether a source has at most one, which then keeps its id when its labels change."""
