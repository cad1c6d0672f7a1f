"""Why each label was flagged, in counted facts only."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ls_tempura.arrays import Bools, Ints
from ls_tempura.audit.evidence import EvidenceFinder, TemplateEvidence
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import quoted
from ls_tempura.templates.grouping import Members

_CAUSES = {
    "conflict": "It is closer to queries with that label.",
    "duplicate": "The same text has another label.",
    "disagreement": "Its annotators disagree.",
    "misfit": "It fits no label.",
}


class Explanation(NamedTuple):
    members: Members | None
    template: str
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
    def __init__(self, corpus: Corpus, judgement: Judgement, finder: EvidenceFinder) -> None:
        self._are_sets, self._judgement, self._finder = bool(corpus.label_sep), judgement, finder
        self._text, self._label, self._votes = (corpus.table[name].to_numpy() for name in ("text", "label", "votes"))

    def explain(self, rows: Ints) -> dict[int, Explanation]:
        """An explanation for each of these flagged rows."""
        heard = self._finder.templates(rows)
        bare = np.setdiff1d(rows, list(heard))
        nearest = zip(bare.tolist(), self._finder.nearest(bare), strict=True)
        by_template = {row: self._by_template(row, found) for row, found in heard.items()}
        return by_template | {row: self._by_nearest(row, near) for row, near in nearest}

    def _by_template(self, row: int, heard: TemplateEvidence) -> Explanation:
        template, agreeing, others = str(heard.template), len(heard.agreeing), len(heard.disagreeing)
        count = f"{agreeing} of the {agreeing + others}" if others else f"All {agreeing}"
        fact = f"{count} other labelled queries of the form `{template}` {self._claim(row)}."
        reason = " ".join([*self._disputes(row)[0], fact])
        return Explanation(heard.template, template, reason, self._summary(row, template))

    def _by_nearest(self, row: int, nearest: Ints) -> Explanation:
        (facts, cited), suggestion = self._disputes(row), self._judgement.suggestion[row]
        overruled = suggestion and cited[suggestion] < max(cited.values(), default=0)
        if len(nearest) and (overruled or not facts):
            facts.append(self._about_nearest(row, nearest))
        return Explanation(None, "", " ".join(facts), self._summary(row, ""))

    def _disputes(self, row: int) -> tuple[list[str], Counter[str]]:
        """What the row's annotators and repeats say against each other, and the last count that this cites."""
        cited = Counter(vote.label for vote in self._votes[row])
        facts = [f"Its annotators chose {_listed(cited)}."] if len(cited) > 1 else []
        if self._judgement.kind[row] == "duplicate":
            cited = Counter(self._label[self._finder.twins(row)])
            facts.append(f"Other queries with the same text are labelled {_listed(cited)}.")
            cited[self._label[row]] += 1
        return facts, cited

    def _about_nearest(self, row: int, nearest: Ints) -> str:
        agreeing = nearest[self._finder.agree(row, nearest)]
        if self._judgement.suggestion[row] and len(agreeing):
            claim, example = self._claim(row, plural=len(agreeing) > 1), self._text[agreeing[0]]
            return f"{len(agreeing)} of its {len(nearest)} nearest queries {claim}, such as {quoted(example)}."
        labels, closest = Counter(self._label[nearest]), self._text[nearest[0]]
        return f"Its {len(nearest)} nearest queries are {_listed(labels)}; the closest is {quoted(closest)}."

    def _claim(self, row: int, plural: bool = True) -> str:
        """What the queries that bear out the suggestion do: "are X", or for sets of labels "have X and lack Y"."""
        if not self._are_sets:
            return f"{'are' if plural else 'is'} {self._judgement.suggestion[row]}"
        verbs = zip(("have", "lack") if plural else ("has", "lacks"), self._finder.change(row), strict=True)
        return " and ".join(f"{verb} {', '.join(sorted(labels))}" for verb, labels in verbs if labels)

    def _summary(self, row: int, template: str) -> str:
        kind, suggestion = self._judgement.kind[row], self._judgement.suggestion[row]
        cause = f"Most queries of the form {template} agree." if kind == "conflict" and template else _CAUSES[kind]
        return f"Suggested: {suggestion}. {cause}" if suggestion else cause


def ranked(corpus: Corpus, chosen: Bools, judgement: Judgement, said: dict[int, Explanation]) -> pd.DataFrame:
    """The chosen rows with what is thought and said of them, the likeliest to be wrong first."""
    queries = corpus.table[chosen]
    explained = pd.DataFrame([why[1:] for why in said.values()], list(said), Explanation._fields[1:], dtype="str")
    table = queries[["id", "text", "label"]].assign(
        kind=pd.array(judgement.kind[chosen], "str"),
        score=judgement.score[chosen],
        suggestion=pd.array(judgement.suggestion[chosen], "str"),
        **explained.reindex(queries.index, fill_value=""),
        deferred=queries["deferred"],
    )
    return table.sort_values(["score", "text", "label"], ascending=[False, True, True])


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{label} ({count})" for label, count in sorted(counts.items(), key=lambda c: (-c[1], c[0])))
