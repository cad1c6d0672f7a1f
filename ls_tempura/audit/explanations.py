"""Why a label is doubted, in counted facts only. A fact that would argue against the doubt is never the reason."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ls_tempura.arrays import Ints
from ls_tempura.audit.evidence import EvidenceFinder, TemplateEvidence
from ls_tempura.audit.items import Minority
from ls_tempura.corpus.text import quoted
from ls_tempura.templates.grouping import Members

_CAUSES = {
    "conflict": "It is closer to queries with that label.",
    "duplicate": "The same text has another label.",
    "disagreement": "Its annotators disagree.",
    "misfit": "It fits no label.",
    "": "",
}


class Explanation(NamedTuple):
    members: Members | None
    template: str
    reason: str
    summary: str
    """The reason without its counts, the same for all flags of one kind, template, label and suggestion."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a reviewer sees beside a query. The tables have `id`, `text` and `label`, and hold each text once."""

    reason: str
    marks: list[tuple[int, int, str]]
    """The characters of the query that each of its template's slots took."""
    agreeing: pd.DataFrame
    """The template's other queries that bear out the suggestion."""
    disagreeing: pd.DataFrame
    nearest: pd.DataFrame
    """The same text under each other label, then the nearest queries."""
    with_label: pd.DataFrame
    """The nearest queries that have the same label."""
    with_suggestion: pd.DataFrame


