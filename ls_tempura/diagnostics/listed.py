"""New queries made from the fillers that a person listed."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product
from math import prod

from ls_tempura.diagnostics.grammar import Piece, sentence
from ls_tempura.diagnostics.recipes import Recipe
from ls_tempura.diagnostics.seeds import SeedQueries
from ls_tempura.errors import TempuraError
from ls_tempura.language.units import Form
from ls_tempura.templates.notation import GAP, Literal, Pattern, Slot, Term, show

DRAWN = 3
"""How many of the data's commonest fillers stand in for a slot with no list. It is a judgement."""


class Listing:
    """Every way to fill a recipe's templates."""

    def __init__(self, seeds: SeedQueries, recipe: Recipe, templates: list[Pattern]) -> None:
        self.seeds, self.recipe, self.templates = seeds, recipe, templates
        self._lists = {self._slot(name): words for name, words in recipe.fill.items()}
        self._varied = self._slot(recipe.vary) if recipe.vary else None
        self._pieces = [[self._choices(template, at) for at in range(len(template))] for template in templates]

    @property
    def size(self) -> int:
        return sum(prod(map(len, pieces)) for pieces in self._pieces)

    def queries(self) -> Iterator[tuple[str, str]]:
        """Each query, with the fillers that stay constant within its invariance group."""
        inflections = self._inflections()
        for template, pieces in zip(self.templates, self._pieces, strict=True):
            still = [isinstance(term, Slot) and self._varied not in (None, _bare(term)) for term in template]
            for chosen in product(*pieces):
                held = ", ".join(piece.words for piece, is_still in zip(chosen, still, strict=True) if is_still)
                yield sentence([inflections.get(piece, piece) for piece in chosen if piece.words]), held

    def _slot(self, name: str) -> Term:
        term, *more = self.seeds.results.parse(name if name.startswith("$") else f"${name}")
        if more or not any(term == _bare(other) for template in self.templates for other in template):
            raise TempuraError(f"`{self.recipe.template}` has no slot {name[:40]}. Name one of its own.")
        return term

    def _choices(self, template: Pattern, at: int) -> list[Piece]:
        term = template[at]
        if not isinstance(term, Slot):
            return [Piece(self._as_written(" ".join(term.words)) if isinstance(term, Literal) else "")]
        listed = [*map(self._as_written, term.choices or ())] or self._lists.get(term)
        if term.form == Form.LEMMA and not listed:
            return [Piece(term.name, is_bare_verb=True)]
        is_noun = term.form == Form.ENTITY or term.name in ("NOUN", "PRON")
        is_verb = term.name == "VERB"
        return [Piece(words.strip(), is_noun, is_bare_verb=is_verb) for words in listed or self._drawn(template, at)]

    def _drawn(self, template: Pattern, at: int) -> list[str]:
        """The slot's commonest fillers in the template's real queries, whatever fills its listed slots."""
        seeds, grouping, open_template = self.seeds, self.seeds.grouping, tuple(map(_bare, template))
        texts = grouping.matcher.members(open_template)
        texts = seeds.undisputed(texts, self.recipe.expected) if self.recipe.expected else texts
        if not len(texts):
            raise TempuraError(f"No query fills {template[at]} in `{show(template)}`. List its words under `fill`.")
        taken = grouping.matcher.captures(open_template, texts)[at - template[:at].count(GAP)]
        fillers = Counter(map(grouping.units.quote, taken.starts, taken.ends))
        return sorted(fillers, key=lambda words: (-fillers[words], words))[:DRAWN]

    def _as_written(self, words: str) -> str:
        """The words with the capitals that they have in the recipe's template. A parsed pattern is in lower case."""
        found = re.search(rf"(?<![\w$]){re.escape(words)}(?!\w)", self.recipe.template, re.IGNORECASE)
        return found[0] if found else words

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


def _bare(term: Term) -> Term:
    return Slot(term.form, term.name) if isinstance(term, Slot) else term
