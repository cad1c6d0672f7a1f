"""Findings about how labels are used: within a template, between two labels, and between paraphrases."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Ints, ranges
from ls_tempura.audit.findings.chance import at_least, drawn_at_least
from ls_tempura.audit.findings.survey import Finding, Survey, leaders
from ls_tempura.language.units import Form
from ls_tempura.templates.families import Family
from ls_tempura.templates.grouping import Members
from ls_tempura.templates.notation import Slot, show
from ls_tempura.templates.proposals import ENTITY

TWO_SIDED = 0.75
"""A template is split between two labels when they have this share of its queries,"""
MINORITY = 0.2
"""and the smaller has this share of the two."""
ACCOUNTED = 0.6
"""Words account for mixed labels when knowing them avoids this share of the mistakes of a majority vote."""
OVERLAP = 0.06
"""Two labels overlap when this share of their queries read like the other's."""
SLOT_TEMPLATES = 200


def mixed_templates(survey: Survey) -> Iterator[Finding]:
    """Templates with mixed labels: inconsistent if nothing tells the sides apart, and fine if a slot does."""
    counts = survey.label_counts
    (first, most), (second, fewer), labelled = leaders(counts), leaders(counts, 1), counts.sum(axis=1)
    split = np.flatnonzero((fewer >= 3) & (fewer >= MINORITY * (most + fewer)) & (most + fewer >= TWO_SIDED * labelled))
    yield from _inconsistent(survey, split, first[split], second[split], (most + fewer)[split])

    proposals = survey.grouping.proposals
    has_slot = proposals.total(proposals.piece_forms >= ENTITY)[survey.proposals] > 0
    mixed = np.flatnonzero((fewer >= 3) & (most <= 0.8 * labelled) & has_slot & ~proposals.open_start[survey.proposals])
    strength = (labelled * survey.grouping.readability.at(1)[survey.proposals])[mixed]
    tried = list(islice(survey.apart(mixed, strength, survey.label > 0), SLOT_TEMPLATES))
    for _, template in tried:
        split_by = max(_slot_splits(survey, template), key=lambda split: split.accounted)
        if split_by.accounted >= ACCOUNTED and survey.beyond_chance(np.array(split_by.log_chance), len(tried)):
            yield _slot_decides(survey, template, split_by)


def _inconsistent(survey: Survey, groups: Ints, first: Ints, second: Ints, sizes: Ints) -> Iterator[Finding]:
    """Here two labels are mistaken for each other far more often than they are elsewhere."""
    confusion, label, held_out = _confusion(survey), survey.label, survey.held_out
    entries, place = ranges(survey.members.indptr[groups], survey.members.indptr[groups + 1])
    texts = survey.members.indices[entries]
    sides = np.stack([first[place], second[place]])
    swapped = ((label[texts] == sides) & (held_out[texts] == sides[::-1])).any(axis=0)
    confused = np.bincount(place, swapped, len(groups)).astype(int)

    totals = confusion.sum(axis=1)
    usual = (1 - confusion.trace() / max(confusion.sum(), 1)) / max(np.count_nonzero(totals) - 1, 1)
    confused_elsewhere = confusion[first, second] + confusion[second, first] - confused
    elsewhere = np.maximum(totals[first] + totals[second] - sizes, 0)
    rate = np.clip((confused_elsewhere + 10 * usual) / (elsewhere + 10), 1e-3, 1)  # 10 queries' worth of prior
    log_chance = at_least(confused, sizes, rate)
    found = np.flatnonzero(survey.beyond_chance(log_chance) & (confused >= MINORITY * sizes))
    for at, template in survey.apart(groups[found], -log_chance[found], (label > 0) & (label != held_out)):
        pair = first[found[at]], second[found[at]]
        two_sided = Members(template.template, template.texts[np.isin(label[template.texts], pair)])
        splits = [*_slot_splits(survey, two_sided), *_word_splits(survey, two_sided)]
        if all(split.accounted < ACCOUNTED for split in splits):
            rows = survey.labelled_rows(template)
            one, other = (rows[survey.row_label[rows] == side] for side in pair)
            names = survey.names[pair[0]], survey.names[pair[1]]
            summary = (
                f"`{template}` is labelled inconsistently: {len(one)} of its {len(rows)} labelled queries are "
                f"{names[0]} ({survey.example(one)}) and {len(other)} are {names[1]} ({survey.example(other)}), "
                "and no slot word tells them apart."
            )
            yield Finding("inconsistent", str(template), summary, names, np.union1d(one, other))


class _Split(NamedTuple):
    """How well one word of each query predicts its label, each query being predicted from the others."""

    name: str
    words: Ints
    labels: Ints
    counts: Ints
    """Words by labels."""
    accounted: float
    log_chance: float

    @classmethod
    def of(cls, name: str, words: Ints, labels: Ints) -> "_Split":
        (word_names, word), (label_names, label) = (np.unique(each, return_inverse=True) for each in (words, labels))
        counts = np.zeros((len(word_names), len(label_names)), int)
        np.add.at(counts, (word, label), 1)
        shares = counts.sum(axis=0) / len(labels)
        others = counts[word] - np.eye(len(label_names))[label]
        right = int(((others + shares / 2).argmax(axis=1) == label).sum())
        accounted = 1 - (len(labels) - right) / max(len(labels) * (1 - shares.max()), 1)
        return cls(name, word_names, label_names, counts, accounted, float(at_least(right, len(labels), shares.max())))


