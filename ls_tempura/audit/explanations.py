"""Why each label was flagged, in counted facts only."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Cells
from ls_tempura.corpus.text import quoted
from ls_tempura.language.units import Form
from ls_tempura.templates.grouping import Grouping, Members
from ls_tempura.templates.notation import GAP

LEAST_WITNESSES, LEAST_SHARE = 3, 0.75
"""A template explains a flag when this many of its other labelled queries, and this share, bear out the suggestion."""
WELL_ATTESTED = 6
"""Among a query's many templates, three queries easily agree by chance, so one with this many is preferred."""
NEAREST = 5
WORD_PAIRS = 10
"""How many pairs of a query's words are recounted before it goes without a template."""


class Explanation(NamedTuple):
    template: Members | None
    reason: str
    summary: str
    """The reason without its counts, the same for all flags of one kind, template and suggestion."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a reviewer sees beside a flag. The tables have `id`, `text` and `label`."""

    marks: list[tuple[int, int, str]]
    """The characters of the query that each of its template's slots took."""
    agreeing: pd.DataFrame
    """The template's other queries that bear out the suggestion."""
    disagreeing: pd.DataFrame
    nearest: pd.DataFrame
    """Some queries with the same text, then those closest in meaning."""


class Explainer:
    def __init__(self, corpus: Corpus, grouping: Grouping, vectors: Floats, judgement: Judgement) -> None:
        self.corpus, self.grouping, self.vectors, self.judgement = corpus, grouping, vectors, judgement
        self.labels = Cells(corpus, corpus.table["label"].to_numpy(object))
        self._cell_sets = [set(corpus.split(cell)) for cell in self.labels.names]
        self._bearing: dict[tuple[int, str], Bools] = {}
        self._by_text = self.labels.by_text()
        self._is_labelled = self._by_text.sum(axis=1) > 0

    def explain(self, rows: Ints) -> dict[int, Explanation]:
        """An explanation for each of these flagged rows."""
        templates = {row: self._template(row) for row in rows.tolist()}
        bare = np.array([row for row, template in templates.items() if template is None], int)
        nearest = dict(zip(bare.tolist(), self.nearest(bare), strict=True))
        return {
            row: Explanation(template, self._reason(row, template, nearest.get(row)), self._summary(row, template))
            for row, template in templates.items()
        }

    def witnesses(self, row: int, template: Members) -> tuple[Ints, Ints]:
        """The template's other labelled rows: those that bear out the row's suggestion, and the rest."""
        others = self.corpus.rows_of(template.texts)
        others = others[(others != row) & (self.labels.codes[others] > 0)]
        agrees = self._bears_out(row)[self.labels.codes[others]]
        return others[agrees], others[~agrees]

    def twins(self, row: int) -> Ints:
        """The other labelled rows with the same text."""
        rows = self.corpus.rows_of(self.corpus.distinct.of_row[[row]])
        return rows[(rows != row) & (self.labels.codes[rows] > 0)]

    def nearest(self, rows: Ints) -> list[Ints]:
        """For each row, a labelled row of each of the closest other texts, closest first."""
        texts, found = self.corpus.distinct.of_row[rows], []
        count = min(NEAREST, len(self.vectors) - 1)
        for batch in np.array_split(texts, len(texts) // 256 + 1):
            distances = np.where(self._is_labelled, -np.round(self.vectors[batch] @ self.vectors.T, 5), np.inf)
            distances[np.arange(len(batch)), batch] = np.inf
            for near, distance in zip(np.argpartition(distances, count)[:, :count], distances, strict=True):
                near = near[np.lexsort((near, distance[near]))]
                found.append(np.array([self._labelled_row(text) for text in near[np.isfinite(distance[near])]], int))
        return found

    def _labelled_row(self, text: int) -> int:
        """A row of the text that has its commonest label."""
        rows = self.corpus.rows_of(np.array([text]))
        codes = self.labels.codes[rows]
        return int(rows[codes == np.bincount(codes[codes > 0]).argmax()][0])

    def _change(self, row: int) -> tuple[set[str], set[str]]:
        """The labels that the suggestion adds, and those that it drops."""
        given, suggested = (
            self._cell_sets[self.labels.codes[row]],
            set(self.corpus.split(self.judgement.suggestion[row])),
        )
        return (suggested - given, given - suggested) if suggested != given else (suggested, set())

    def _bears_out(self, row: int) -> Bools:
        """For each label cell, whether it bears out the row's suggestion. Flags with the same change share this."""
        change = self.labels.codes[row], self.judgement.suggestion[row]
        if change not in self._bearing:
            added, dropped = self._change(row)
            bearing = [bool(cell) and added <= cell and dropped.isdisjoint(cell) for cell in self._cell_sets]
            self._bearing[change] = np.array(bearing)
        return self._bearing[change]

    def _template(self, row: int) -> Members | None:
        """The most specific template that explains the row's flag."""
        if self.judgement.suggestion[row]:
            for template in chain(self._mined(row), self._word_pairs(row)):
                agreeing, others = self.witnesses(row, template)
                if _explains(len(agreeing), len(agreeing) + len(others)):
                    return template
        return None

    def _mined(self, row: int) -> Iterator[Members]:
        """The row's mined templates that seem to explain its flag: the well attested, then the most specific."""
        proposals = self.grouping.proposals.holding(self.corpus.distinct.of_row[row])
        counts = self._by_proposal[proposals]
        agreeing = counts @ self._bears_out(row).astype(int)
        likely = self._look_right(row, agreeing, counts.sum(axis=1))
        order = np.lexsort((-self.grouping.merit.bits[proposals], agreeing < WELL_ATTESTED))
        return map(self.grouping.recount, proposals[order[likely[order]]].tolist())

    def _word_pairs(self, row: int) -> Iterator[Members]:
        """The same among templates of two words apart, such as `... card ... stolen ...`, which are not mined."""
        units, lexicon = self.grouping.units, self.grouping.matcher.lexicon
        places, having = self.grouping.content_words(self.corpus.distinct.of_row[row])
        texts = np.flatnonzero(np.bincount(having.indices) > 1)
        having, counts = having[texts].toarray().astype(int), self._by_text[texts]
        weights = counts @ self._bears_out(row).astype(int), counts.sum(axis=1)
        agreeing, labelled = ((having.T * weight) @ having for weight in weights)
        pairs = places[np.argwhere(np.triu(self._look_right(row, agreeing, labelled), 1))]
        bits = units.bits[Form.TEXT][units.forms[Form.TEXT][pairs]].sum(axis=1)
        for pair in pairs[np.argsort(-bits, kind="stable")][:WORD_PAIRS]:
            one, other = lexicon.positions(Form.TEXT, pair, pair + 1)
            yield self.grouping.members((GAP, one, GAP, other, GAP))

    def _look_right(self, row: int, agreeing: Ints, labelled: Ints) -> Bools:
        """Whether groups would explain the flag, by counts that include the row itself."""
        own = self.labels.codes[row]
        return _explains(agreeing - self._bears_out(row)[own], labelled - (own > 0))

    @cached_property
    def _by_proposal(self) -> sparse.csr_array:
        return self.grouping.proposals.members @ self._by_text

    def _claim(self, row: int, plural: bool = True) -> str:
        """What the queries that bear out the suggestion do: "are X", or for sets of labels "have X and lack Y"."""
        if not self.corpus.label_sep:
            return f"{'are' if plural else 'is'} {self.judgement.suggestion[row]}"
        verbs = zip(("have", "lack") if plural else ("has", "lacks"), self._change(row), strict=True)
        return " and ".join(f"{verb} {', '.join(sorted(labels))}" for verb, labels in verbs if labels)

    def _reason(self, row: int, template: Members | None, nearest: Ints | None) -> str:
        table, facts = self.corpus.table, []
        cited = votes = Counter(vote.label for vote in table["votes"].iat[row])
        if len(votes) > 1:
            facts.append(f"Its annotators chose {_listed(votes)}.")
        if self.judgement.kind[row] == "duplicate":
            labels = Counter(table["label"].iloc[self.twins(row)])
            facts.append(f"Other queries with the same text are labelled {_listed(labels)}.")
            cited = labels + Counter([table["label"].iat[row]])
        suggestion = self.judgement.suggestion[row]
        overruled = suggestion and cited[suggestion] < max(cited.values(), default=0)
        if template:
            agreeing, others = map(len, self.witnesses(row, template))
            count = f"{agreeing} of the {agreeing + others}" if others else f"All {agreeing}"
            facts.append(f"{count} other labelled queries of the form `{template}` {self._claim(row)}.")
        elif nearest is not None and len(nearest) and (overruled or not facts):
            facts.append(self._about_nearest(row, nearest))
        return " ".join(facts)

    def _about_nearest(self, row: int, nearest: Ints) -> str:
        table = self.corpus.table
        agreeing = nearest[self._bears_out(row)[self.labels.codes[nearest]]]
        if self.judgement.suggestion[row] and len(agreeing):
            claim, example = self._claim(row, plural=len(agreeing) > 1), table["text"].iat[agreeing[0]]
            return f"{len(agreeing)} of its {len(nearest)} nearest queries {claim}, such as {quoted(example)}."
        labels, closest = Counter(table["label"].iloc[nearest]), table["text"].iat[nearest[0]]
        return f"Its {len(nearest)} nearest queries are {_listed(labels)}; the closest is {quoted(closest)}."

    def _summary(self, row: int, template: Members | None) -> str:
        kind, suggestion = self.judgement.kind[row], self.judgement.suggestion[row]
        proposal = f"Suggested: {suggestion}." if suggestion else ""
        if kind == "conflict" and template:
            return f"{proposal} Most queries of the form {template} agree."
        cause = {
            "conflict": "It is closer to queries with that label.",
            "duplicate": "The same text has another label.",
            "disagreement": "Its annotators disagree.",
            "misfit": "It fits no label.",
        }
        return f"{proposal} {cause[kind]}".strip()


def _explains(agreeing: Ints | int, labelled: Ints | int) -> Bools:
    return np.logical_and(agreeing >= LEAST_WITNESSES, agreeing >= LEAST_SHARE * labelled)


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{label} ({count})" for label, count in sorted(counts.items(), key=lambda c: (-c[1], c[0])))
