"""Splits queries into train and test sides that share no template."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random

import pandas as pd

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.errors import TempuraError
from ls_tempura.templates.notation import Literal, show

TEST_SHARE = 0.2
_ONE_SIDED = 1e9
"""The cost of a label that is missing from a side. It exceeds any cost of an uneven split."""


def split(analysis: Analysis, test: float = TEST_SHARE, seed: int = 0) -> pd.DataFrame:
    """Each query with its side and its own template. `attrs["notes"]` says why a label is on one side only."""
    if not 0 < test < 1:
        raise TempuraError(f"The test side is a share of the queries, not {test}. Give one between 0 and 1.")
    corpus, own = analysis.corpus, analysis.own_templates()
    spelled_out = pd.Series([show(tuple(Literal((word,)) for word in key.split())) for key in corpus.distinct.keys])
    templates = own.where(own != "", spelled_out.to_numpy()[corpus.distinct.of_row])
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for template, cell in zip(templates, corpus.table["label"], strict=True):
        groups[template].update(corpus.split(cell) or [""])
    tested = _test_side(groups, test, Random(seed))
    sides = templates.isin(tested).map({True: "test", False: "train"})
    table = corpus.as_indexed(corpus.table[["id", "text", "label"]].assign(split=sides, template=templates))
    table.attrs["notes"] = list(_one_sided(groups, tested))
    return table


def _test_side(groups: dict[str, Counter[str]], share: float, rng: Random) -> set[str]:
    """Local search: move one template at a time across, while that brings its labels nearer to their share."""
    totals, held, tested = Counter[str](), Counter[str](), set[str]()
    for labels in groups.values():
        totals.update(labels)

    def cost(label: str, count: int) -> float:
        one_sided = _ONE_SIDED * (2 if count == totals[label] else count == 0)  # it is worse never to be trained on
        return (count - share * totals[label]) ** 2 / totals[label] + one_sided

    order, moved = rng.sample(sorted(groups), len(groups)), True
    while moved:
        moved = False
        for template in order:
            sign = -1 if template in tested else 1
            change = {label: sign * count for label, count in sorted(groups[template].items())}
            if sum(cost(label, held[label]) - cost(label, held[label] + by) for label, by in change.items()) > 1e-4:
                held.update(change)
                tested ^= {template}
                moved = True
    return tested


def _one_sided(groups: dict[str, Counter[str]], tested: set[str]) -> Iterator[str]:
    templates = defaultdict(list)
    for template, labels in groups.items():
        for label in filter(None, labels):
            templates[label].append(template)
    for label, own in sorted(templates.items()):
        if len({template in tested for template in own}) == 1:
            side = "test" if own[0] in tested else "train"
            shared = f"moving any of its {len(own)} templates would take another label off that side"
            yield f"{label} is only in {side}: {f'all its queries are `{own[0]}`' if len(own) == 1 else shared}."
