"""One snapshot of a source: its templates, clusters, flags and findings."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ls_tempura.analysis.text_index import TextIndex
from ls_tempura.arrays import Floats, Ints
from ls_tempura.audit.evidence import NEAREST, EvidenceFinder
from ls_tempura.audit.explanations import Evidence, Explainer, Explanation, ranked
from ls_tempura.audit.judgement import Judgement, judge
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.clusters.cluster import Cluster, Filters
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Tally
from ls_tempura.corpus.text import text_key, whole_characters
from ls_tempura.errors import TempuraError
from ls_tempura.language.models import Language
from ls_tempura.progress import Progress, silent
from ls_tempura.templates import overview, tables
from ls_tempura.templates.grouping import Members
from ls_tempura.templates.notation import Group, Pattern, show
from ls_tempura.templates.saved import spelled_out
from ls_tempura.templates.syntax import parse

OBJECTIVES = ("readable", "paper", "labels", "errors")
DEFAULT_COVER = overview.DEFAULT_COVER


class Analysis:
    """Immutable. Each part is computed when first asked for, so a caller pays only for what it uses.

    Tables of queries are indexed by row number, or like the DataFrame that they came from. A pattern is given as text,
    or as "@name" for one of `patterns`.
    """

    def __init__(
        self,
        corpus: Corpus,
        language: Language | None = None,
        *,
        slots: Mapping[str, Sequence[str]] | None = None,
        patterns: Mapping[str, str] | None = None,
        muted: Collection[frozenset[str]] = (),
        progress: Progress = silent,
    ) -> None:
        self.corpus, self.language = corpus, language or Language()
        self.slots, self.patterns, self.muted = dict(slots or {}), dict(patterns or {}), muted
        self.text_index = TextIndex(corpus, self.language, self.slots, progress)
        self._picked: dict[tuple[float, str], list[Members]] = {}
        self._overviews: dict[tuple[float, str], pd.DataFrame] = {}

    def __repr__(self) -> str:
        return f"<Analysis of {len(self.corpus):,} queries, {(self.corpus.table['label'] != '').sum():,} labelled>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name not in ("_similarities", "_finder")}

    def relabel(
        self,
        corpus: Corpus,
        muted: Collection[frozenset[str]] | None = None,
        patterns: Mapping[str, str] | None = None,
        progress: Progress = silent,
    ) -> "Analysis":
        """The next snapshot. While the texts are the same, it keeps all that was worked out from them alone."""
        if corpus.table["text"].equals(self.corpus.table["text"]):
            vars(corpus)["distinct"] = self.corpus.distinct
        following = Analysis(
            corpus,
            self.language,
            slots=self.slots,
            patterns=self.patterns if patterns is None else patterns,
            muted=self.muted if muted is None else muted,
            progress=progress,
        )
        following.text_index = self.text_index.or_else(following.text_index)
        if following.text_index is self.text_index and "_similarities" in vars(self):
            following._similarities = self._similarities
        return following

    def prepare(self) -> Self:
        """Compute now all that a push and the first pages need."""
        self.flags(), self.templates()
        return self

    # Templates

    def templates(self, cover: float = DEFAULT_COVER, objective: str = "readable") -> pd.DataFrame:
        """The overview. `attrs` says how much it covers: `cover`, of which `whole_cover` and `partial_cover`."""
        if not 0 < cover <= 1:
            raise TempuraError(f"The cover is a share of the queries, not {cover}. Give one above 0, up to 1.")
        _check_objective(objective)
        if (cover, objective) not in self._overviews:
            self._judge_while_parsing()
            picks = self.picks(cover, objective)
            self._overviews[cover, objective] = tables.overview_table(
                picks, self.text_index.grouping, self.corpus, self.tally
            )
        return self._overviews[cover, objective].copy()

    def picks(self, cover: float, objective: str) -> list[Members]:
        """The overview's templates, with their texts."""
        if (cover, objective) not in self._picked:
            self._picked[cover, objective] = self._pick(cover, objective)
        return self._picked[cover, objective]

    def own_templates(self) -> pd.Series:
        """For each row, the overview's template that it is shown under: a whole one if any, and the narrowest."""
        own = np.full(len(self.corpus.distinct.keys), "", object)
        for pick in sorted(self.text_index.overview(DEFAULT_COVER), key=lambda p: (not p.is_partial, -len(p.texts))):
            own[pick.texts] = str(pick)
        return pd.Series(own[self.corpus.distinct.of_row], dtype="str")

    def parse(self, pattern: str) -> Pattern:
        """Read a pattern, or raise a `TempuraError` that points at its fault."""
        return parse(spelled_out(pattern, self.patterns), self.text_index.grouping.units.entity_types)

    def rows(self, pattern: str) -> Ints:
        """The numbers of the rows that match, in order."""
        return self.corpus.rows_of(self.text_index.grouping.matcher.members(self.parse(pattern)))

    def match(self, pattern: str, page: slice = slice(None)) -> pd.DataFrame:
        """The queries that match, or a page of them, with the words in each slot."""
        table = tables.match_table(self.parse(pattern), self.rows(pattern)[page], self.text_index.grouping, self.corpus)
        return self.corpus.as_indexed(table)

    def why_none(self, pattern: str) -> str:
        """What to try when a pattern matches nothing."""
        return tables.why_none(self.parse(pattern), self.text_index.grouping)

    def marks(self, pattern: str, rows: Ints) -> list[list[tuple[int, int, str]]]:
        """For each of these rows, the start and end in its text of what each slot took, with the slot."""
        return tables.marks(self.parse(pattern), rows, self.text_index.grouping, self.corpus)

    def statistics(self, pattern: str) -> dict[str, Any]:
        """A group's coverage, traffic, labels, predictions, error rate, and each slot's commonest words."""
        parsed, grouping = self.parse(pattern), self.text_index.grouping
        texts = grouping.matcher.members(parsed)
        slots = tables.slot_words(parsed, texts, grouping, self.corpus, self.tally.labels)
        counts = self.tally.of(self.corpus.rows_of(texts))
        return {"pattern": show(parsed), "queries": len(texts), **counts, "model": self.model, "slots": slots}

    def traverse(self, template: str, positions: Collection[int] = ()) -> pd.DataFrame:
        """Parents, children and siblings at each position. A child's score is the paper's Sc, the others' its Sp."""
        parsed = self.parse(template)
        terms = tuple(term for term in parsed if not isinstance(term, Group))
        if terms != parsed:
            raise TempuraError("Only a template has parents and children. Leave out the ( ) groups.")
        return tables.traversal_table(terms, self.text_index.grouping, positions)

    def forms(self, query: str | int) -> pd.DataFrame:
        """Every form of each unit of a query, given by its id or as any text."""
        query = whole_characters(str(query))
        if query.isdecimal() or (self.corpus.table["id"] == query).any():
            return tables.forms_table(self.corpus.distinct.of_row[self.corpus.row(query)], self.text_index.grouping)
        if (key := text_key(query)) in self.corpus.distinct.keys:
            return tables.forms_table(self.corpus.distinct.keys.index(key), self.text_index.grouping)
        return tables.forms_table(0, TextIndex(Corpus.of({"text": [query]}), self.language, self.slots).grouping)

    def families(self) -> pd.DataFrame:
        """Patterns that each join templates of one meaning."""
        grouping = self.text_index.grouping
        rows = [
            (show(pattern), grouping.coverage(grouping.matcher.members(pattern)), [str(one) for one in templates])
            for pattern, templates in self.text_index.families
        ]
        return pd.DataFrame(rows, columns=["pattern", "coverage", "templates"])

    # Clusters

    def cluster(self, *path: str, **filters: Any) -> Cluster:
        """The cluster at a path of nodes. Filters: `label`, `prediction`, `since`, `until` and `min_words`."""
        return Cluster(self.text_index.hierarchy, self.corpus, lambda: self.tally, path, Filters(**filters))

    def clusters(self, *path: str, **filters: Any) -> pd.DataFrame:
        """The sub-clusters under a path."""
        return self.cluster(*path, **filters).subclusters()

    def cluster_rows(self, *path: str) -> Ints:
        return self.cluster(*path).rows

    def tree(self, id: str | int) -> pd.DataFrame:
        """A query's dependency tree: each word's node, the index of its `head`, and the `path` of its cluster."""
        return self.text_index.hierarchy.tree(self.corpus.distinct.of_row[self.corpus.row(id)])

    # Flags and findings

    def flags(self, all: bool = False) -> pd.DataFrame:
        """The flags, likeliest first. `all` adds the other labelled queries, with an empty `kind`."""
        return self.corpus.as_indexed((self._all_labels if all else self._flags).copy())

    def evidence(self, id: str | int) -> Evidence:
        """The queries that a flag rests on."""
        row, queries = self.corpus.row(id), self.corpus.table[["id", "text", "label"]]
        found = np.array([row])
        template = self._explanations[row].members if row in self._explanations else None
        agreeing, others = self._finder.of_template(row, template)[1:] if template else (found[:0], found[:0])
        marks = tables.marks(template.template, found, self.text_index.grouping, self.corpus)[0] if template else []
        nearest = np.concatenate([self._finder.twins(row)[:NEAREST], *self._finder.nearest(found)])
        return Evidence(marks, *(self.corpus.as_indexed(queries.iloc[rows]) for rows in (agreeing, others, nearest)))

    def findings(self) -> pd.DataFrame:
        """What is wrong with whole groups of queries, the weightiest first."""
        return self._findings.copy()

    @property
    def vectors(self) -> Floats:
        return self.text_index.vectors

    @cached_property
    def judgement(self) -> Judgement:
        def similarities() -> Similarities:
            found = self._similarities  # embedding reports a stage of its own
            self.text_index.progress("Judging labels", 0, 0)
            return found

        return judge(self.corpus, similarities, self.muted)

    @property
    def notes(self) -> tuple[str, ...]:
        """What could not be judged."""
        return self.judgement.notes

    @property
    def model(self) -> str:
        """Whose predictions the error rates count."""
        return self.corpus.model or "ls-tempura's held-out predictions"

    @cached_property
    def tally(self) -> Tally:
        predictions = self.corpus.table["prediction"].to_numpy(object) if self.corpus.model else self.judgement.held_out
        return Tally(self.corpus, predictions, self.judgement.kind != "")

    def _pick(self, cover: float, objective: str) -> list[Members]:
        _check_objective(objective)
        if objective in ("readable", "paper"):
            return self.text_index.overview(cover, as_paper=objective == "paper")
        if not self.tally.labels.codes.any():
            raise TempuraError(f"The objective {objective} needs labels. Name their column with --label-column.")
        choose = overview.by_mixed_labels if objective == "labels" else overview.by_errors
        return choose(self.text_index.grouping, self.tally, cover)

    def _judge_while_parsing(self) -> Judgement:
        """The judgement, for a caller that will need the templates too."""
        if "judgement" in vars(self) or not (self.corpus.table["label"] != "").any():
            return self.judgement
        with self.text_index.parsing_meanwhile():
            return self.judgement

    @cached_property
    def _similarities(self) -> Similarities:
        return Similarities(self.corpus.distinct.keys, self.vectors)

    @cached_property
    def _finder(self) -> EvidenceFinder:
        return EvidenceFinder(self.corpus, self.text_index.grouping, self.vectors, self.judgement)

    @cached_property
    def _explanations(self) -> dict[int, Explanation]:
        flagged = np.flatnonzero(self.judgement.kind != "")
        return Explainer(self.corpus, self.judgement, self._finder).explain(flagged) if len(flagged) else {}

    @cached_property
    def _flags(self) -> pd.DataFrame:
        return ranked(self.corpus, self._judge_while_parsing().kind != "", self.judgement, self._explanations)

    @cached_property
    def _all_labels(self) -> pd.DataFrame:
        return ranked(self.corpus, ~np.isnan(self._judge_while_parsing().score), self.judgement, self._explanations)

    @cached_property
    def _findings(self) -> pd.DataFrame:
        from ls_tempura.audit.findings import find  # SciPy's special functions are slow to import

        judgement, text_index = self._judge_while_parsing(), self.text_index
        return find(self.corpus, judgement, lambda: text_index.grouping, lambda: text_index.families, self.muted)


def _check_objective(objective: str) -> None:
    if objective not in OBJECTIVES:
        raise TempuraError(f"There is no objective {objective[:40]!r}. Choose from {', '.join(OBJECTIVES)}.")
