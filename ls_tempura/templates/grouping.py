"""Everything about templates that depends on the texts alone, and so outlives a change of labels."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Ints
from ls_tempura.language.units import Form, Units
from ls_tempura.templates.matcher import Matcher
from ls_tempura.templates.merit import Merit
from ls_tempura.templates.miner import mine
from ls_tempura.templates.notation import GAP, Template, show
from ls_tempura.templates.proposals import Proposals


class Members(NamedTuple):
    """A template and its texts, as the matcher counts them."""

    template: Template
    texts: Ints

    @property
    def is_partial(self) -> bool:
        return GAP in self.template

    def __str__(self) -> str:
        return show(self.template)


class Grouping:
    def __init__(self, units: Units, repeats: Ints) -> None:
        self.units = units
        self.repeats = repeats
        """How many queries have each text."""
        self.matcher = Matcher(units)
        self._recounted: dict[int, Members] = {}

    @cached_property
    def proposals(self) -> Proposals:
        return mine(self.units, self.repeats)

    @cached_property
    def merit(self) -> Merit:
        return Merit.of(self.proposals, self.units)

    @cached_property
    def sizes(self) -> Ints:
        """How many queries each proposal has."""
        return self.proposals.summed(self.repeats)

    def template(self, proposal: int) -> Template:
        return self.proposals.template(proposal, self.matcher.lexicon)

    def recount(self, proposal: int) -> Members:
        if proposal not in self._recounted:
            self._recounted[proposal] = self.members(self.template(proposal))
        return self._recounted[proposal]

    def members(self, template: Template) -> Members:
        return Members(template, self.matcher.members(template))

    def content_words(self, text: int) -> tuple[Ints, sparse.csc_array]:
        """The places of a text's content words, and for each a column that marks the texts that have it too."""
        units = self.units
        places = units.first[text] + np.flatnonzero(units.is_content[units.first[text] : units.last[text]])
        return places, self._texts_by_word[:, units.forms[Form.TEXT][places]]

    @cached_property
    def _texts_by_word(self) -> sparse.csc_array:
        units = self.units
        pairs = units.text_of[units.is_content], units.forms[Form.TEXT][units.is_content]
        return sparse.csc_array((np.ones(len(pairs[0]), bool), pairs), shape=(len(units), len(units.strings)))

    def coverage(self, texts: Ints) -> int:
        return int(self.repeats[texts].sum())
