"""Picks the few templates that sum up the queries: a greedy weighted set cover.

Each objective gives templates that cover the share `cover` of the queries, or as many as can be covered.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice, repeat

import numpy as np

from ls_tempura.arrays import Floats, Ints, ranges, row_of
from ls_tempura.corpus.tally import Tally
from ls_tempura.templates.grouping import Members, TemplateIndex
from ls_tempura.templates.readability import SMALL_GROUP
from ls_tempura.templates.traversal import instabilities

# These constants are judgements. `benchmarks/templates.py` measures the overviews that they give.
DEFAULT_COVER = 0.75
FOCUSES = (2.0, 1.75, 1.5, 1.25, 1.0, 0.75, 0.5)
LENGTH = 5
"""The overview of n queries uses the highest focus (see `Readability.at`) that needs at most LENGTH * √n templates."""
PARTIAL_RANK = 0.2
"""A partial template says less about its queries, so it is listed as if it had this share of them."""
TYPICAL = 8
"""The most templates that `typical_of` gives."""
SHORTLIST = 2000, 0.005
"""The greedy search updates only the best 2,000 proposals, plus 0.5% of all. This affects only the speed."""

Chooser = Callable[[Ints], Iterator[int]]
"""Yields the next best proposal, given each text's number of uncovered queries, which the caller updates in place."""


def readable(grouping: TemplateIndex, cover: float) -> list[int]:
    """The narrowest groups that still make a short list, the large and whole ones first."""
    longest = int(LENGTH * np.sqrt(grouping.repeats.sum()))
    for focus in FOCUSES[:-1]:
        picks = list(islice(_by_weight(grouping, grouping.readability.at(focus), cover), longest + 1))
        if len(picks) <= longest:
            break
    else:
        picks = list(_by_weight(grouping, grouping.readability.at(FOCUSES[-1]), cover))

    def rank(pick: Members) -> float:
        return -grouping.coverage(pick.texts) * (PARTIAL_RANK if pick.is_partial else 1)

    picks.sort(key=lambda proposal: rank(grouping.recount(proposal)))
    news = newly_covered(map(grouping.recount, picks), len(grouping.units))
    return [proposal for proposal, new in zip(picks, news, strict=True) if len(new)]


def by_mixed_labels(grouping: TemplateIndex, tally: Tally, cover: float) -> list[Members]:
    """Narrow groups with many queries outside their majority label first."""
    counts = grouping.proposals.members @ tally.labels.by_text()
    return _by_interest(grouping, counts.sum(axis=1) - counts.max(axis=1).toarray().ravel(), cover)


def by_errors(grouping: TemplateIndex, tally: Tally, cover: float) -> list[Members]:
    """Narrow groups with many of the model's errors first."""
    errors = np.bincount(tally.labels.corpus.distinct.of_row, tally.wrong)
    return _by_interest(grouping, grouping.proposals.summed(errors), cover)


def as_paper(grouping: TemplateIndex, cover: float) -> list[int]:
    """The paper's Algorithm 1: the whole template with the least I(t) for each new query; of equals, the largest."""

    def choose(uncovered: Ints) -> Iterator[int]:
        # Lazy greedy search: a cost only grows, so it is updated only at the top of the heap. So is each term of I(t).
        whole = np.flatnonzero(~grouping.proposals.is_partial)
        queue = sorted(zip(repeat(0.0), (-grouping.sizes[whole]).tolist(), whole.tolist()))
        weights: dict[int, float] = defaultdict(float)
        unweighed = cache(lambda proposal: instabilities(grouping.template(proposal), grouping))
        while queue:
            _, loss, proposal = heapq.heappop(queue)
            gain = int(uncovered[row_of(grouping.proposals.members, proposal)].sum())
            if gain == -loss:
                higher = next((score for score in unweighed(proposal) if score > weights[proposal]), None)
                if higher is None:
                    yield proposal
                    continue
                weights[proposal] = higher
            if gain:
                heapq.heappush(queue, (weights[proposal] / gain, -gain, proposal))

    return list(_cover(grouping, choose, cover))


def typical_of(grouping: TemplateIndex, texts: Ints) -> Iterator[Members]:
    """A few legible templates that each hold two or more of these texts, and few others."""
    proposals = grouping.proposals
    for _ in range(TYPICAL):
        held, counts = np.unique(proposals.by_text[texts].indices, return_counts=True)
        share = counts / (proposals.sizes[held] + SMALL_GROUP)
        values = (counts - 1) * share * np.sqrt(grouping.readability.legibility[held])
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


def _by_interest(grouping: TemplateIndex, of_interest: Floats, cover: float) -> list[Members]:
    share = of_interest / (grouping.sizes + SMALL_GROUP)
    return list(
        map(grouping.recount, _by_weight(grouping, grouping.readability.at(FOCUSES[0]) * (share + 0.01) ** 2, cover))
    )


def _by_weight(grouping: TemplateIndex, weight: Floats, cover: float) -> Iterator[int]:
    def value(gains: Ints, weights: Floats) -> Floats:
        return (gains - 0.99) * weights  # one query is hardly a group

    def choose(uncovered: Ints) -> Iterator[int]:
        # A proposal's value only falls, so only a shortlist is updated, for as long as its best beats the rest.
        bounds = value(grouping.sizes, weight)
        while len(useful := np.flatnonzero(bounds > 0)):
            least = np.quantile(bounds[useful], max(1 - SHORTLIST[0] / len(useful) - SHORTLIST[1], 0), method="lower")
            listed = useful[bounds[useful] >= least]
            members, weights = grouping.proposals.members[listed], weight[listed]
            gains = members @ uncovered
            by_text = members.T.tocsr()
            while (values := value(gains, weights))[leader := values.argmax()] >= least:
                texts = grouping.recount(int(listed[leader])).texts
                texts = texts[uncovered[texts] > 0]
                entries, text = ranges(by_text.indptr[texts], by_text.indptr[texts + 1])
                np.subtract.at(gains, by_text.indices[entries], uncovered[texts][text])
                gains[leader] = 0
                yield int(listed[leader])
            bounds[listed] = values

    return _cover(grouping, choose, cover)


def _cover(grouping: TemplateIndex, choose: Chooser, cover: float) -> Iterator[int]:
    """Take the chosen proposals until enough queries are covered."""
    uncovered = grouping.repeats.copy()
    wanted = round(cover * uncovered.sum(), 6)
    for proposal in choose(uncovered):
        texts = grouping.recount(proposal).texts
        wanted -= uncovered[texts].sum()
        uncovered[texts] = 0
        yield proposal
        if wanted <= 0:
            return
