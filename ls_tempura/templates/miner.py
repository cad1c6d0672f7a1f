"""Proposes the groups of texts that share a template, without listing any text's templates.

Groups are refined one position at a time, all at once. Ways of describing the same members are kept as one, so the
work follows the number of distinct groups and not the product of the forms.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Ints, batches, offsets_of, pair_counts, run_starts, scramble, sets
from ls_tempura.language.units import SLOT_FORMS, Form, Units
from ls_tempura.templates.lexicon import phrase_keys
from ls_tempura.templates.proposals import ENTITY, LEMMA, TEXT, Proposals

PARTIAL_POSITIONS = 5
PARTIAL_CLASSES = 2
"""A partial template has at most this many positions, and this many of them are entities or parts of speech."""
CHARACTERS = 1000
"""Only this much of a text is mined, so that any template is short enough to be typed back."""
MEMBERSHIPS = 2_000_000, 60
"""At any one position, groups hold at most this many members, plus this many for each text. Past that, the smallest
groups are left out. Only data that is built to have exponentially many groups comes near it."""


class _Groups(NamedTuple):
    places: sparse.csr_array
    """Groups by the places that their members have reached."""
    lineage: Ints
    """Ranks the ways in which groups were made. The lower, the more specific their latest forms."""

    def only(self, kept: Bools) -> "_Groups":
        return _Groups(self.places[kept], self.lineage[kept])


class _Made(NamedTuple):
    """For each new group: the option that made it, the group that it came from, and where its first member was."""

    option: Ints
    parent: Ints
    start: Ints


def mine(units: Units, repeats: Ints) -> Proposals:
    """Every group of two or more queries with one whole template, and the common partial templates.

    `repeats` is the number of queries that have each text.
    """
    return Proposals.joined([*_whole(units, repeats), *_partial(units)])


class _Refiner:
    """Splits groups. A new one is kept if it has `least` members, or if its first is at a place that `suffices`."""

    def __init__(self, units: Units, least: int, suffices: Bools) -> None:
        self.least, self.suffices = least, suffices
        self.limit = MEMBERSHIPS[0] + MEMBERSHIPS[1] * len(units)
        self.noise = scramble(np.arange(len(suffices)))

    def refine(self, groups: _Groups, options: Iterable[tuple[Ints, Ints, Bools | None]]) -> tuple[_Groups, _Made]:
        """The new groups, each set of places once.

        An option is the value at each place (0 for none), where a member then moves on to, and the groups that take it.
        """
        found = [
            (np.full(len(split[0]), number, np.int8), *split)
            for number, (values, ends, taking) in enumerate(options)
            for split in self._splits(groups.places, values, ends, taking)
        ]
        option, parent, start, sizes, identity, moved = map(np.concatenate, zip(*found, strict=True))
        del found
        way = option.astype(np.int64) * (groups.lineage.max(initial=0) + 1) + groups.lineage[parent]
        kept = np.argsort(way * len(self.noise) + start, kind="stable")
        kept = kept[~pd.Index(identity[kept]).duplicated()]
        while sizes[kept].sum() > self.limit:
            kept = kept[sizes[kept] > np.median(sizes[kept])]
        places = sets(moved, offsets_of(sizes), len(self.noise))[kept]
        return _Groups(places, np.cumsum(run_starts(way[kept]))), _Made(option[kept], parent[kept], start[kept])

    def _splits(
        self, places: sparse.csr_array, values: Ints, ends: Ints, taking: Bools | None
    ) -> Iterator[tuple[Ints, ...]]:
        """Each new group's parent, first place, size and identity, and then all their members' new places."""
        numbers = np.arange(places.shape[0])
        if taking is not None:
            places, numbers = places[taking], numbers[taking]
        for batch in batches(places.indptr):
            offsets = places.indptr[batch.start : batch.stop + 1]
            at = places.indices[offsets[0] : offsets[-1]]
            # Transposing is a counting sort by value, which leaves each value's members in order of group.
            value = values.take(at)
            shape = len(offsets) - 1, value.max(initial=0) + 1
            by_value = sparse.csr_array((at, value, offsets - offsets[0]), shape).tocsc()
            valued = by_value.indptr[1]
            group, at = by_value.indices[valued:], by_value.data[valued:]
            is_first = np.append(run_starts(group), True)
            is_first[by_value.indptr[1:] - valued] = True
            firsts = np.flatnonzero(is_first)
            firsts, sizes = firsts[:-1], np.diff(firsts)
            heavy = (sizes >= self.least) | self.suffices.take(at[firsts])
            moved = ends.take(at[np.repeat(heavy, sizes)])
            firsts, sizes = firsts[heavy], sizes[heavy]
            identity = np.add.reduceat(self.noise.take(moved), offsets_of(sizes)[:-1])
            yield numbers[batch][group[firsts]], at[firsts], sizes, identity, moved


def _texts(units: Units, places: sparse.csr_array) -> sparse.csr_array:
    texts = sets(units.text_of.take(places.indices), places.indptr.copy(), len(units))
    texts.sum_duplicates()
    return texts


def _whole(units: Units, repeats: Ints) -> Iterator[Proposals]:
    """Refine the texts of each length unit by unit. What is still a group at the end shares a template."""
    starts = np.flatnonzero(units.begins)
    phrases = np.zeros(len(units.begins), np.int32)
    phrases[starts] = pd.factorize(phrase_keys(units, starts, units.end[starts]))[0] + 1
    forms = [phrases, *(units.forms[form] for form in SLOT_FORMS)]
    modifier = np.where(np.arange(len(units.head)) < units.head, units.forms[Form.TEXT], 0)
    of_units = np.column_stack([values[starts] for values in (*forms, modifier)])
    lengths = np.bincount(units.text_of[starts], minlength=len(units))
    first_unit = offsets_of(lengths)

    short = np.flatnonzero((lengths > 0) & (units.words.rows["end"][units.last - 1] <= CHARACTERS))
    by_length = pair_counts(lengths[short], units.first[short], (lengths.max() + 1, len(phrases)))
    groups = _Groups(sets(by_length.indices, by_length.indptr, len(phrases)), np.zeros(by_length.shape[0], int))
    refiner, length = _Refiner(units, 2, (repeats > 1)[units.text_of]), 0
    while groups.places.nnz:
        groups, made = refiner.refine(groups, [(values, units.end, None) for values in forms])
        length += 1
        going = units.is_word[units.end[made.start]]
        texts, groups = _texts(units, groups.places[~going]), groups.only(going)
        for batch in batches(texts.indptr, 2**18 // length):
            yield _most_specific(units, texts[batch], length, starts, first_unit, of_units)


def _most_specific(
    units: Units, texts: sparse.csr_array, length: int, starts: Ints, first_unit: Ints, of_units: Ints
) -> Proposals:
    """Each group's whole template: the first form that all share at each unit, after any shared determiner."""
    unit = first_unit[texts.indices, None] + np.arange(length)
    values, firsts = of_units.take(unit, axis=0), texts.indptr[:-1]
    differs = np.zeros(values.shape, bool)
    differs[1:] = values[1:] != values[:-1]
    differs[firsts] = values[firsts] == 0
    shared = ~np.logical_or.reduceat(differs, firsts).reshape(-1, of_units.shape[1])

    at, form = starts[unit[firsts]].ravel().astype(np.int32), shared[:, :-1].argmax(axis=1).astype(np.int8)
    split = shared[:, -1] & (form != TEXT)
    piece = np.repeat(np.arange(len(at)), 1 + split)
    is_first = run_starts(piece)
    is_modifier = split[piece] & is_first
    closed = np.zeros(len(firsts), bool)
    return Proposals(
        texts,
        closed,
        closed,
        offsets_of(length + split.reshape(-1, length).sum(axis=1)),
        np.where(is_modifier, TEXT, form[piece]),
        at[piece] + ~is_first,
        np.where(is_modifier, at[piece] + 1, units.end[at[piece]]),
    )


