"""What a set does not test, which every build and run must say."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import pandas as pd

from ls_tempura.diagnostics.cases import ABOUT, labels_of

NAMED = 40  # the most labels that one sentence names; a judgement
FEW = 5  # a label with fewer queries is hardly tested, since even a poor model may pass them all; a judgement
NOT_ACCURACY = "A pass rate is not an accuracy: these queries were chosen to find weaknesses, not to be typical."


def untested(cases: pd.DataFrame) -> dict[str, int]:
    """The source's labels that no query expects, with their numbers of queries there, the largest first."""
    labels, tested = cases.attrs.get(ABOUT, {}).get("labels", {}), set(labels_of(cases))
    return {label: labels[label] for label in sorted(labels, key=lambda name: -labels[name]) if label not in tested}


def caveats(cases: pd.DataFrame) -> list[str]:
    """Sentences on the labels and the kinds of test that a set leaves out."""
    labels, about = labels_of(cases), cases.attrs.get(ABOUT)
    labels = labels[labels != ""]
    if not about:
        return [f"The set expects {labels.nunique():,} labels, and does not record which it leaves out.", NOT_ACCURACY]
    notes, total = [], len(about["labels"])
    if missing := [f"{label} ({count:,})" for label, count in untested(cases).items()]:
        notes.append(f"Untested: {len(missing):,} of {total:,} labels, with their queries: {_named(missing)}.")
    elif total:
        notes.append(f"Every label is tested ({total:,}).")
    if few := [f"{label} ({count})" for label, count in sorted(Counter(labels).items()) if count < FEW]:
        notes.append(f"Tested with fewer than {FEW} queries, which shows little: {_named(few)}.")
    if only_seen := sorted(set(labels) - set(labels_of(cases[~cases["seen"]]))):
        notes.append(f"Tested only with queries that the model may have seen in training: {_named(only_seen)}.")
    by_reason = defaultdict(list)
    for kind, reason in about["left_out"].items():
        by_reason[reason].append(kind)
    notes += [f"Left out, since {reason}: {', '.join(kinds)}." for reason, kinds in by_reason.items()]
    return [*notes, NOT_ACCURACY]


def _named(labels: Sequence[str]) -> str:
    return ", ".join(labels[:NAMED]) + f", and {len(labels) - NAMED:,} more" * (len(labels) > NAMED)
