"""The index of a source's templates. It depends on the texts alone, so it stays valid when labels change."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Ints, offsets_of, ranges, row_of, sets
from ls_tempura.cache.records import RecordCache
from ls_tempura.language.units import Form, Units
from ls_tempura.templates.examples import Illustration, illustrate
from ls_tempura.templates.lexicon import Compounds, Lexicon
from ls_tempura.templates.matcher import Matcher
from ls_tempura.templates.miner import mine
from ls_tempura.templates.notation import GAP, Pattern, Template, show
from ls_tempura.templates.proposals import Picks, Proposals
from ls_tempura.templates.readability import Readability


class Members(NamedTuple):
    """A template and its texts, as the matcher counts them."""

    template: Template
    texts: Ints

    @property
    def is_partial(self) -> bool:
        return GAP in self.template

    def __str__(self) -> str:
        return show(self.template)


class TemplateIndex:
    """The miner's proposed templates, their readability, and the matcher that decides their members."""

    def __init__(self, units: Units, repeats: Ints, cache: RecordCache) -> None:
        self.units, self._cache = units, cache
        self.repeats = repeats
        """How many queries have each text."""
        self.matcher = Matcher(Lexicon(units, cache.get(Compounds, lambda: Compounds.of(units))))
        self._recounted: dict[int, Members] = {}
        self._word_pairs: dict[Template, Members] = {}
        self._illustrated: dict[Pattern, Illustration] = {}

    @cached_property
    def proposals(self) -> Proposals:
        return self._cache.get(Proposals, lambda: mine(self.units, self.repeats))

    @cached_property
    def readability(self) -> Readability:
        return self._cache.get(Readability, lambda: Readability.of(self.proposals, self.units))

    @cached_property
    def sizes(self) -> Ints:
        """How many queries each proposal has."""
        return self.proposals.summed(self.repeats)

    def template(self, proposal: int) -> Template:
        return self.proposals.template(proposal, self.matcher.lexicon)

    def recount(self, proposal: int) -> Members:
        """A proposal's template, with the members that the matcher finds."""
        if proposal not in self._recounted:
            self._recounted[proposal] = self.members(self.template(proposal))
        return self._recounted[proposal]

    def recounted(self, numbers: list[int]) -> Picks:
        """Only these proposals, with the members that the matcher finds, as arrays that can be cached."""
        proposals, chosen = self.proposals, np.array(numbers, int)
        texts = [self.recount(number).texts for number in numbers]
        members = sets(np.concatenate([chosen[:0], *texts]), offsets_of(list(map(len, texts))), len(self.units))
        offsets = proposals.piece_offsets
        pieces, _ = ranges(offsets[chosen], offsets[chosen + 1])
        return Picks(
            members,
            proposals.open_start[chosen],
            proposals.open_end[chosen],
            offsets_of(offsets[chosen + 1] - offsets[chosen]),
            proposals.piece_forms[pieces],
            proposals.piece_starts[pieces],
            proposals.piece_ends[pieces],
        )

    def listed(self, picks: Picks) -> list[Members]:
        lexicon = self.matcher.lexicon
        return [Members(picks.template(number, lexicon), row_of(picks.members, number)) for number in range(len(picks))]

    def members(self, template: Template) -> Members:
        return Members(template, self.matcher.members(template))

    def word_pair(self, places: Ints) -> Members:
        """The template of two words apart. It is kept, since the same flags are explained again after each verdict."""
        one, other = self.matcher.lexicon.positions(Form.TEXT, places, places + 1)
        if (template := (GAP, one, GAP, other, GAP)) not in self._word_pairs:
            self._word_pairs[template] = self.members(template)
        return self._word_pairs[template]

    def illustration(self, pattern: Pattern, texts: Ints) -> Illustration:
        """That of a pattern with these members. It is kept, since the overview is listed again after each verdict."""
        if pattern not in self._illustrated:
            self._illustrated[pattern] = illustrate(pattern, texts, self.matcher, self.repeats)
        return self._illustrated[pattern]

    def content_words(self, text: int) -> tuple[Ints, Ints, Ints]:
        """The places of a text's content words, then all the texts that have one of them too, and which one."""
        units, having = self.units, self._texts_by_word
        places = units.first[text] + np.flatnonzero(units.is_content[units.first[text] : units.last[text]])
        words = units.forms[Form.TEXT][places]
        entries, which = ranges(having.indptr[words], having.indptr[words + 1])
        return places, having.indices[entries], which

    @cached_property
    def _texts_by_word(self) -> sparse.csc_array:
        units = self.units
        pairs = units.text_of[units.is_content], units.forms[Form.TEXT][units.is_content]
        return sparse.csc_array((np.ones(len(pairs[0]), bool), pairs), shape=(len(units), len(units.strings)))

    def coverage(self, texts: Ints) -> int:
        """The number of queries that have these texts."""
        return int(self.repeats[texts].sum())
