"""Findings about how labels are used: within a template, between two labels, and between paraphrases."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Ints, pair_counts, ranges
from ls_tempura.audit.findings.kinds import Finding, FindingKind
from ls_tempura.audit.findings.stats import GroupStats, top_columns
from ls_tempura.language.units import Form
from ls_tempura.significance import binomial_test, fisher_test
from ls_tempura.templates.grouping import Members
from ls_tempura.templates.notation import Slot, show
from ls_tempura.templates.proposals import ENTITY

# Except for `OVERLAP`, these thresholds are judgements of what is worth reporting. Significance is tested separately.
TWO_SIDED, MINORITY = 0.75, 0.2
"""A template is split between two labels that have 75% of its queries, if the smaller has 20% of the two."""
EXPLAINED = 0.6
"""Words explain mixed labels when knowing them avoids this share of the mistakes of a majority vote."""
OVERLAP = 0.06
"""Two labels overlap when this share of their queries read like the other's. It admits BANKING77's known overlaps."""
SLOT_TEMPLATES = 200  # the most templates that `deciding_slots` tries, which bounds its time


def deciding_slots(stats: GroupStats) -> Iterator[Finding]:
    """Templates whose mixed labels are explained by the word in one slot."""
    counts = stats.label_counts
    most, fewer, labelled = top_columns(counts)[1], top_columns(counts, 1)[1], counts.sum(axis=1)
    proposals = stats.grouping.proposals
    has_slot = proposals.total(proposals.piece_forms >= ENTITY)[stats.proposals] > 0
    mixed = np.flatnonzero((fewer >= 3) & (most <= 0.8 * labelled) & has_slot & ~proposals.open_start[stats.proposals])
    strength = (labelled * stats.grouping.readability.at(1)[stats.proposals])[mixed]
    tried = list(islice(stats.without_overlap(mixed, strength, stats.label > 0), SLOT_TEMPLATES))
    for _, template in tried:
        split_by = max(_slot_splits(stats, template), key=lambda split: split.explained)
        if split_by.explained >= EXPLAINED and stats.is_significant(np.array(split_by.log_p), len(tried)):
            yield _slot_decides(stats, template, split_by)


def inconsistent_templates(stats: GroupStats) -> Iterator[Finding]:
    """Templates in which two labels are confused far more often than elsewhere, and no word tells them apart."""
    counts = stats.label_counts
    (first, most), (second, fewer) = top_columns(counts), top_columns(counts, 1)
    sizes = most + fewer
    groups = np.flatnonzero((fewer >= 3) & (fewer >= MINORITY * sizes) & (sizes >= TWO_SIDED * counts.sum(axis=1)))
    first, second, sizes = first[groups], second[groups], sizes[groups]

    confusion, label, held_out = _confusion(stats), stats.label, stats.held_out
    entries, place = ranges(stats.members.indptr[groups], stats.members.indptr[groups + 1])
    texts = stats.members.indices[entries]
    sides = np.stack([first[place], second[place]])
    swapped = ((label[texts] == sides) & (held_out[texts] == sides[::-1])).any(axis=0)
    confused = np.bincount(place, swapped, len(groups)).astype(int)

    totals = confusion.sum(axis=1)
    usual = (1 - confusion.trace() / max(confusion.sum(), 1)) / max(np.count_nonzero(totals) - 1, 1)
    confused_elsewhere = _both_ways(confusion, first, second) - confused
    elsewhere = np.maximum(totals[first] + totals[second] - sizes, 0)
    rate = np.clip((confused_elsewhere + 10 * usual) / (elsewhere + 10), 1e-3, 1)  # the prior counts as 10 queries
    log_p = binomial_test(confused, sizes, rate)
    found = np.flatnonzero(stats.is_significant(log_p) & (confused >= MINORITY * sizes))
    for at, template in stats.without_overlap(groups[found], -log_p[found], (label > 0) & (label != held_out)):
        pair = first[found[at]], second[found[at]]
        two_sided = Members(template.template, template.texts[np.isin(label[template.texts], pair)])
        splits = [*_slot_splits(stats, two_sided), *_word_splits(stats, two_sided)]
        if all(split.explained < EXPLAINED for split in splits):
            rows = stats.labelled_rows(template)
            one, other = (rows[stats.row_label[rows] == side] for side in pair)
            names = stats.names[pair[0]], stats.names[pair[1]]
            summary = (
                f"`{template}` is labelled inconsistently: {len(one)} of its {len(rows)} labelled queries are "
                f"{names[0]} ({stats.example(one)}) and {len(other)} are {names[1]} ({stats.example(other)}), "
                "and no slot word tells them apart."
            )
            yield Finding(str(template), summary, names, np.union1d(one, other))


class _Split(NamedTuple):
    """How well one word of each query predicts its label, by leave-one-out cross-validation."""

    name: str
    words: Ints
    labels: Ints
    counts: Ints
    """A matrix of words by labels."""
    explained: float
    log_p: float

    @classmethod
    def of(cls, name: str, words: Ints, labels: Ints) -> "_Split":
        (word_names, word), (label_names, label) = (np.unique(each, return_inverse=True) for each in (words, labels))
        counts = np.zeros((len(word_names), len(label_names)), int)
        np.add.at(counts, (word, label), 1)
        shares = counts.sum(axis=0) / len(labels)
        others = counts[word] - np.eye(len(label_names))[label]
        right = int(((others + shares / 2).argmax(axis=1) == label).sum())
        explained = 1 - (len(labels) - right) / max(len(labels) * (1 - shares.max()), 1)
        return cls(
            name, word_names, label_names, counts, explained, float(binomial_test(right, len(labels), shares.max()))
        )


def _slot_splits(stats: GroupStats, template: Members) -> Iterator[_Split]:
    grouping, texts = stats.grouping, template.texts[stats.label[template.texts] > 0]
    slots = [one for one in grouping.matcher.captures(template.template, texts) if isinstance(one.term, Slot)]
    terms = [capture.term for capture in slots]
    for at, (term, filled, starts, _) in enumerate(slots):
        name = f"{term} number {terms[: at + 1].count(term)}" if terms.count(term) > 1 else str(term)
        yield _Split.of(name, grouping.units.forms[Form.LEMMA][starts], stats.label[filled])


def _word_splits(stats: GroupStats, template: Members) -> Iterator[_Split]:
    """By the presence of each common word, wherever it stands."""
    units, texts = stats.grouping.units, template.texts
    places, member = ranges(units.first[texts], units.last[texts])
    lemmas = units.words.rows["lemma"][places]
    for lemma, _ in Counter(lemmas.tolist()).most_common(30):
        yield _Split.of("", np.isin(np.arange(len(texts)), member[lemmas == lemma]).astype(int), stats.label[texts])


def _slot_decides(stats: GroupStats, template: Members, split: _Split) -> Finding:
    most, words = split.counts.max(axis=1), defaultdict(list)
    for at in np.argsort(-most, kind="stable")[: np.count_nonzero(most > 1)]:
        label = stats.names[split.labels[split.counts[at].argmax()]]
        words[label].append(f"“{stats.grouping.units.strings[split.words[at]]}”")
    leading = list(words)[:3]
    told = "; ".join(f"{', '.join(words[label][:3])} for {label}" for label in leading)
    rows = stats.labelled_rows(template)
    count = len(np.unique(stats.row_label[rows]))
    summary = (
        f"In `{template}`, the word in {split.name} decides among the {count} labels of {len(rows)} queries: {told}."
    )
    return Finding(str(template), summary, tuple(leading), rows)


def overlaps(stats: GroupStats) -> Iterator[Finding]:
    """Pairs of labels whose queries read like each other's, both ways, and more often than their sizes explain.

    Sets of labels are left to the health of each label in them, since a set cannot be merged or muted.
    """
    confusion = _confusion(stats)
    totals, shares = confusion.sum(axis=1), confusion.sum(axis=0) / max(confusion.sum(), 1)
    first, second = sparse.triu(confusion.minimum(confusion.T) >= 3, 1, "csr").nonzero()
    confused, sizes = _both_ways(confusion, first, second), totals[first] + totals[second]
    rate = (totals[first] * shares[second] + totals[second] * shares[first]) / sizes
    pairs = int(np.count_nonzero(totals)) ** 2 // 2
    found = stats.is_significant(binomial_test(confused, sizes, rate), pairs) & (confused >= OVERLAP * sizes)
    is_single = np.array([len(stats.corpus.split(name)) == 1 for name in stats.names])
    found &= is_single[first] & is_single[second]
    reads_like = stats.held_out[stats.corpus.distinct.of_row]
    for one, other in zip(first[found], second[found], strict=True):
        ones, others = (
            np.flatnonzero((stats.row_label == a) & (reads_like == b)) for a, b in ((one, other), (other, one))
        )
        names = stats.names[one], stats.names[other]
        summary = (
            f"{names[0]} and {names[1]} overlap, so merge them, redefine them or allow both: "
            f"{len(ones)} of the {(stats.row_label == one).sum()} queries of the first read like the second "
            f"({stats.example(ones)}), and {len(others)} of the second's {(stats.row_label == other).sum()} "
            f"like the first ({stats.example(others)})."
        )
        yield Finding("", summary, names, np.union1d(ones, others))


def paraphrases(stats: GroupStats) -> Iterator[Finding]:
    """Families in which one template has a label far more often than the others do."""
    families = stats.families()
    tests = sum(len(np.unique(stats.label[one.texts])) for family in families for one in family.templates)
    for family in families:
        everyone = np.unique(np.concatenate([template.texts for template in family.templates]))
        overall = np.bincount(stats.label[everyone], minlength=len(stats.names))[1:]
        candidates = []
        for template in family.templates:
            own = np.bincount(stats.label[template.texts], minlength=len(stats.names))[1:]
            log_p = fisher_test(own, own.sum(), overall, overall.sum())
            gap = own / max(own.sum(), 1) - (overall - own) / max(overall.sum() - own.sum(), 1)
            for label in np.flatnonzero(stats.is_significant(log_p, tests) & (gap >= 0.3)):
                candidates.append((log_p[label], label + 1, template))
        if candidates:
            _, label, template = min(candidates, key=lambda candidate: candidate[:2])
            rows = stats.labelled_rows(template)
            rest = np.setdiff1d(stats.labelled_rows(Members((), everyone)), rows)
            theirs, unlike = rows[stats.row_label[rows] == label], rest[stats.row_label[rest] != label]
            summary = (
                f"Paraphrases are labelled differently: {len(theirs)} of {len(rows)} queries of the form `{template}` "
                f"are {stats.names[label]} ({stats.example(theirs)}), against {len(rest) - len(unlike)} of the "
                f"{len(rest)} others of `{show(family.pattern)}` ({stats.example(unlike)})."
            )
            yield Finding(show(family.pattern), summary, (stats.names[label],), theirs)


def _confusion(stats: GroupStats) -> sparse.csr_array:
    """The confusion matrix of given labels by held-out predictions, which counts distinct texts."""
    count, judged = len(stats.names), (stats.label > 0) & (stats.held_out > 0)
    return pair_counts(stats.label[judged], stats.held_out[judged], (count, count))


def _both_ways(confusion: sparse.csr_array, first: Ints, second: Ints) -> Ints:
    """How often each pair of labels is confused, in either direction."""
    return (confusion + confusion.T)[first, second] if len(first) else first


KINDS = [
    FindingKind(
        "inconsistent",
        "Inconsistent labels",
        "Decide which label this form should have, then relabel the rest.",
        4,
        inconsistent_templates,
        actions=("relabel", "mute"),
    ),
    FindingKind(
        "overlap",
        "Labels overlap",
        "Merge the two labels, redefine them, or allow both.",
        2,
        overlaps,
        actions=("merge", "mute"),
    ),
    FindingKind(
        "paraphrase", "Wording sways the label", "Add queries so that each wording has every label.", 1, paraphrases
    ),
    FindingKind(
        "slot_decides",
        "A word decides",
        "Nothing is wrong: the mixed labels follow the slot's word.",
        0.02,
        deciding_slots,
        is_fault=False,
    ),
]
