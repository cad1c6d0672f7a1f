"""Picks the few templates that sum up the queries: a greedy weighted set cover.

Each objective gives templates that cover the share `cover` of the queries, or as many as can be covered.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice, repeat

import numpy as np

from ls_tempura.arrays import Floats, Ints, leading_first, ranges, row_of
from ls_tempura.corpus.tally import Tally
from ls_tempura.templates.grouping import Members, TemplateIndex
from ls_tempura.templates.notation import GAP
from ls_tempura.templates.readability import SMALL_GROUP
from ls_tempura.templates.traversal import instabilities

# These constants are judgements. `benchmarks/templates.py` measures the overviews that they give.
DEFAULT_COVER = 0.75
FOCUSES = (2.0, 1.75, 1.5, 1.25, 1.0, 0.75, 0.5)
LENGTH = 5
"""The overview of n queries uses the highest focus (see `Readability.at`) that needs at most LENGTH * √n templates."""
BARE = 0.7
"""The factor on the weight of a template with no content word. On Natural Questions, it leaves a third fewer of
them, and a lower one mostly trades whole templates for partial ones."""
OPEN_END, OPEN_START = 0.4, 0.25
"""A partial template says less about its queries, so it is listed as if it had this share of them for each `...`."""
LEADING = 30
"""This many templates with a content word are listed before any without. That is about a screen of them."""
TYPICAL = 8
"""The most templates that `typical_of` gives."""
SHORTLIST = 2000, 0.005
"""The greedy search updates only the best 2,000 proposals, plus 0.5% of all. This affects only the speed."""

Chooser = Callable[[Ints], Iterator[int]]
"""Yields the next best proposal, given each text's number of uncovered queries, which the caller updates in place."""


def readable(grouping: TemplateIndex, cover: float) -> list[int]:
    """The narrowest groups that still make a short list. Those that say most, about most queries, come first."""
    longest, readability = int(LENGTH * np.sqrt(grouping.repeats.sum())), grouping.readability
    for focus in FOCUSES:
        weight = readability.at(focus) * np.where(readability.has_content, 1, BARE)
        found = _by_weight(grouping, weight, cover)
        picks = list(found if focus == FOCUSES[-1] else islice(found, longest + 1))
        if len(picks) <= longest:
            break

    def rank(proposal: int) -> float:
        template, texts = grouping.recount(proposal)
        return -grouping.coverage(texts) * OPEN_END ** (template[-1] == GAP) * OPEN_START ** (template[0] == GAP)

    listed = np.array(sorted(_needed(grouping, picks, cover), key=rank), int)
    return list(listed[leading_first(readability.has_content[listed], LEADING)].tolist())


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


def _needed(grouping: TemplateIndex, picks: list[int], cover: float) -> list[int]:
    """Reverse deletion: while the cover can spare one, drop the pick that holds the fewest queries alone."""
    holders = np.zeros(len(grouping.units), np.int32)
    for pick in picks:
        holders[grouping.recount(pick).texts] += 1
    spare = max(grouping.repeats[holders > 0].sum() - round(cover * grouping.repeats.sum(), 6), 0)
    queue, needed = [(0.0, -place) for place in reversed(range(len(picks)))], []
    while queue:  # a pick's worth only grows, so it is updated only at the top of the heap
        known, place = heapq.heappop(queue)
        texts = grouping.recount(pick := picks[-place]).texts
        own = grouping.coverage(texts[holders[texts] == 1])
        if own > spare:
            needed.append(pick)
        elif (worth := own * (1 if grouping.readability.has_content[pick] else BARE)) > known:
            heapq.heappush(queue, (worth, place))
        else:
            holders[texts] -= 1
            spare -= own
    return sorted(needed)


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
