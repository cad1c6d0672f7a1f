"""Proposes the groups of texts that share a template, without listing any text's templates.

This is partition refinement: all groups are split one position at a time. Groups with the same members are merged, so
the work grows with the number of distinct groups, and not with the number of combinations of forms.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Ints, batches, offsets_of, pair_counts, run_starts, sets
from ls_tempura.language.units import SLOT_FORMS, Form, Units
from ls_tempura.templates.lexicon import phrase_keys
from ls_tempura.templates.proposals import ENTITY, LEMMA, TEXT, Proposals
from ls_tempura.templates.refining import Groups, Option, Refiner

# These limits are judgements that bound the miner's time and memory.
PARTIAL_POSITIONS = 5
PARTIAL_CLASSES = 2
"""A partial template has at most this many positions, and this many of them are entities or parts of speech."""
CHARACTERS = 1000
"""Only this much of a text is mined, so that any template is short enough to be typed back."""
MEMBERSHIPS = 2_000_000, 60
"""At any one position, groups hold at most this many members, plus this many for each text. Past that, the smallest
groups are left out. Only data that is built to have exponentially many groups comes near it."""


class _UnitTable(NamedTuple):
    """A row for each unit, text after text."""

    starts: Ints
    values: Ints
    """Each unit's forms, and then its first word if that is not its head."""
    offsets: Ints
    """The row at which each text begins."""


def mine(units: Units, repeats: Ints) -> Proposals:
    """Every group of two or more queries with one whole template, and the common partial templates.

    `repeats` is the number of queries that have each text.
    """
    return Proposals.joined([*_whole(units, repeats), *_partial(units)])


def _refiner(units: Units, min_size: int, suffices: Bools) -> Refiner:
    return Refiner(min_size, suffices, MEMBERSHIPS[0] + MEMBERSHIPS[1] * len(units))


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
    lengths = np.bincount(units.text_of[starts], minlength=len(units))
    table = _UnitTable(starts, np.column_stack([values[starts] for values in (*forms, modifier)]), offsets_of(lengths))

    short = np.flatnonzero((lengths > 0) & (units.words.rows["end"][units.last - 1] <= CHARACTERS))
    by_length = pair_counts(lengths[short], units.first[short], (lengths.max() + 1, len(phrases)))
    groups = Groups(sets(by_length.indices, by_length.indptr, len(phrases)), np.zeros(by_length.shape[0], int))
    refiner, length = _refiner(units, 2, (repeats > 1)[units.text_of]), 0
    while groups.places.nnz:
        groups, made = refiner.refine(groups, [Option(values, units.end) for values in forms])
        length += 1
        going = units.is_word[units.end[made.start]]
        texts, groups = _texts(units, groups.places[~going]), groups.only(going)
        for batch in batches(texts.indptr, 2**18 // length):
            yield _most_specific(units, texts[batch], length, table)


def _most_specific(units: Units, texts: sparse.csr_array, length: int, table: _UnitTable) -> Proposals:
    """Each group's whole template: the first form that all share at each unit, after any shared determiner."""
    unit = table.offsets[texts.indices, None] + np.arange(length)
    values, firsts = table.values.take(unit, axis=0), texts.indptr[:-1]
    differs = np.zeros(values.shape, bool)
    differs[1:] = values[1:] != values[:-1]
    differs[firsts] = values[firsts] == 0
    shared = ~np.logical_or.reduceat(differs, firsts).reshape(-1, table.values.shape[1])

    at, form = table.starts[unit[firsts]].ravel().astype(np.int32), shared[:, :-1].argmax(axis=1).astype(np.int8)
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
    refiner = _refiner(units, max(3, len(units) // 5000), np.zeros(count, bool))
    word = Option(units.forms[Form.TEXT] * is_early, np.arange(1, count + 1, dtype=np.int32))
    slots = [units.forms[form] * is_early[units.head] for form in SLOT_FORMS]

    anywhere = np.flatnonzero(units.is_word)
    everything = sets(np.concatenate([units.first, anywhere]), offsets_of(np.array([len(units), len(anywhere)])), count)
    groups, open_start = Groups(everything, np.arange(2)), np.array([False, True])
    forms, starts = np.zeros((2, 0), np.int8), np.zeros((2, 0), np.int32)
    for position in range(PARTIAL_POSITIONS):
        # A run opens with a whole unit or a literal, so that each occurrence is counted once.
        lemma, *classes = slots if position else [values * units.begins for values in slots]
        takes_class = (forms >= ENTITY).sum(axis=1) < PARTIAL_CLASSES
        options = [word, Option(lemma, units.end), *(Option(values, units.end, takes_class) for values in classes)]
        groups, made = refiner.refine(groups, options)
        open_start = open_start[made.parent]
        forms = np.column_stack([forms[made.parent], made.option])
        starts = np.column_stack([starts[made.parent], made.start])
        if position:
            yield _with_content(units, groups.places, open_start, forms, starts)


def _with_content(units: Units, places: sparse.csr_array, open_start: Bools, forms: Ints, starts: Ints) -> Proposals:
    """The runs that name a content word. A run that ends every member's text gets no `...` after it."""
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
