"""Find the queries that speak for and against a suggestion. Each text counts once, with its commonest label."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, batches, pair_counts
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Cells
from ls_tempura.language.units import Form
from ls_tempura.templates.grouping import Members, TemplateIndex

# These constants are judgements of what convinces a reviewer.
LEAST_AGREEING, LEAST_SHARE = 3, 0.75
"""A template explains a flag when this many of its other labelled texts, and this share, bear out the suggestion."""
WELL_ATTESTED = 6
"""Among a query's many templates, three texts easily agree by chance, so one with this many is preferred."""
WORD_PAIRS = 10
"""How many pairs of a query's words are recounted before it goes without a template."""
ALIKE = 3
"""How many of the nearest queries with a given label are shown."""


class TemplateEvidence(NamedTuple):
    """A row for each of a template's other labelled texts."""

    template: Members
    agreeing: Ints
    disagreeing: Ints


class EvidenceFinder:
    def __init__(self, corpus: Corpus, grouping: TemplateIndex, judgement: Judgement) -> None:
        self.corpus, self.grouping, self.judgement = corpus, grouping, judgement
        self._cells = Cells(corpus, corpus.table["label"].to_numpy(object))
        self._codes, self._text = self._cells.codes, corpus.distinct.of_row
        repeats = pd.Series(self._codes).groupby([self._text, self._codes]).transform("size") * (self._codes > 0)
        order = np.lexsort((self._codes, -repeats, self._text))
        self._row = order[np.searchsorted(self._text[order], np.arange(len(corpus.distinct.keys)))]
        self.code = self._codes[self._row]
        """For each text, the number of its commonest label cell, or 0 if it has none."""
        self._bearing: dict[tuple[int, str], Bools] = {}

    def change(self, row: int) -> tuple[set[str], set[str]]:
        """The labels that the suggestion adds, and those that it drops."""
        cells = self._cells.names[self._codes[row]], self.judgement.suggestion[row]
        given, suggested = (set(self.corpus.split(cell)) for cell in cells)
        return (suggested - given, given - suggested) if suggested != given else (suggested, set())

    def agree(self, row: int, others: Ints) -> Bools:
        """Whether each of the other rows bears out the row's suggestion."""
        return self._bears_out(row)[self._codes[others]]

    def templates(self, rows: Ints) -> dict[int, TemplateEvidence]:
        """The most specific readable template that explains each row's suggestion, where one does."""
        rows, found = rows[self.judgement.suggestion[rows] != ""], {}
        for row, proposals in zip(rows.tolist(), self._mined(rows), strict=True):
            for template in chain(map(self.grouping.recount, proposals), self._word_pairs(row)):
                heard = self.of_template(row, template)
                if _explains(len(heard.agreeing), len(heard.agreeing) + len(heard.disagreeing)):
                    found[row] = heard
                    break
        return found

    def of_template(self, row: int, template: Members) -> TemplateEvidence:
        others = self._others(row, template.texts)
        agrees = self.agree(row, others)
        return TemplateEvidence(template, others[agrees], others[~agrees])

    def repeats(self, row: int) -> Counter[str]:
        """The labels of the other rows with the same text."""
        counts = self._by_text[[self._text[row]]]
        labels = Counter(dict(zip(map(self._cells.names.__getitem__, counts.indices), counts.data, strict=True)))
        return labels - Counter([self._cells.names[self._codes[row]]])

    def twins(self, row: int) -> Ints:
        """A row with the same text for each other label that it has."""
        rows = self.corpus.rows_of(self._text[[row]])
        codes, firsts = np.unique(self._codes[rows], return_index=True)
        return rows[firsts[(codes > 0) & (codes != self._codes[row])]]

    def nearest(self, row: int) -> Ints:
        """A row for each of the nearest labelled texts, nearest first."""
        return self._others(row, self.judgement.nearest[self._text[row]])

    def nearest_with(self, row: int, cell: str, vectors: Floats) -> Ints:
        """The same among the texts with this label cell."""
        rows = self._others(row, np.flatnonzero(self._cells.equal(cell)[self._row]))
        cosines = (vectors[self._text[rows]] @ vectors[self._text[row]]).round(5)
        return rows[np.argsort(-cosines, kind="stable")[:ALIKE]]

    @cached_property
    def _by_text(self) -> sparse.csr_array:
        return self._cells.by_text()

    @cached_property
    def _cells_having(self) -> dict[str, list[int]]:
        having: dict[str, list[int]] = {}
        for code, cell in enumerate(self._cells.names):
            for name in self.corpus.split(cell):
                having.setdefault(name, []).append(code)
        return having

    def _others(self, row: int, texts: Ints) -> Ints:
        return self._row[texts[(texts != self._text[row]) & (self.code[texts] > 0)]]

    def _bears_out(self, row: int) -> Bools:
        """For each label cell, whether it bears out the row's suggestion."""
        if (key := (self._codes[row], self.judgement.suggestion[row])) not in self._bearing:
            (added, dropped), bears = self.change(row), np.arange(len(self._cells.names)) > 0
            for name in added | dropped:
                having = np.bincount(np.array(self._cells_having.get(name, []), int), minlength=len(bears)) > 0
                bears &= having == (name in added)
            self._bearing[key] = bears
        return self._bearing[key]

    def _mined(self, rows: Ints) -> list[list[int]]:
        """Each row's mined templates that seem to explain it: the well attested first, then the most telling."""
        if not len(rows):
            return []
        members, readability = self.grouping.proposals.members, self.grouping.readability
        bearing, texts = np.array([self._bears_out(row) for row in rows.tolist()]), np.flatnonzero(self.code)
        by_text = pair_counts(texts, self.code[texts], (len(self.code), bearing.shape[1]))
        # Flags that ask the same question of each cell share their counts.
        question = pd.factorize(np.array([bears.tobytes() for bears in bearing], object))[0]
        questions = sparse.csr_array(bearing[np.unique(question, return_index=True)[1]].T)
        found = [np.zeros((3, 0), int)]
        for batch in batches(members.indptr):
            holding = (some := members[batch])[:, self._text[rows]]
            if len(held := np.flatnonzero((np.diff(holding.indptr) > 0) & readability.is_plain[batch])):
                (group, flag), counts = holding[held].tocoo().coords, some[held] @ by_text
                agreeing, own = (counts @ questions)[group, question[flag]], self.code[self._text[rows[flag]]]
                likely = _explains(agreeing - bearing[flag, own], counts.sum(axis=1)[group] - (own > 0))
                found.append(np.array([batch.start + held[group], flag, agreeing])[:, likely])
        proposals, flag, agreeing = np.hstack(found)
        telling = readability.bits[proposals] * readability.legibility[proposals]
        order = np.lexsort((-telling, agreeing < WELL_ATTESTED, flag))
        ends = np.searchsorted(flag[order], np.arange(1, len(rows)))
        return [own.tolist() for own in np.split(proposals[order], ends)]

    def _word_pairs(self, row: int) -> Iterator[Members]:
        """The same among templates of two words apart, such as `... card ... stolen ...`, which are not mined."""
        units, bears = self.grouping.units, self._bears_out(row)
        places, holders, word = self.grouping.content_words(self._text[row])
        counted = (np.bincount(holders)[holders] > 1) & (holders != self._text[row]) & (self.code[holders] > 0)
        texts, number = np.unique(holders[counted], return_inverse=True)
        if bears[self.code[texts]].sum() < LEAST_AGREEING:
            return
        having = np.zeros((len(texts), len(places)), np.float32)
        having[number, word[counted]] = 1
        agreeing, labelled = (having.T * bears[self.code[texts]]) @ having, having.T @ having
        pairs = places[np.argwhere(np.triu(_explains(agreeing, labelled), 1))]
        bits = units.bits[Form.TEXT][units.forms[Form.TEXT][pairs]].sum(axis=1)
        yield from map(self.grouping.word_pair, pairs[np.argsort(-bits, kind="stable")][:WORD_PAIRS])


def _explains(agreeing: Ints | Floats | int, labelled: Ints | Floats | int) -> Bools:
    return np.logical_and(agreeing >= LEAST_AGREEING, agreeing >= LEAST_SHARE * labelled)
