"""Paraphrase families: templates that mean the same, such as `how $do i $VERB $NOUN` and `how to $VERB $NOUN`.

Two templates are comparable if they have the same slots and the same function words of the kinds that a sentence
encoder underrates. They are paraphrases if their vectors are nearly equal once the same words fill their slots.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.language.units import Form
from ls_tempura.templates.grouping import Members, TemplateIndex
from ls_tempura.templates.notation import Group, Pattern, Slot, Template
from ls_tempura.templates.proposals import ENTITY

# These constants are judgements. The first three bound the number of sentences that are embedded.
CANDIDATES = 1000  # templates
MIN_TEXTS = 3  # in each template
FILLINGS = 3  # sentences made from each template
SAME_MEANING = 0.92  # the least mean cosine between any two templates of a family

_CLASSES = (Form.ENTITY, Form.POS)
_NEGATIONS = ("neg", "ng")


class Family(NamedTuple):
    pattern: Pattern
    templates: list[Members]


def families(grouping: TemplateIndex, embed: Callable[[list[str]], Floats]) -> list[Family]:
    """The families among the largest templates."""
    by_signature: dict[Hashable, list[int]] = defaultdict(list)
    for proposal in _candidates(grouping):
        by_signature[_signature(grouping, proposal)].append(proposal)
    comparable = [proposals for proposals in by_signature.values() if len(proposals) > 1]
    sentences: dict[int, list[str]] = {}
    for proposals in comparable:
        fillings = _fillings(grouping, proposals[0])
        sentences |= {number: [_fill(grouping, number, words) for words in fillings] for number in proposals}
    if not sentences:
        return []
    vectors = embed([sentence for filled in sentences.values() for sentence in filled])
    meaning = dict(zip(sentences, vectors.reshape(len(sentences), -1) / np.sqrt(FILLINGS), strict=True))
    found = [
        Family(_join([one.template for one in alike]), alike)
        for k in comparable
        for alike in _alike(grouping, k, meaning)
    ]
    return sorted(found, key=lambda family: -sum(len(template.texts) for template in family.templates))


def _candidates(grouping: TemplateIndex) -> list[int]:
    """The largest templates that open with the first word of their queries, and have slots for content words only."""
    proposals, units = grouping.proposals, grouping.units
    is_class = proposals.piece_forms >= ENTITY
    hides_small_word = proposals.total(is_class & units.words.rows["stop"][units.head[proposals.piece_starts]]) > 0
    usable = (proposals.total(is_class) > 0) & ~hides_small_word & (grouping.readability.legibility > 0)
    numbers = np.flatnonzero(
        usable & ~proposals.open_start & ~is_class[proposals.piece_offsets[:-1]] & (proposals.sizes >= MIN_TEXTS)
    )
    return [int(number) for number in numbers[np.argsort(-proposals.sizes[numbers], kind="stable")][:CANDIDATES]]


def _signature(grouping: TemplateIndex, proposal: int) -> Hashable:
    """A template's slots, question words, negations, prepositions and possessives, in order."""
    units, rows = grouping.units, grouping.units.words.rows
    signature: list[object] = [grouping.proposals.open_end[proposal]]
    for form, start, end in grouping.proposals.pieces(proposal):
        if form in _CLASSES:
            signature.append(units.strings[units.forms[form][start]])
            continue
        for at in range(start, end):
            part = units.strings[units.word_pos[at]]
            is_possessive = part == "PRON" and units.is_determiner[at] and units.head[at] > at
            if rows["asks"][at] or part == "ADP" or is_possessive or units.strings[rows["dep"][at]] in _NEGATIONS:
                signature.append(rows["lemma"][at])
    return tuple(signature)


def _fillings(grouping: TemplateIndex, proposal: int) -> list[list[str]]:
    """The words in the slots of a template's shortest members, which leave the most weight to the rest."""
    units, (template, texts) = grouping.units, grouping.recount(proposal)
    shortest = np.sort(texts[np.argsort((units.last - units.first)[texts], kind="stable")[:FILLINGS]])
    captures = grouping.matcher.captures(template, shortest)
    heads = [units.head[c.starts] for c in captures if isinstance(c.term, Slot) and c.term.form in _CLASSES]
    return [[units.quote(at[number], at[number] + 1) for at in heads] for number in range(FILLINGS)]


def _fill(grouping: TemplateIndex, proposal: int, words: list[str]) -> str:
    fillers = iter(words)
    pieces = grouping.proposals.pieces(proposal)
    filled = (next(fillers) if form in _CLASSES else grouping.units.quote(start, end) for form, start, end in pieces)
    return " ".join(filled).lower()


def _alike(grouping: TemplateIndex, proposals: list[int], meaning: dict[int, Floats]) -> Iterator[list[Members]]:
    """Cluster templates by meaning, largest first. Leave out those whose queries are mostly in an earlier one."""
    gathered: list[list[int]] = []
    for proposal in proposals:
        alike = (one for one in gathered if min(meaning[other] @ meaning[proposal] for other in one) >= SAME_MEANING)
        if (family := next(alike, None)) is None:
            gathered.append([proposal])
        else:
            family.append(proposal)
    seen = np.zeros(len(grouping.units), bool)
    for family in gathered:
        templates = []
        for members in map(grouping.recount, family):
            if seen[members.texts].mean() < 0.5:
                templates.append(members)
                seen[members.texts] = True
        if len(templates) > 1:
            yield templates


def _join(templates: list[Template]) -> Pattern:
    """One pattern for the templates, with what they all start and end with written once."""

    def shared(sequences: list[Template]) -> int:
        return len(list(takewhile(lambda terms: len(set(terms)) == 1, zip(*sequences, strict=False))))

    start = shared(templates)
    end = shared([template[start:][::-1] for template in templates])
    middles = [template[start : len(template) - end] for template in templates]
    choice = Group(tuple(filter(None, middles)), "" if all(middles) else "?")
    return (*templates[0][:start], choice, *templates[0][len(templates[0]) - end :])
