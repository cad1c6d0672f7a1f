"""How well each proposed template would serve a reader, judged without labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ls_tempura.arrays import Floats, Ints, batches, offsets_of, pair_counts
from ls_tempura.language.units import Form, Units
from ls_tempura.templates.proposals import ENTITY, LEMMA, Proposals

WHOLE_LIKENESS = 0.3
"""Sharing a whole template makes queries as alike as this much shared vocabulary does."""
ANCHOR_BONUS = 2
"""What a template that starts where its queries do is worth beside one that floats."""
FUNCTION_SLOT = 0.2
"""What is left of a template's worth for each function word that it hides: `of` reads better than `$ADP`."""
WEAK_OPENING = 0.4
"""The same for opening with a class (`$VERB $NOUN for $NOUN`), or being only a word and its determiner."""
SMALL_GROUP = 5
"""The likeness of this many queries counts half, since so few are easily alike."""


@dataclass(frozen=True)
class Readability:
    bits: Floats
    """How specific a template is."""
    legibility: Floats
    """Grows with how much of its queries a template spells out. 0 if it hides a question word, or every word."""
    likeness: Floats
    """How alike its queries are. Only for a legible template does their vocabulary count."""

    @classmethod
    def of(cls, proposals: Proposals, units: Units) -> Self:
        bits = proposals.bits(units)
        legibility = _legibility(proposals, units, bits)
        likeness = np.where(proposals.is_partial, 0.01, WHOLE_LIKENESS)
        likeness[legibility > 0] += _shared_vocabulary(proposals, np.flatnonzero(legibility), units)
        return cls(bits, legibility, likeness)

    def at(self, focus: float) -> Floats:
        """The higher the focus, the more a narrow group is preferred to a large one."""
        return self.legibility * self.likeness**focus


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
    """The mean cosine between two members' content lemmas, each weighted by its rarity."""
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
