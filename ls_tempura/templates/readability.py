"""How well each proposed template would serve a reader, judged without labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ls_tempura.arrays import Bools, Floats, Ints, batches, offsets_of, pair_counts
from ls_tempura.language.units import Form, Units
from ls_tempura.templates.proposals import ENTITY, LEMMA, TEXT, Proposals

# These weights are judgements of what reads well. `benchmarks/templates.py` measures the result.
WHOLE_COHESION = 0.3
"""Sharing a whole template adds as much to a group's cohesion as this mean cosine between its queries' words."""
ANCHOR_BONUS = 2
"""The factor on the legibility of a template that does not start with `...`."""
FUNCTION_SLOT = 0.2
"""The factor for each function word that a slot hides: `of` reads better than `$ADP`."""
WEAK_OPENING = 0.4
"""The factor for opening with a class (`$VERB $NOUN for $NOUN`), or being only a word and its determiner."""
SMALL_GROUP = 5
"""A pseudo-count added to a group's size, since a few queries are easily alike by chance."""


@dataclass(frozen=True)
class Readability:
    bits: Floats
    """Each template's information content, which says how specific it is."""
    legibility: Floats
    """Grows with how much of its queries a template spells out. 0 if it hides a question word, or every word."""
    cohesion: Floats
    """How alike its queries are. Their vocabulary is compared only if the template is legible."""
    is_plain: Bools
    """Whether anyone could read it: it is legible, with no slot for a lemma or for a function word."""
    has_content: Bools
    """Whether it names a content word, as a literal or a lemma. If not, it is *bare*: `what $be $NOUN of $NOUN`."""

    @classmethod
    def of(cls, proposals: Proposals, units: Units) -> Self:
        bits = proposals.bits(units)
        legibility = _legibility(proposals, units, bits)
        cohesion = np.where(proposals.is_partial, 0.01, WHOLE_COHESION)
        cohesion[legibility > 0] += _shared_vocabulary(proposals, np.flatnonzero(legibility), units)
        is_function = units.words.rows["stop"].take(units.head[proposals.piece_starts])
        obscure = (proposals.piece_forms == LEMMA) | ((proposals.piece_forms >= ENTITY) & is_function)
        is_plain = (legibility > 0) & (proposals.total(obscure) == 0)
        return cls(bits, legibility, cohesion, is_plain, _has_content(proposals, units))

    def at(self, focus: float) -> Floats:
        """Each template's weight in the overview. The higher the focus, the more narrow groups are preferred."""
        return self.legibility * self.cohesion**focus


def _has_content(proposals: Proposals, units: Units) -> Bools:
    forms, starts = proposals.piece_forms, proposals.piece_starts
    content_before = np.concatenate([[0], np.cumsum(units.is_content, dtype=np.int32)], dtype=np.int32)
    in_literal = (forms == TEXT) & (content_before[proposals.piece_ends] > content_before[starts])
    is_stop_word = np.bincount(units.words.rows["text"], units.words.rows["stop"], len(units.strings)) > 0
    is_lemma = (forms == LEMMA) & units.is_content[units.head[starts]] & ~is_stop_word[units.forms[Form.LEMMA][starts]]
    return proposals.total(in_literal | is_lemma) > 0


def _legibility(proposals: Proposals, units: Units, bits: Floats) -> Floats:
    in_text = np.bincount(units.text_of, units.bits[Form.TEXT][units.forms[Form.TEXT]] * units.is_word)
    spelled_out = bits * proposals.sizes / proposals.summed(in_text)
    is_class = proposals.piece_forms >= ENTITY
    heads = units.head[proposals.piece_starts]
    function_slots = proposals.total(is_class & units.words.rows["stop"].take(heads))
    keeps_question = proposals.total(is_class & units.words.rows["asks"].take(heads)) == 0
    opening = proposals.piece_offsets[:-1]
    asked = proposals.summed(units.words.rows["asks"][units.first].astype(np.int32)) / proposals.sizes
    keeps_question &= ~is_class[opening] | proposals.open_start | (asked < 0.25)
    is_phrase = (np.diff(proposals.piece_offsets) == 2) & units.is_determiner[proposals.piece_starts[opening]]
    has_word = proposals.total(proposals.piece_forms <= LEMMA) > 0
    bonus = np.where(proposals.open_start, 1, ANCHOR_BONUS) * WEAK_OPENING ** (is_class[opening] | is_phrase)
    return np.sqrt(np.minimum(spelled_out, 1)) * FUNCTION_SLOT**function_slots * bonus * (keeps_question & has_word)


def _shared_vocabulary(proposals: Proposals, numbers: Ints, units: Units) -> Floats:
    """The mean cosine between two members' TF-IDF vectors of content lemmas, shrunk towards 0 for small groups."""
    at = np.flatnonzero(units.is_content)
    pairs = units.text_of[at], units.words.rows["lemma"][at]
    vectors = pair_counts(*pairs, (len(units), len(units.strings))).astype(np.float32)
    vectors.data[:] = np.log1p(len(units) / np.bincount(vectors.indices)[vectors.indices])
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
    sizes, between_members = proposals.sizes[numbers], np.zeros(len(numbers))
    for batch in batches(offsets_of(sizes), 2**18):
        members = proposals.members[numbers[batch]]
        sums = members @ vectors
        sums.data **= 2
        between_members[batch] = sums @ np.ones(sums.shape[1]) - members @ np.sign(lengths)
    return np.maximum(between_members, 0) / np.maximum(sizes - 1, 1) / (sizes + SMALL_GROUP)