def _partial(units: Units) -> Iterator[Proposals]:
    """Grow runs of positions word by word, from the start of a text and from anywhere in it."""
    count, is_early = len(units.is_word), units.words.rows["end"] <= CHARACTERS
    refiner = _Refiner(units, max(3, len(units) // 5000), np.zeros(count, bool))
    word = units.forms[Form.TEXT] * is_early, np.arange(1, count + 1, dtype=np.int32), None
    slots = [units.forms[form] * is_early[units.head] for form in SLOT_FORMS]

    anywhere = np.flatnonzero(units.is_word)
    everything = sets(np.concatenate([units.first, anywhere]), offsets_of(np.array([len(units), len(anywhere)])), count)
    groups, open_start = _Groups(everything, np.arange(2)), np.array([False, True])
    forms, starts = np.zeros((2, 0), np.int8), np.zeros((2, 0), np.int32)
    for position in range(PARTIAL_POSITIONS):
        # A run opens with a whole unit or a literal, so that each occurrence is counted once.
        lemma, *classes = slots if position else [values * units.begins for values in slots]
        takes_class = (forms >= ENTITY).sum(axis=1) < PARTIAL_CLASSES
        options = [word, (lemma, units.end, None), *((values, units.end, takes_class) for values in classes)]
        groups, made = refiner.refine(groups, options)
        open_start = open_start[made.parent]
        forms = np.column_stack([forms[made.parent], made.option])
        starts = np.column_stack([starts[made.parent], made.start])
        if position:
            yield _with_content(units, groups.places, open_start, forms, starts)


def _with_content(units: Units, places: sparse.csr_array, open_start: Bools, forms: Ints, starts: Ints) -> Proposals:
    """The runs that spell out a content word. One that ends every member's text is closed there."""
    spelled = np.where(forms == TEXT, starts, units.head[starts])
    going_on = places @ units.is_word
    chosen = (units.is_content[spelled] & (forms <= LEMMA)).any(axis=1) & (open_start | going_on)
    forms, starts = forms[chosen], starts[chosen]
    return Proposals(
        _texts(units, places[chosen]),
        open_start[chosen],
        going_on[chosen],
        offsets_of(np.full(len(forms), forms.shape[1])),
        forms.ravel(),
        starts.ravel(),
        np.where(forms == TEXT, starts + 1, units.end[starts]).ravel(),
    )
