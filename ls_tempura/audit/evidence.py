"""Find the queries that speak for a flag's suggestion: a template's members, or else the nearest."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, batches, runs
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Cells
from ls_tempura.language.units import Form
from ls_tempura.templates.grouping import Members, TemplateIndex
from ls_tempura.templates.notation import GAP

LEAST_AGREEING, LEAST_SHARE = 3, 0.75
"""A template explains a flag when this many of its other labelled queries, and this share, bear out the suggestion."""
WELL_ATTESTED = 6
"""Among a query's many templates, three queries easily agree by chance, so one with this many is preferred."""
NEAREST = 5
WORD_PAIRS = 10
"""How many pairs of a query's words are recounted before it goes without a template."""

_PRODUCTS = 2**22  # pairs of texts compared at once


class TemplateEvidence(NamedTuple):
    """A template's other labelled rows."""

    template: Members
    agreeing: Ints
    disagreeing: Ints


class EvidenceFinder:
    def __init__(self, corpus: Corpus, grouping: TemplateIndex, vectors: Floats, judgement: Judgement) -> None:
        self._corpus, self._grouping, self._vectors, self._suggestion = corpus, grouping, vectors, judgement.suggestion
        labels = Cells(corpus, corpus.table["label"].to_numpy(object))
        self._codes, self._by_text, self._text = labels.codes, labels.by_text(), corpus.distinct.of_row
        self._labelled = self._by_text.sum(axis=1)
        self._sets = [set(corpus.split(cell)) for cell in labels.names]
        self._having = {name: np.zeros(len(self._sets), bool) for name in set().union(*self._sets)}
        for cell, names in enumerate(self._sets):
            for name in names:
                self._having[name][cell] = True

    def change(self, row: int) -> tuple[set[str], set[str]]:
        """The labels that the suggestion adds, and those that it drops."""
        given, suggested = self._sets[self._codes[row]], set(self._corpus.split(self._suggestion[row]))
        return (suggested - given, given - suggested) if suggested != given else (suggested, set())

    def agree(self, row: int, others: Ints) -> Bools:
        """Whether each of the other rows bears out the row's suggestion."""
        return self._bears_out(row)[self._codes[others]]

    def templates(self, rows: Ints) -> dict[int, TemplateEvidence]:
        """The most specific template that explains each of these flagged rows, where one does."""
        rows, found = rows[self._suggestion[rows] != ""], {}
        for row, proposals in zip(rows.tolist(), self._mined(rows), strict=True):
            for template in chain(map(self._grouping.recount, proposals), self._word_pairs(row)):
                heard = self.of_template(row, template)
                if _explains(len(heard.agreeing), len(heard.agreeing) + len(heard.disagreeing)):
                    found[row] = heard
                    break
        return found

    def of_template(self, row: int, template: Members) -> TemplateEvidence:
        others = self._others(row, template.texts)
        agrees = self.agree(row, others)
        return TemplateEvidence(template, others[agrees], others[~agrees])

    def twins(self, row: int) -> Ints:
        """The other labelled rows with the same text."""
        return self._others(row, self._text[[row]])

    def nearest(self, rows: Ints) -> Iterator[Ints]:
        """For each row, a labelled row of each of the closest other texts, closest first."""
        count, barred = min(NEAREST, len(self._vectors)), np.where(self._labelled, 0, np.inf).astype(np.float32)
        for run in runs(len(rows), len(self._vectors), _PRODUCTS):
            texts = self._text[rows[run]]
            distances = barred - (self._vectors[texts] @ self._vectors.T).round(5)
            distances[np.arange(len(texts)), texts] = np.inf
            for distance, farthest in zip(distances, np.partition(distances, count - 1)[:, count - 1], strict=True):
                near = np.flatnonzero(distance <= min(farthest, 2))
                near = near[np.argsort(distance[near], kind="stable")[:count]]
                yield np.array([self._labelled_row(text) for text in near[:, None]], int)

    def _others(self, row: int, texts: Ints) -> Ints:
        rows = self._corpus.rows_of(texts)
        return rows[(rows != row) & (self._codes[rows] > 0)]

    def _labelled_row(self, text: Ints) -> int:
        """A row of the text that has its commonest label."""
        rows = self._others(-1, text)
        return int(rows[self._codes[rows] == np.bincount(self._codes[rows]).argmax()][0])

    def _bears_out(self, row: int) -> Bools:
        """For each label cell, whether it bears out the row's suggestion."""
        bears, (added, dropped) = np.arange(len(self._sets)) > 0, self.change(row)
        for name in added | dropped:
            bears &= self._having.get(name, False) == (name in added)
        return bears

    def _mined(self, rows: Ints) -> list[list[int]]:
        """Each row's mined templates that seem to explain its flag: the well attested, then the most specific."""
        if not len(rows):
            return []
        members, bearing = self._grouping.proposals.members, np.array([self._bears_out(row) for row in rows.tolist()])
        # Flags that ask the same question of each cell share their counts.
        question = pd.factorize(np.array([bears.tobytes() for bears in bearing], object))[0]
        questions = sparse.csr_array(bearing[np.unique(question, return_index=True)[1]].T)
        found = [np.zeros((3, 0), int)]
        for batch in batches(members.indptr):
            holding = (some := members[batch])[:, self._text[rows]]
            if len(held := np.flatnonzero(np.diff(holding.indptr))):
                (group, flag), counts = holding[held].tocoo().coords, some[held] @ self._by_text
                agreeing, own = (counts @ questions)[group, question[flag]], self._codes[rows[flag]]
                likely = _explains(agreeing - bearing[flag, own], counts.sum(axis=1)[group] - (own > 0))
                found.append(np.array([batch.start + held[group], flag, agreeing])[:, likely])
        proposals, flag, agreeing = np.hstack(found)
        order = np.lexsort((-self._grouping.readability.bits[proposals], agreeing < WELL_ATTESTED, flag))
        ends = np.searchsorted(flag[order], np.arange(1, len(rows)))
        return [own.tolist() for own in np.split(proposals[order], ends)]

    def _word_pairs(self, row: int) -> Iterator[Members]:
        """The same among templates of two words apart, such as `... card ... stolen ...`, which are not mined."""
        units, lexicon, bears = self._grouping.units, self._grouping.matcher.lexicon, self._bears_out(row)
        places, having = self._grouping.content_words(self._text[row])
        texts = np.flatnonzero(np.bincount(having.indices) > 1)
        having = having[texts].toarray().astype(np.float32)
        weights = (self._by_text @ bears)[texts], self._labelled[texts]
        agreeing, labelled = ((having.T * weight) @ having for weight in weights)
        own = self._codes[row]
        pairs = places[np.argwhere(np.triu(_explains(agreeing - bears[own], labelled - (own > 0)), 1))]
        bits = units.bits[Form.TEXT][units.forms[Form.TEXT][pairs]].sum(axis=1)
        for pair in pairs[np.argsort(-bits, kind="stable")][:WORD_PAIRS]:
            one, other = lexicon.positions(Form.TEXT, pair, pair + 1)
            yield self._grouping.members((GAP, one, GAP, other, GAP))


def _explains(agreeing: Ints | int, labelled: Ints | int) -> Bools:
    return np.logical_and(agreeing >= LEAST_AGREEING, agreeing >= LEAST_SHARE * labelled)
