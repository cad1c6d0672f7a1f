"""Picks the few templates that sum up the queries: a greedy weighted set cover.

Each objective gives templates that cover the share `cover` of the queries, or as many as can be covered.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from ls_tempura.arrays import Floats, Ints, ranges
from ls_tempura.corpus.tally import Tally
from ls_tempura.templates.grouping import Grouping, Members
from ls_tempura.templates.merit import SMALL_GROUP
from ls_tempura.templates.traversal import instability

FOCUSES = (2.0, 1.75, 1.5, 1.25, 1.0, 0.75, 0.5)
LENGTH = 5
"""The overview has the highest focus at which its templates number at most this times the root of the queries'."""
PARTIAL_RANK = 0.2
"""A partial template says less about its queries, so it is listed as if it had this share of them."""
TYPICAL = 8


def readable(grouping: Grouping, cover: float) -> list[Members]:
    """The narrowest groups that still make a short list, the large and whole ones first."""
    longest = int(LENGTH * np.sqrt(grouping.repeats.sum()))
    for focus in FOCUSES[:-1]:
        picks = list(islice(_by_merit(grouping, grouping.merit.at(focus), cover), longest + 1))
        if len(picks) <= longest:
            break
    else:
        picks = list(_by_merit(grouping, grouping.merit.at(FOCUSES[-1]), cover))
    picks.sort(key=lambda pick: -grouping.coverage(pick.texts) * (PARTIAL_RANK if pick.is_partial else 1))
    return [pick for pick, new in zip(picks, newly_covered(picks, len(grouping.units)), strict=True) if len(new)]


def by_mixed_labels(grouping: Grouping, tally: Tally, cover: float) -> list[Members]:
    """Narrow groups with many queries outside their majority label first."""
    counts = grouping.proposals.members @ tally.labels.by_text()
    return _by_interest(grouping, counts.sum(axis=1) - counts.max(axis=1).toarray().ravel(), cover)


def by_errors(grouping: Grouping, tally: Tally, cover: float) -> list[Members]:
    """Narrow groups with many of the model's errors first."""
    errors = np.bincount(tally.labels.corpus.distinct.of_row, tally.wrong)
    return _by_interest(grouping, grouping.proposals.members @ errors, cover)


def as_paper(grouping: Grouping, cover: float) -> list[Members]:
    """The paper's Algorithm 1: the whole template with the least I(t) for each new query; of equals, the largest."""
    proposals = grouping.proposals
    whole = np.flatnonzero(~proposals.is_partial)
    weights = np.zeros(len(proposals))  # I(t) is costly and never below 0, so only a leader is weighed
    weighed = np.zeros(len(proposals), bool)

    def best(gains: Ints) -> int | None:
        useful = whole[gains[whole] > 0]
        while len(useful):
            costs = weights[useful] / gains[useful]
            cheapest = useful[costs == costs.min()]
            leader = int(cheapest[gains[cheapest].argmax()])
            if weighed[leader]:
                return leader
            weights[leader], weighed[leader] = instability(grouping.recount(leader).template, grouping), True
        return None

    return list(_cover(grouping, best, cover))


def typical_of(grouping: Grouping, texts: Ints) -> Iterator[Members]:
    """A few legible templates that each hold two or more of these texts, and few others."""
    proposals = grouping.proposals
    for _ in range(TYPICAL):
        held, counts = np.unique(proposals.by_text[texts].indices, return_counts=True)
        share = counts / (proposals.sizes[held] + SMALL_GROUP)
        values = (counts - 1) * share * np.sqrt(grouping.merit.legibility[held])
        if not values.any():
            return
        yield (pick := grouping.recount(int(held[values.argmax()])))
        texts = np.setdiff1d(texts, pick.texts)


def newly_covered(picks: Iterable[Members], text_count: int) -> Iterator[Ints]:
    """For each pick, its texts that no earlier one covers."""
    covered = np.zeros(text_count, bool)
    for pick in picks:
        yield pick.texts[~covered[pick.texts]]
        covered[pick.texts] = True


def _by_interest(grouping: Grouping, of_interest: Floats, cover: float) -> list[Members]:
    share = of_interest / (grouping.proposals.members @ grouping.repeats + SMALL_GROUP)
    return list(_by_merit(grouping, grouping.merit.at(FOCUSES[0]) * (share + 0.01) ** 2, cover))


def _by_merit(grouping: Grouping, merit: Floats, cover: float) -> Iterator[Members]:
    def best(gains: Ints) -> int | None:
        values = (gains - 0.99) * merit  # one query is hardly a group
        return int(leader) if len(values) and values[leader := values.argmax()] > 0 else None

    return _cover(grouping, best, cover)


def _cover(grouping: Grouping, best: Callable[[Ints], int | None], cover: float) -> Iterator[Members]:
    """Pick the `best` proposal, given how many new queries each would cover, until enough are covered."""
    by_text, repeats = grouping.proposals.by_text, grouping.repeats
    gains = grouping.proposals.members @ repeats
    covered = np.zeros(len(repeats), bool)
    wanted = round(cover * repeats.sum(), 6)
    while wanted > 0 and (proposal := best(gains)) is not None:
        pick = grouping.recount(proposal)
        new = pick.texts[~covered[pick.texts]]
        covered[new] = True
        wanted -= grouping.coverage(new)
        entries, text = ranges(by_text.indptr[new], by_text.indptr[new + 1])
        np.subtract.at(gains, by_text.indices[entries], repeats[new][text])
        gains[proposal] = 0
        yield pick
