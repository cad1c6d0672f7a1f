"""Whether the changes to the labels help a reference classifier.

It is trained on the labels as they were, and again on them as they are. Each text is predicted without its own label.
The two are judged on the texts whose label did not change, since a fixed label may be our own model's suggestion.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from ls_tempura.arrays import Bools, Ints
from ls_tempura.audit.health import label_marks
from ls_tempura.audit.scorer.labels import Strings
from ls_tempura.corpus.table import Corpus
from ls_tempura.inbox.guesses import leave_one_out
from ls_tempura.inbox.space import Space
from ls_tempura.intervals import CONFIDENCE, paired_change, wilson

LEAST_TEST = 20
"""Fewer texts are no test. It is a judgement."""


class BeforeAfter(NamedTuple):
    overall: pd.DataFrame
    """The accuracy on the `unchanged` labels, on a protected `gold` set and on `all`, as far as there are enough."""
    by_label: pd.DataFrame
    """The recall on the unchanged labels, the largest gain first. The intervals of the changes all hold together."""
    is_changed: bool
    is_reshaped: bool
    """Whether some labels were merged, split or renamed, and are joined on both sides."""


def before_after(corpus: Corpus, former: Strings, space: Space) -> BeforeAfter:
    """`former` holds each row's label cell before any change."""
    present = corpus.table["label"].to_numpy(object)
    # Fewer labels make an easier task and more a harder one, so neither may pass for a change in quality.
    before = _with_successors(corpus, former, present)
    after = _with_successors(corpus, present, before)
    is_changed = bool((before != after).any())
    truth, now = leave_one_out(corpus.assign(label=after), space)
    given, then = leave_one_out(corpus.assign(label=before), space) if is_changed else (truth, now)

    unchanged = (truth != "") & (truth == given)
    protected = np.bincount(corpus.distinct.of_row, corpus.table["trusted"] & (corpus.table["action"] == 0)) > 0
    tests = {"unchanged": unchanged, "gold": unchanged & protected} | ({"all": truth != ""} if is_changed else {})
    tests = {name: test for name, test in tests.items() if test.sum() >= LEAST_TEST and (given != "").any()}
    chosen = np.array(list(tests.values()), int).reshape(-1, len(truth))
    right: tuple[Bools, ...] = then == truth, now == truth, (then == truth) & (now == truth)
    overall = _compared(pd.Index(list(tests)), chosen.sum(axis=1), *(chosen @ one for one in right))

    names, (has, was, is_now) = label_marks(corpus, truth[unchanged], then[unchanged], now[unchanged])
    counts = [one.sum(axis=0) for one in (has, has * was, has * is_now, has * was * is_now)]
    tested = counts[0] > 0
    jointly = 1 - (1 - CONFIDENCE) / max(tested.sum(), 1)  # the Bonferroni correction
    by_label = _compared(pd.Index(names[tested]), *(one[tested] for one in counts), confidence=jointly)
    by_label = by_label.sort_values(["change", "after"], ascending=[False, True], kind="stable")
    return BeforeAfter(overall, by_label, is_changed, bool((before != former).any() or (after != present).any()))


def _compared(names: pd.Index, *counts: Ints, confidence: float = CONFIDENCE) -> pd.DataFrame:
    """From the counts of the texts, and of those that are right before, after, and both times."""
    texts, before, after, both = counts
    table = pd.DataFrame({"texts": texts}, names)
    change = paired_change(after - both, before - both, texts, confidence)
    for name, ends in {"before": wilson(before, texts), "after": wilson(after, texts), "change": change}.items():
        table[name], table[f"{name}_low"], table[f"{name}_high"] = ends
    return table.assign(verdict=np.select([change[1] > 0, change[2] < 0], ["better", "worse"], "noise"))


def _with_successors(corpus: Corpus, cells: Strings, others: Strings) -> Strings:
    """The cells, with each label that the others lack replaced by what its rows most often have there instead."""
    known = {name for cell in set(others) for name in corpus.split(cell)}
    instead = defaultdict[str, Counter[str]](Counter)
    for (cell, other), count in sorted(Counter(zip(cells, others, strict=True)).items()):
        own, theirs = set(corpus.split(cell)), set(corpus.split(other))
        for name in own - known:
            instead[name].update(dict.fromkeys(sorted(theirs - own) or sorted(theirs) or [name], count))
    successors = {name: counts.most_common(1)[0][0] for name, counts in instead.items()}
    renamed = {
        cell: corpus.label_sep.join(sorted({successors.get(name, name) for name in corpus.split(cell)}))
        for cell in set(cells)
    }
    return np.array([renamed[cell] for cell in cells], object)