def _slot_splits(survey: Survey, template: Members) -> Iterator[_Split]:
    grouping, texts = survey.grouping, template.texts[survey.label[template.texts] > 0]
    slots = [one for one in grouping.matcher.captures(template.template, texts) if isinstance(one.term, Slot)]
    terms = [capture.term for capture in slots]
    for at, (term, filled, starts, _) in enumerate(slots):
        name = f"{term} number {terms[: at + 1].count(term)}" if terms.count(term) > 1 else str(term)
        yield _Split.of(name, grouping.units.forms[Form.LEMMA][starts], survey.label[filled])


def _word_splits(survey: Survey, template: Members) -> Iterator[_Split]:
    """By the presence of each common word, wherever it stands."""
    units, texts = survey.grouping.units, template.texts
    places, member = ranges(units.first[texts], units.last[texts])
    lemmas = units.words.rows["lemma"][places]
    for lemma, _ in Counter(lemmas.tolist()).most_common(30):
        yield _Split.of("", np.isin(np.arange(len(texts)), member[lemmas == lemma]).astype(int), survey.label[texts])


def _slot_decides(survey: Survey, template: Members, split: _Split) -> Finding:
    most, words = split.counts.max(axis=1), defaultdict(list)
    for at in np.argsort(-most, kind="stable")[: np.count_nonzero(most > 1)]:
        label = survey.names[split.labels[split.counts[at].argmax()]]
        words[label].append(f"“{survey.grouping.units.strings[split.words[at]]}”")
    leading = list(words)[:3]
    told = "; ".join(f"{', '.join(words[label][:3])} for {label}" for label in leading)
    rows = survey.labelled_rows(template)
    count = len(np.unique(survey.row_label[rows]))
    summary = (
        f"In `{template}`, the word in {split.name} decides among the {count} labels of {len(rows)} queries: {told}."
    )
    return Finding("slot_decides", str(template), summary, tuple(leading), rows)


def overlaps(survey: Survey) -> Iterator[Finding]:
    """Pairs of labels whose queries read like each other's, both ways, and more than their sizes would have it."""
    confusion = _confusion(survey)
    totals, shares = confusion.sum(axis=1), confusion.sum(axis=0) / max(confusion.sum(), 1)
    first, second = np.nonzero(np.triu(np.minimum(confusion, confusion.T) >= 3, 1))
    confused, sizes = confusion[first, second] + confusion[second, first], totals[first] + totals[second]
    rate = (totals[first] * shares[second] + totals[second] * shares[first]) / sizes
    pairs = int(np.count_nonzero(totals)) ** 2 // 2
    found = survey.beyond_chance(at_least(confused, sizes, rate), pairs) & (confused >= OVERLAP * sizes)
    reads_like = survey.held_out[survey.corpus.distinct.of_row]
    for one, other in zip(first[found], second[found], strict=True):
        ones, others = (
            np.flatnonzero((survey.row_label == a) & (reads_like == b)) for a, b in ((one, other), (other, one))
        )
        names = survey.names[one], survey.names[other]
        summary = (
            f"{names[0]} and {names[1]} overlap, so merge them, redefine them or allow both: "
            f"{len(ones)} of the {(survey.row_label == one).sum()} queries of the first read like the second "
            f"({survey.example(ones)}), and {len(others)} of the second's {(survey.row_label == other).sum()} "
            f"like the first ({survey.example(others)})."
        )
        yield Finding("overlap", "", summary, names, np.union1d(ones, others))


def paraphrases(survey: Survey, families: list[Family]) -> Iterator[Finding]:
    """Families in which one template has a label far more often than the others do."""
    tests = sum(len(np.unique(survey.label[one.texts])) for family in families for one in family.templates)
    for family in families:
        everyone = np.unique(np.concatenate([template.texts for template in family.templates]))
        overall = np.bincount(survey.label[everyone], minlength=len(survey.names))[1:]
        candidates = []
        for template in family.templates:
            own = np.bincount(survey.label[template.texts], minlength=len(survey.names))[1:]
            log_chance = drawn_at_least(own, own.sum(), overall, overall.sum())
            gap = own / max(own.sum(), 1) - (overall - own) / max(overall.sum() - own.sum(), 1)
            for label in np.flatnonzero(survey.beyond_chance(log_chance, tests) & (gap >= 0.3)):
                candidates.append((log_chance[label], label + 1, template))
        if candidates:
            _, label, template = min(candidates, key=lambda candidate: candidate[:2])
            rows = survey.labelled_rows(template)
            rest = np.setdiff1d(survey.labelled_rows(Members((), everyone)), rows)
            theirs, unlike = rows[survey.row_label[rows] == label], rest[survey.row_label[rest] != label]
            summary = (
                f"Paraphrases are labelled differently: {len(theirs)} of {len(rows)} queries of the form `{template}` "
                f"are {survey.names[label]} ({survey.example(theirs)}), against {len(rest) - len(unlike)} of the "
                f"{len(rest)} others of `{show(family.pattern)}` ({survey.example(unlike)})."
            )
            yield Finding("paraphrase", show(family.pattern), summary, (survey.names[label],), theirs)


def _confusion(survey: Survey) -> Ints:
    """Labels by held-out labels, in texts."""
    count, judged = len(survey.names), (survey.label > 0) & (survey.held_out > 0)
    return np.bincount(survey.label[judged] * count + survey.held_out[judged], minlength=count**2).reshape(count, count)
