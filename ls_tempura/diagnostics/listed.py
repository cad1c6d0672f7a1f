"""New queries made from the fillers that a person listed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise, product
from math import prod

import numpy as np

from ls_tempura.arrays import Ints
from ls_tempura.corpus.text import tidy
from ls_tempura.diagnostics import english
from ls_tempura.diagnostics.grammar import Piece, sentence
from ls_tempura.diagnostics.recipes import Recipe, alternatives
from ls_tempura.diagnostics.seeds import SeedQueries
from ls_tempura.errors import TempuraError
from ls_tempura.language.units import Form
from ls_tempura.language.words import BEGINS, INSIDE
from ls_tempura.templates.notation import GAP, Group, Literal, Pattern, Slot, Term, show
from ls_tempura.templates.saved import spelled_out
from ls_tempura.templates.syntax import JOINED, parse

DRAWN = 3
"""How many of the data's commonest fillers stand in for a slot with no list. It is a judgement."""


@dataclass(frozen=True)
class _Blank(Slot):
    """A slot of a recipe, whose `choices` are its listed fillers."""

    is_held: bool = False
    """Whether its filler stays the same within an invariance group."""


class Listing:
    """Every way to fill a recipe's template, which is taken as it was written."""

    def __init__(self, seeds: SeedQueries, recipe: Recipe) -> None:
        self.seeds, self.recipe, self._slots = seeds, recipe, Counter[Term]()
        self._lists = {self._slot(name): words for name, words in recipe.fill.items()}
        self._varied = self._slot(recipe.vary) if recipe.vary else None
        written = spelled_out(recipe.template, seeds.results.patterns).strip()
        if english.QUESTION.match(written):  # "is she a (doctor|nurse)?" ends in a mark, not in an optional group
            written = re.sub(r"(\|[^()]*\))\?$", r"\1\\?", written)
        self._pattern = self._filled(parse(written, seeds.grouping.units.entity_types, verbatim=True))
        for name in filter(None, [*recipe.fill, recipe.vary]):
            if self._slots[(slot := self._slot(name))[0]] < max(slot[1], 1):
                raise TempuraError(f"`{recipe.template}` has no slot {name[:40]}. Name one of its own.")
        self._templates = alternatives(self._pattern)

    @property
    def has_lists(self) -> bool:
        """Whether the person gave the words: as a slot's fillers, or as the whole of each alternative.

        It is also true of a template with a possessive slot, which no query matches since "Mary's office" is one unit.
        """
        terms = list(chain(*self._templates))
        is_spelled_out = len(self._templates) > 1 and all(isinstance(term, Literal) for term in terms)
        is_owner = any(isinstance(one, Slot) and _is_possessive(other) for one, other in pairwise(terms))
        return is_spelled_out or is_owner or any(isinstance(term, Slot) and term.choices for term in terms)

    @property
    def pattern(self) -> str:
        """The pattern of the real queries that have the listed fillers."""
        return _typed(self._pattern) if self.recipe.fill else self.recipe.template

    @property
    def size(self) -> int:
        return sum(prod(map(len, pieces)) for pieces in self._pieces)

    def queries(self) -> Iterator[tuple[str, str]]:
        """Each query, with the fillers that stay constant within its invariance group."""
        is_english = self.seeds.is_english and self.seeds.has_tags
        inflections = self._inflections() if is_english else {}
        for template, pieces in zip(self._templates, self._pieces, strict=True):
            for chosen in product(*pieces):
                held = (
                    p.words
                    for p, term in zip(chosen, template, strict=True)
                    if isinstance(term, _Blank) and term.is_held
                )
                said = [inflections.get(piece, piece) for piece in chosen if piece.words]
                text = sentence(said) if is_english else " ".join(piece.words for piece in said)
                if text := tidy(re.sub(f" ?{JOINED}", "", text)):
                    yield text, ", ".join(held)

    def _slot(self, name: str) -> tuple[Term, int]:
        """The slot that a name such as "$NOUN#2" stands for, and which of them it is, or 0 for all."""
        slot, nth = re.findall(r"^\$?(.*?)(?:#(\d{1,4}))?$", name.strip(), re.DOTALL)[0]
        term, *more = self.seeds.results.parse(f"${slot}")
        return GAP if more else term, int(nth or 0)

    def _filled(self, pattern: Pattern) -> Pattern:
        """The pattern with a `_Blank` for each slot. It counts the slots as it goes."""

        def filled(term: Term) -> Term:
            if isinstance(term, Group):
                return replace(term, branches=tuple(map(self._filled, term.branches)))
            if not isinstance(term, Slot):
                return term
            self._slots[bare := _bare(term)] += 1
            own, every = (bare, self._slots[bare]), (bare, 0)
            listed = self._lists.get(own) or self._lists.get(every) or term.choices
            return _Blank(term.form, term.name, tuple(listed), self._varied not in (None, own, every))

        return tuple(map(filled, pattern))

    @cached_property
    def _pieces(self) -> list[list[list[Piece]]]:
        return [[self._choices(template, at) for at in range(len(template))] for template in self._templates]

    def _choices(self, template: Pattern, at: int) -> list[Piece]:
        term = template[at]
        if not isinstance(term, Slot):
            return [Piece(" ".join(term.words) if isinstance(term, Literal) else "")]
        if term.form == Form.LEMMA and not term.choices:
            return [Piece(term.name, is_bare_verb=True)]
        is_noun = term.form == Form.ENTITY or term.name in ("NOUN", "PRON")
        fillers = term.choices or self._drawn(template, at)
        return [Piece(words.strip(), is_noun, is_bare_verb=term.name == "VERB") for words in fillers]

    def _drawn(self, template: Pattern, at: int) -> list[str]:
        """The slot's commonest fillers in the template's real queries or, if it has none, in any query."""
        seeds, matcher, opened = self.seeds, self.seeds.grouping.matcher, tuple(map(_bare, template))
        units, is_owned = seeds.grouping.units, at > 0 and _is_possessive(template[at - 1])
        own = seeds.results.parse(_typed(opened)), sum(isinstance(term, Slot) for term in opened[:at])
        fillers = Counter[str]()
        for pattern, nth in (own, ((GAP, opened[at], GAP), 0)):
            if not fillers and len(texts := self._with_label(matcher.members(pattern))):
                _, _, starts, ends = [one for one in matcher.captures(pattern, texts) if isinstance(one[0], Slot)][nth]
                # "Mary's" leaves no room for the "my" of "my office"
                fillers.update(map(units.quote, units.head[starts] if is_owned else starts, ends))
        if not (fillers := fillers or Counter(self._names(str(opened[at])[1:]))):
            raise TempuraError(
                f"No query fills {template[at]} in `{self.recipe.template}`. List its words under `fill`."
            )
        return sorted(fillers, key=lambda words: (-fillers[words], words))[:DRAWN]

    def _with_label(self, texts: Ints) -> Ints:
        return self.seeds.undisputed(texts, self.recipe.expected) if self.recipe.expected else texts

    def _names(self, entity: str) -> Iterator[str]:
        """The names of one type, also those inside a larger unit, as "Mary" is in "Mary's office"."""
        units, words = self.seeds.grouping.units, self.seeds.index.words
        edges = words.rows["entity_edge"]
        for start in np.flatnonzero((words.rows["entity"] == words.number(entity)) & (edges == BEGINS)).tolist():
            end = next(at for at in range(start + 1, len(edges)) if edges[at] != INSIDE)
            yield units.quote(start, end).removesuffix("'s")

    def _inflections(self) -> dict[Piece, Piece]:
        """Find which nouns are plural and which verbs are in their base form, by parsing each in a short sentence."""
        pieces = sorted({p for slots in self._pieces for some in slots for p in some if p.is_noun or p.is_bare_verb})
        if not pieces:
            return {}
        parsed = self.seeds.index.language.parse(
            [f"I saw {p.words}" if p.is_noun else f"I {p.words} it" for p in pieces]
        )
        found = {}
        for piece, (start, end) in zip(pieces, pairwise(parsed.offsets), strict=True):
            rows = parsed.rows[start:end]
            if piece.is_noun:
                found[piece] = piece._replace(is_plural=parsed.strings[rows["tag"][-2]] in ("NNS", "NNPS"))
            else:
                found[piece] = piece._replace(is_bare_verb=rows["lemma"][1] == rows["text"][1])
        return found


def _is_possessive(term: Term) -> bool:
    """Whether it is an "'s" that touches the term before it. A mined template prints one after a space."""
    return isinstance(term, Literal) and term.words in ((f"{JOINED}'s",), (f"{JOINED}’s",))


def _typed(pattern: Pattern) -> str:
    return show(pattern).replace(JOINED, "")


def _bare(term: Term) -> Term:
    return Slot(term.form, term.name) if isinstance(term, Slot) else term
