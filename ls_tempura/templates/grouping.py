"""Everything about templates that depends on the texts alone, and so outlives a change of labels."""

from functools import cached_property
from typing import NamedTuple

from ls_tempura.arrays import Ints
from ls_tempura.language.units import Units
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

    def recount(self, proposal: int) -> Members:
        if proposal not in self._recounted:
            template = self.proposals.template(proposal, self.matcher.lexicon)
            self._recounted[proposal] = Members(template, self.matcher.members(template))
        return self._recounted[proposal]

    def coverage(self, texts: Ints) -> int:
        return int(self.repeats[texts].sum())
