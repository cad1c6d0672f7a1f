"""Proposes the groups of texts that share a template, without listing any text's templates.

Groups are refined one position at a time, all at once. Ways of describing the same members are kept as one, so the
work follows the number of distinct groups and not the product of the forms.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Ints, ranges, run_starts, scramble
from ls_tempura.language.units import SLOT_FORMS, Form, Units
from ls_tempura.templates.lexicon import phrase_keys
from ls_tempura.templates.proposals import ENTITY, FORMS, LEMMA, TEXT, Proposals

PARTIAL_POSITIONS = 5
PARTIAL_CLASSES = 2
"""A partial template has at most this many positions, and this many of them are entities or parts of speech."""
CHARACTERS = 1000
"""Only this much of a text is mined, so that any template is short enough to be typed back."""
MEMBERSHIPS = 2_000_000, 60
"""At any one position, groups hold at most this many members, plus this many for each text. Past that, the smallest
groups are left out. Only data that is built to have exponentially many groups comes near it."""


class _Groups(NamedTuple):
    """Groups as pairs of a group's number and a member's place."""

    group: Ints
    at: Ints


class _Found(NamedTuple):
    """Some proposals, with their members and pieces as pairs with the proposal's number."""

    group: Ints
    text: Ints
    open_start: Bools
    open_end: Bools
    piece_counts: Ints
    piece_forms: Ints
    piece_starts: Ints
    piece_ends: Ints


def mine(units: Units, repeats: Ints) -> Proposals:
    """Every group of two or more queries with one whole template, and the common partial templates.

    `repeats` is the number of queries that have each text.
    """
    parts = [_whole(units, repeats), *_partial(units)]
    numbers = np.cumsum([0, *(len(part.open_start) for part in parts)])
    renumbered = [part._replace(group=part.group + first) for part, first in zip(parts, numbers, strict=False)]
    found = _Found(*map(np.concatenate, zip(*renumbered, strict=True)))
    pairs = (found.group.astype(np.int32), found.text)
    members = sparse.csr_array((np.ones(len(found.text), bool), pairs), shape=(numbers[-1], len(units)))
    offsets = np.concatenate([[0], np.cumsum(found.piece_counts)])
    return Proposals(members, found.open_start, found.open_end, offsets, *found[-3:])


def _refine(
    groups: _Groups, options: list[tuple[Ints, Ints]], weights: Ints | None, least: int, limit: int
) -> tuple[_Groups, Ints, Ints]:
    """Split groups by each option: every member's value there (0 for none), and the place it then moves on to.

    Returns the new groups that weigh at least `least`, each set of places once. For each it also returns the option
    that made it (the earliest, if several did), and the pair of `groups` that its first member was.
    """
    pairs = [np.flatnonzero(values != 0) for values, _ in options]
    pair, option = np.concatenate(pairs), np.repeat(np.arange(len(options), dtype=np.int8), list(map(len, pairs)))
    value = np.concatenate([values[kept] for (values, _), kept in zip(options, pairs, strict=True)])
    moved = np.concatenate([places[kept] for (_, places), kept in zip(options, pairs, strict=True)])
    group = pd.factorize((groups.group[pair].astype(np.int64) << 34) | value.astype(np.int64) << 2 | option)[0]

    sizes = np.bincount(group)
    heavy = (sizes if weights is None else np.bincount(group, weights[pair])) >= least
    kept = np.flatnonzero(heavy[group])
    identity = np.zeros(len(sizes), np.uint64)
    np.add.at(identity, group[kept], scramble(moved[kept]))
    heavy[heavy] = ~pd.Index(identity[heavy]).duplicated()
    while sizes[heavy].sum() > limit:
        heavy &= sizes > np.median(sizes[heavy])

    kept = kept[heavy[group[kept]]]
    renumbered = (np.cumsum(heavy, dtype=np.int32) - 1)[group[kept]]
    first = kept[run_starts(np.maximum.accumulate(renumbered))]  # groups are numbered as they first appear
    return _Groups(renumbered, moved[kept]), option[first], pair[first]


def _limit(units: Units) -> int:
    return MEMBERSHIPS[0] + MEMBERSHIPS[1] * len(units)


