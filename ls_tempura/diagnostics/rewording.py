"""New queries made by rewording a query in another template of its paraphrase family."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Ints
from ls_tempura.diagnostics.seeds import Draft, SeedQueries
from ls_tempura.language.units import Form
from ls_tempura.templates.grouping import TemplateIndex
from ls_tempura.templates.notation import GAP, Pattern

SAME_MEANING = 0.9
"""The least cosine between the sentence vectors of a query and its rewording. It is a judgement."""


class Segments(NamedTuple):
    """A query, split into what its template spells out, and the fillers around and between that."""

    text: int
    wording: tuple[str, ...]
    fillers: tuple[str, ...]
    shape: tuple[object, ...]
    """What the wording must agree with: each slot's tag, and whether it is a whole unit."""


class Rewording:
    """Rewords queries in one template, with the commonest words that its real queries have for their shape."""

    def __init__(self, seeds: SeedQueries, template: str) -> None:
        self._wordings: dict[tuple[object, ...], Counter[tuple[str, ...]]] = defaultdict(Counter)
        for parts in segment(seeds.grouping, seeds.results.parse(template), seeds.members(template)):
            self._wordings[parts.shape][parts.wording] += 1

    def reword(self, parts: Segments) -> str:
        """The reworded query, or "" unless at least two real queries use one wording for this shape."""
        wording, uses = (self._wordings[parts.shape].most_common(1) or [((), 0)])[0]
        before, *slots, after = parts.fillers
        return before + "".join(chain(*zip_longest(wording, slots, fillvalue=""))) + after if uses > 1 else ""


def segment(grouping: TemplateIndex, template: Pattern, texts: Ints) -> Iterator[Segments]:
    """Split each text. Skip those with a pronoun in a filler: "can you tell me" cannot become "i want to tell me"."""
    units, spans = grouping.units, defaultdict(list)
    for term, *arrays in grouping.matcher.captures(template, texts):
        for text, start, end in zip(*(array.tolist() for array in arrays), strict=True):
            spans[text].append((start, end, term.form in (Form.ENTITY, Form.POS)))
    for text, taken in sorted(spans.items()):
        written, slots = units.words.texts[text], [(start, end) for start, end, is_slot in taken if is_slot]
        free = [*(start for start, _ in slots), *range(taken[-1][1], units.last[text])]
        if units.numbers["PRON"] in units.forms[Form.POS][free]:
            continue
        first, last = units.characters(taken[0][0], taken[-1][1])
        edges = [0, first, *chain(*(units.characters(*slot) for slot in slots)), last, len(written)]
        pieces = tuple(written[start:end] for start, end in pairwise(edges))
        shape = [(units.strings[units.words.rows["tag"][units.head[at]]], units.begins[at]) for at, _ in slots]
        yield Segments(text, pieces[1::2], pieces[::2], (*shape, GAP in template[-1:] and last < len(written)))


def faithful(seeds: SeedQueries, pairs: list[tuple[str, Draft]]) -> list[Draft]:
    """From pairs of a query and its rewording, the rewordings that keep the meaning."""
    if not pairs:
        return []
    texts = [text for query, draft in pairs for text in (query, draft.text)]
    vectors = seeds.index.language.embed(texts, seeds.index.progress)
    cosines = np.vecdot(vectors[::2], vectors[1::2])
    return [draft for (_, draft), cosine in zip(pairs, cosines, strict=True) if cosine >= SAME_MEANING]