class Explainer:
    def __init__(self, finder: EvidenceFinder, groups: list[Minority]) -> None:
        self._finder, self._judgement, table = finder, finder.judgement, finder.corpus.table
        columns = "text", "label", "votes", "former_label", "prediction"
        self._text, self._label, self._votes, self._former, self._prediction = (table[c].to_numpy() for c in columns)
        self._group = {row: group for group in groups for row in group.rows.tolist()}

    def explain(self, rows: Ints) -> dict[int, Explanation]:
        """An explanation for each of these rows. Repeats of a text share theirs."""
        text, kind, first = self._finder.corpus.distinct.of_row, self._judgement.kind, dict[object, int]()
        alike = {
            row: first.setdefault(
                (text[row], self._label[row], kind[row], self._votes[row], self._prediction[row]), row
            )
            for row in rows.tolist()
        }
        heard = self._finder.templates(np.array([row for row in first.values() if row not in self._group], int))
        said = {row: self._explanation(row, heard.get(row)) for row in first.values()}
        return {row: said[other] for row, other in alike.items()}

    def _explanation(self, row: int, heard: TemplateEvidence | None) -> Explanation:
        kind, suggestion = self._judgement.kind[row], self._judgement.suggestion[row]
        (facts, cited), members, cause = self._disputes(row), None, _CAUSES[kind]
        if group := self._group.get(row):
            members = next(one for one in group.templates if self._finder.corpus.distinct.of_row[row] in one.texts)
            cause = f"Queries of the form {members} are labelled unlike similar ones."
            facts = [self._about_group(group)]
        elif heard:
            members, agreeing, others = heard.template, len(heard.agreeing), len(heard.disagreeing)
            count = f"{agreeing} of the {agreeing + others}" if others else f"All {agreeing}"
            facts.append(f"{count} other labelled queries of the form `{members}` {self._claim(row)}.")
            cause = f"Most queries of the form {members} agree." if kind == "conflict" else cause
        elif not facts:
            facts.append(self._about_nearest(row) or self._about_scores(row))
        elif suggestion and cited[suggestion] < max(cited.values()):
            facts.append(self._about_nearest(row) or f"The annotators' records and its text favour {suggestion}.")
        if suggestion and self._prediction[row] == suggestion != self._label[row] and not group:
            facts.append("Your model predicts the suggestion too.")
        summary = f"{_contrast(self._label[row], suggestion)} {cause}".strip()
        return Explanation(members, str(members or ""), " ".join(facts), summary)

    def _disputes(self, row: int) -> tuple[list[str], Counter[str]]:
        """What the row's annotators and repeats say against each other, and the last count that this cites."""
        cited = Counter(vote.label for vote in self._votes[row])
        facts = [f"Its annotators chose {_listed(cited)}."] if len(cited) > 1 else []
        if self._judgement.kind[row] == "duplicate":
            cited = self._finder.repeats(row)
            facts.append(f"Other queries with the same text are labelled {_listed(cited)}.")
            cited[self._label[row]] += 1
        return facts, cited

    def _about_group(self, group: Minority) -> str:
        rows = group.rows[np.unique(self._finder.corpus.distinct.of_row[group.rows], return_index=True)[1]]
        resembled = Counter(filter(None, self._judgement.suggestion[rows]))
        unlike = f"they resemble {_listed(resembled)}" if resembled else "they fit no label"
        forms = " or ".join(f"`{template}`" for template in group.templates)
        return (
            f"These {len(rows)} queries of the form {forms} are all {self._label[rows[0]]}, "
            f"while {unlike}. Is that intended?"
        )

    def _about_nearest(self, row: int) -> str:
        """A fact about the nearest queries, if one speaks against the label."""
        nearest, label = self._finder.nearest(row), self._label[row]
        agreeing, sharing = nearest[self._finder.agree(row, nearest)], int((self._label[nearest] == label).sum())
        whose = f"of its {len(nearest)} nearest queries"
        if self._judgement.suggestion[row] and 2 * len(agreeing) > len(nearest):
            claim = self._claim(row, plural=len(agreeing) > 1)
            return f"{len(agreeing)} {whose} {claim}, such as {quoted(self._text[agreeing[0]])}."
        if label and len(fixed := nearest[(self._former[nearest] == label) & (self._label[nearest] != label)]):
            return f"Reviewers took this label off {len(fixed)} {whose}, such as {quoted(self._text[fixed[0]])}."
        if label and 2 * sharing < len(nearest) and not self._finder.corpus.label_sep:
            return f"{len(nearest) - sharing} {whose} have another label."
        return ""

    def _about_scores(self, row: int) -> str:
        label, suggestion = self._label[row], self._judgement.suggestion[row]
        if self._judgement.nearer[row]:
            return f"It is nearer to the average query of {suggestion} than to that of {label}."
        if self._judgement.kind[row] == "misfit":
            return f"It is far from the typical queries of {label}, and of every other label."
        if self._judgement.kind[row]:
            return f"Queries with its words and meaning tend to {self._claim(row).replace('are ', 'be ', 1)}."
        return "Little speaks against this label." if suggestion else ""

    def _claim(self, row: int, plural: bool = True) -> str:
        """What the queries that bear out the suggestion do: "are X", or for sets of labels "have X and lack Y"."""
        if not self._finder.corpus.label_sep:
            return f"{'are' if plural else 'is'} {self._judgement.suggestion[row]}"
        verbs = zip(("have", "lack") if plural else ("has", "lacks"), self._finder.change(row), strict=True)
        return " and ".join(f"{verb} {', '.join(sorted(labels))}" for verb, labels in verbs if labels)


def with_reasons(rows: pd.DataFrame, said: dict[int, Explanation]) -> pd.DataFrame:
    """Rows of the queue with a `template`, `reason` and `summary`, which are empty where nothing is `said`."""
    explained = pd.DataFrame([why[1:] for why in said.values()], list(said), Explanation._fields[1:], dtype="str")
    columns = ["id", "text", "label", "kind", "score", "suggestion", *explained, "deferred", "item", "queries"]
    return rows.assign(**explained.reindex(rows.index, fill_value=""))[columns]


def _contrast(label: str, suggestion: str) -> str:
    if suggestion in ("", label):
        return f"Labelled {label}." if label else ""
    return f"Labelled {label}, but looks like {suggestion}." if label else f"Looks like {suggestion}."


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{label} ({count})" for label, count in sorted(counts.items(), key=lambda c: (-c[1], c[0])))