def _whole(units: Units, repeats: Ints) -> _Found:
    """Refine the texts of each length unit by unit. What is still a group at the end shares a template."""
    starts = np.flatnonzero(units.begins)
    phrases = np.zeros(len(units.begins), np.int32)
    phrases[starts] = pd.factorize(phrase_keys(units, starts, units.end[starts]))[0] + 1
    forms = [phrases, *(units.forms[form] for form in SLOT_FORMS)]
    lengths = np.bincount(units.text_of[starts], minlength=len(units))

    short = (lengths > 0) & (units.words.rows["end"][units.last - 1] <= CHARACTERS)
    groups = _Groups(lengths[short], units.first[short])
    done: list[_Groups] = [_Groups(groups.group[:0], groups.at[:0])]
    count = 0
    while len(groups.at):
        ends, weights = units.end[groups.at], repeats[units.text_of[groups.at]]
        groups, _, _ = _refine(groups, [(form[groups.at], ends) for form in forms], weights, 2, _limit(units))
        going = units.is_word[groups.at]
        numbers, finished = pd.factorize(groups.group[~going])
        done.append(_Groups(numbers + count, groups.at[~going]))
        count += len(finished)
        groups = _Groups(groups.group[going], groups.at[going])

    group, at = map(np.concatenate, zip(*done, strict=True))
    text = units.text_of[at]
    closed = np.zeros(count, bool)
    return _Found(group, text, closed, closed, *_shared_pieces(units, forms, lengths, group, text))


def _shared_pieces(units: Units, forms: list[Ints], lengths: Ints, group: Ints, text: Ints) -> tuple[Ints, ...]:
    """Each group's most specific template: the first form that all share at each unit, after any shared determiner."""
    example = text[run_starts(np.maximum.accumulate(group))]
    starts = np.flatnonzero(units.begins)
    first_unit = np.cumsum(lengths) - lengths
    unit, owner = ranges(first_unit[example], first_unit[example] + lengths[example])
    at = starts[unit]
    first_piece = np.cumsum(lengths[example]) - lengths[example]

    modifier = np.where(np.arange(len(units.head)) < units.head, units.forms[Form.TEXT], 0)
    shared = [values[at] != 0 for values in (*forms, modifier)]
    for position in range(lengths[example].max(initial=0)):
        long_enough = lengths[text] > position
        group, text = group[long_enough], text[long_enough]
        piece, theirs = first_piece[group] + position, starts[first_unit[text] + position]
        ours = at[piece]
        for values, same in zip((*forms, modifier), shared, strict=True):
            same[piece[values[theirs] != values[ours]]] = False

    form = np.argmax(shared[:-1], axis=0).astype(np.int8)
    split = shared[-1] & (form != TEXT)
    piece = np.repeat(np.arange(len(at)), 1 + split)
    is_first = run_starts(piece)
    is_modifier = split[piece] & is_first
    return (
        np.bincount(owner[piece], minlength=len(example)),
        np.where(is_modifier, TEXT, form[piece]),
        at[piece] + ~is_first,
        np.where(is_modifier, at[piece] + 1, units.end[at[piece]]),
    )


def _partial(units: Units) -> Iterator[_Found]:
    """Grow runs of positions word by word, from the start of a text and from anywhere in it."""
    least = max(3, len(units) // 5000)
    anywhere, characters = np.flatnonzero(units.is_word), units.words.rows["end"].copy()
    groups = _Groups(np.repeat([0, 1], [len(units), len(anywhere)]), np.concatenate([units.first, anywhere]))
    open_start = np.array([False, True])
    forms, places = np.zeros((2, 0), np.int8), np.zeros((2, 0), np.int32)
    for position in range(PARTIAL_POSITIONS):
        at = groups.at
        # A run opens with a whole unit or a literal, so that each occurrence is counted once.
        takes_slot = (units.begins[at] | (position > 0)) & (characters[units.head[at]] <= CHARACTERS)
        takes_class = takes_slot & ((forms >= ENTITY).sum(axis=1) < PARTIAL_CLASSES)[groups.group]
        allowed = (characters[at] <= CHARACTERS, takes_slot, takes_class, takes_class)
        ends = (at + 1, *[units.end[at]] * 3)
        options = [(units.forms[form][at] * ok, end) for form, ok, end in zip(FORMS, allowed, ends, strict=True)]
        refined, form, pair = _refine(groups, options, None, least, _limit(units))

        parent = groups.group[pair]
        groups, open_start = refined, open_start[parent]
        forms = np.column_stack([forms[parent], form])
        places = np.column_stack([places[parent], at[pair]])
        if position:
            yield _with_content(units, groups, open_start, forms, places)


def _with_content(units: Units, groups: _Groups, open_start: Bools, forms: Ints, starts: Ints) -> _Found:
    """The runs that spell out a content word. One that ends every member's text is closed there."""
    spelled = np.where(forms == TEXT, starts, units.head[starts])
    going_on = np.bincount(groups.group, units.is_word[groups.at], minlength=len(forms)) > 0
    chosen = (units.is_content[spelled] & (forms <= LEMMA)).any(axis=1) & (open_start | going_on)
    kept = chosen[groups.group]
    forms, starts = forms[chosen], starts[chosen]
    return _Found(
        (np.cumsum(chosen) - 1)[groups.group[kept]],
        units.text_of[groups.at[kept]],
        open_start[chosen],
        going_on[chosen],
        np.full(len(forms), forms.shape[1]),
        forms.ravel(),
        starts.ravel(),
        np.where(forms == TEXT, starts + 1, units.end[starts]).ravel(),
    )
