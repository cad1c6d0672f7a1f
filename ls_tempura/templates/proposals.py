"""The miner's candidate templates, stored as arrays, from which a `Template` is built on demand."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, batches, offsets_of
from ls_tempura.language.units import SLOT_FORMS, Form, Units
from ls_tempura.templates.lexicon import Lexicon
from ls_tempura.templates.notation import GAP, Template

FORMS = tuple(Form)
TEXT, LEMMA, ENTITY, POS = range(len(FORMS))


@dataclass(frozen=True, eq=False)
class Proposals:
    """Each template is a run of *pieces* of an example text: the places of some words, and the form that names them."""

    members: sparse.csr_array
    """A matrix of templates by texts. The matcher may find more, since literals also match across units."""
    open_start: Bools
    open_end: Bools
    piece_offsets: Ints
    piece_forms: Ints
    piece_starts: Ints
    piece_ends: Ints

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        def all_of(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(part, name) for part in parts])

        members = sparse.vstack([part.members for part in parts], "csr")
        offsets = offsets_of(np.concatenate([np.diff(part.piece_offsets) for part in parts]))
        pieces = map(all_of, ("piece_forms", "piece_starts", "piece_ends"))
        return cls(members, all_of("open_start"), all_of("open_end"), offsets, *pieces)

    def __len__(self) -> int:
        return len(self.open_start)

    @property
    def is_partial(self) -> Bools:
        return self.open_start | self.open_end

    @property
    def sizes(self) -> Ints:
        return np.diff(self.members.indptr)

    @cached_property
    def by_text(self) -> sparse.csr_array:
        return self.members.T.tocsr()

    def summed(self, of_texts: NDArray[Any]) -> NDArray[Any]:
        """For each template, the sum of a value over its members."""
        some = (self.members[batch] @ of_texts for batch in batches(self.members.indptr))  # a product copies them
        return np.concatenate([of_texts[:0], *some])

    def total(self, of_pieces: Floats | Bools) -> Floats:
        """For each template, the sum of a value over its pieces."""
        return np.add.reduceat(of_pieces, self.piece_offsets[:-1], dtype=float)

    def bits(self, units: Units) -> Floats:
        """Each template's information content. A literal gets 0.01 more, so that it beats its own lemma."""
        said = np.concatenate([[0], np.cumsum(units.bits[Form.TEXT][units.forms[Form.TEXT]] + 0.01)])
        bits = said[self.piece_ends] - said[self.piece_starts]
        for form in SLOT_FORMS:
            chosen = self.piece_forms == FORMS.index(form)
            bits[chosen] = units.bits[form][units.forms[form][self.piece_starts[chosen]]]
        return np.round(self.total(bits) + 2.0 - self.open_start - self.open_end, 4)

    def pieces(self, number: int) -> list[tuple[Form, int, int]]:
        owned = slice(*self.piece_offsets[number : number + 2])
        forms, starts, ends = (
            field[owned].tolist() for field in (self.piece_forms, self.piece_starts, self.piece_ends)
        )
        return [(FORMS[form], start, end) for form, start, end in zip(forms, starts, ends, strict=True)]

    def template(self, number: int, lexicon: Lexicon) -> Template:
        pieces = self.pieces(number)
        is_partial = self.open_start[number] or self.open_end[number]
        for at in reversed(range(len(pieces) - 1)):  # `can't` reads better than `ca n't`
            (form, start, _), (next_form, _, end) = pieces[at : at + 2]
            if form == next_form == Form.TEXT and lexicon.is_compound(start, end) and len(pieces) > 1 + is_partial:
                pieces[at : at + 2] = [(form, start, end)]
        positions = [lexicon.position(*piece) for piece in pieces]
        return (*[GAP] * int(self.open_start[number]), *positions, *[GAP] * int(self.open_end[number]))


class Picks(Proposals):
    """An overview's templates, in order, with the members that the matcher found."""
