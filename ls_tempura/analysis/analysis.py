"""One snapshot of a source: its templates, clusters, flags and findings."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ls_tempura.analysis.memo import Memo
from ls_tempura.analysis.results import Results
from ls_tempura.analysis.text_index import TextIndex
from ls_tempura.arrays import Ints
from ls_tempura.audit.dismissals import Subject
from ls_tempura.audit.explanations import Evidence
from ls_tempura.audit.items import one_per_item
from ls_tempura.audit.status import AUDIT, ReviewStatus, audit_rows
from ls_tempura.clusters.cluster import Cluster, Filters
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import text_key, whole_characters
from ls_tempura.errors import TempuraError
from ls_tempura.inbox.batches import by_likeness
from ls_tempura.language.models import Language
from ls_tempura.progress import Progress, silent
from ls_tempura.templates import overview, tables
from ls_tempura.templates.grouping import TemplateIndex
from ls_tempura.templates.notation import Group, show

DEFAULT_COVER = overview.DEFAULT_COVER


class Analysis:
    """The templates, clusters, flags and findings of a source at one moment. It never changes.

    Tables of queries are indexed by row number, or like the DataFrame that they came from. A pattern is given as text,
    or as "@name" for a saved one.
    """

    __slots__ = ("_results",)

    def __init__(self, results: Results) -> None:
        self._results = results

    def __repr__(self) -> str:
        return f"<Analysis of {len(self.corpus):,} queries, {(self.corpus.table['label'] != '').sum():,} labelled>"

    def _repr_html_(self) -> str:
        """For a notebook: the size, the likeliest flags and the largest templates."""
        flags, templates = self._items(), self.templates()
        shown = {
            f"{len(flags):,} flags": flags[["id", "text", "label", "suggestion", "reason"]],
            f"{len(templates):,} templates": templates.filter(["template", "coverage", "example", "majority"]),
        }
        parts = [f"<h4>{title}</h4>{rows.head().to_html(index=False)}" for title, rows in shown.items() if len(rows)]
        return f"<p>{escape(' '.join([repr(self)[1:-1] + '.', *self.notes]))}</p>{''.join(parts)}"

    @property
    def corpus(self) -> Corpus:
        return self._results.corpus

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed in reading, what is reduced in the queries' language, and what could not be judged."""
        return (*self.corpus.notes, *filter(None, [self.language_note]), *self._results.judgement.notes)

    @property
    def language_note(self) -> str:
        """What is reduced for want of a pipeline that fits the queries, or ""."""
        return self._results.text_index.language.note

    @property
    def model(self) -> str:
        """Whose predictions the error rates count."""
        return self.corpus.model or "ls-tempura's held-out predictions"

    # Templates

    def templates(self, cover: float = DEFAULT_COVER, objective: str = "readable", scores: bool = True) -> pd.DataFrame:
        """The overview. `attrs` says how much it covers: `cover`, of which `whole_cover` and `partial_cover`.

        Without `scores`, it lacks the flags and our predictions, and so is ready sooner.
        """
        return self._results.overview(cover, objective, scores).copy()

    def own_templates(self) -> pd.Series:
        """For each row, the overview's template that it is shown under: a whole one if any, and the narrowest."""
        return pd.Series(self._results.text_index.own_templates[self.corpus.distinct.of_row], dtype="str")

    def rows(self, pattern: str) -> Ints:
        """The numbers of the rows that match, in order."""
        return self.corpus.rows_of(self._grouping.matcher.members(self._results.parse(pattern)))

    def match(self, pattern: str, page: slice = slice(None)) -> pd.DataFrame:
        """The queries that match, or a page of them, with the words in each slot."""
        table = tables.match_table(self._results.parse(pattern), self.rows(pattern)[page], self._grouping, self.corpus)
        return self.corpus.as_indexed(table)

    def keywords(self, pattern: str) -> list[str]:
        """The content words that a pattern names, as literals or as lemmas."""
        return tables.keywords(self._results.parse(pattern), self._grouping)

    def why_none(self, pattern: str) -> str:
        """What to try when a pattern matches nothing."""
        return tables.why_none(self._results.parse(pattern), self._grouping)

    def statistics(self, pattern: str) -> dict[str, Any]:
        """A group's coverage, traffic, labels, predictions, error rate, and each slot's commonest words."""
        parsed, grouping = self._results.parse(pattern), self._grouping
        texts = grouping.matcher.members(parsed)
        slots = tables.slot_words(parsed, texts, grouping, self.corpus, self._results.tally.labels)
        counts = self._results.tally.of(self.corpus.rows_of(texts))
        return {"pattern": show(parsed), "queries": len(texts), **counts, "model": self.model, "slots": slots}

    def traverse(self, template: str, positions: Collection[int] = ()) -> pd.DataFrame:
        """Parents, children and siblings at each position. A child's score is the paper's Sc, the others' its Sp."""
        parsed = self._results.parse(template)
        terms = tuple(term for term in parsed if not isinstance(term, Group))
        if terms != parsed:
            raise TempuraError("Only a template has parents and children. Leave out the ( ) groups.")
        return tables.traversal_table(terms, self._grouping, self.corpus, positions)

    def forms(self, query: str | int) -> pd.DataFrame:
        """Every form of each unit of a query, given by its id or as any text."""
        query = whole_characters(str(query))
        if query.isdecimal() or (self.corpus.table["id"] == query).any():
            return tables.forms_table(self.corpus.distinct.of_row[self.corpus.row(query)], self._grouping)
        if (key := text_key(query)) in self.corpus.distinct.keys:
            return tables.forms_table(self.corpus.distinct.keys.index(key), self._grouping)
        return reanalysed(self, Corpus.of({"text": [query]})).forms(1)

    def families(self) -> pd.DataFrame:
        """Patterns that each join templates of one meaning."""
        return tables.families_table(self._results.text_index.families, self._grouping, self.corpus)

    # Clusters

    def cluster(self, *path: str, **filters: Any) -> Cluster:
        """The cluster at a path of lemmas or nodes. Filters: label, prediction, since, until, min_words, search."""
        return Cluster(
            self._results.text_index.hierarchy, self.corpus, lambda: self._results.tally, path, Filters(**filters)
        )

    def clusters(self, *path: str, **filters: Any) -> pd.DataFrame:
        """The sub-clusters under a path."""
        return self.cluster(*path, **filters).subclusters()

    def tree(self, id: str | int) -> pd.DataFrame:
        """A query's dependency tree: each word's node, the index of its `head`, and the `path` of its cluster."""
        return self._results.text_index.hierarchy.tree(self.corpus.distinct.of_row[self.corpus.row(id)])

    # Flags and findings

    def flags(self, all: bool = False, limit: int | None = None) -> pd.DataFrame:
        """The flags, likeliest first, up to a `limit`. Those that one answer settles are one row, with their `ids`.

        `all` gives the whole review queue instead: a row for each labelled query, whose `kind` is empty if it is not
        flagged. Past the flags, a row gets its `reason` only if there is a `limit`.
        """
        if not all and (missing := self.corpus.missing_labels()):
            warnings.warn(missing, stacklevel=2)
        table = self._results.flags(True) if all else self._items()
        if limit is not None:
            table = table.head(_counted(limit))
            table = self._results.explained(table) if all else table
        return self.corpus.as_indexed(table.copy())

    def _items(self) -> pd.DataFrame:
        return one_per_item(self._results.flags(False), self._results.flags(True))

    def audit(self, size: int = AUDIT) -> pd.DataFrame:
        """The next queries of a random sample. Answer them in order, and `status` gives an unbiased error rate."""
        results = self._results
        rows = audit_rows(self.corpus, results.judgement.score)[: _counted(size)]
        return self.corpus.as_indexed(results.explained(results.flags(True).loc[rows]))

    def status(self) -> ReviewStatus:
        """How the review is going: its recent yield, the errors that are left, and whether to stop."""
        return ReviewStatus.of(self.corpus, self._results.judgement)

    def evidence(self, id: str | int) -> Evidence:
        """Why a query's label is doubted, whatever its rank, and the queries that this rests on."""
        return self._results.evidence(self.corpus.row(id))

    def findings(self) -> pd.DataFrame:
        """What is wrong with whole groups of queries, the weightiest first."""
        return self._results.findings.copy()

    def label_health(self) -> pd.DataFrame:
        """Each label's held-out recall and precision with 95% intervals, and what it is confused with, weakest first.

        A grab bag also has the `groups` that it would split into.
        """
        return self._results.health.copy()

    # The inbox

    def inbox(self, next: int | None = None, like: str | int | None = None) -> pd.DataFrame:
        """The unlabelled queries, batch by batch, in the order to work on them.

        `next` gives only that many, those most worth a person's label. With `like`, they are the nearest to that id's.
        """
        if next is not None and not (isinstance(next, int | np.integer) and next > 0):
            raise TempuraError(f"`next` is a number of queries, not {next!r}. Give a whole number from 1.")
        results = self._results
        if like is not None:
            table = by_likeness(results.inbox, self.corpus, results.text_index.vectors, self.corpus.row(like))
        else:
            table = results.label_next if next else results.inbox
        return self.corpus.as_indexed(table.iloc[:next].copy())

    @property
    def _grouping(self) -> TemplateIndex:
        return self._results.text_index.grouping


def analysis_of(
    corpus: Corpus,
    language: Language | None = None,
    *,
    slots: Mapping[str, Sequence[str]] | None = None,
    patterns: Mapping[str, str] | None = None,
    muted: Collection[frozenset[str]] = (),
    dismissed: Collection[Subject] = (),
    progress: Progress = silent,
) -> Analysis:
    text_index = TextIndex.of(corpus, language or Language(), slots or {}, progress)
    return Analysis(Results(corpus, text_index, dict(patterns or {}), muted, dismissed=dismissed))


def reanalysed(analysis: Analysis, corpus: Corpus, language: Language | None = None, **changes: Any) -> Analysis:
    """The analysis of another corpus, with the same settings but for `changes` to `muted`, `dismissed` or `patterns`.

    While the texts are the same, the two share their text index. Other texts are taken to be in the same language,
    unless a `language` is given to fit to them.
    """
    results = results_of(analysis)
    index = results.text_index
    if results.fits(corpus):
        corpus = corpus.sharing(index.distinct)
    else:
        index = TextIndex.of(corpus, language or index.language, index.slots, index.progress)
    return Analysis(replace(results, corpus=corpus, text_index=index, memo=Memo(), **changes))


def held_out(analysis: Analysis) -> Analysis:
    """The same analysis, with our held-out predictions in the place of those of the user's model."""
    results, corpus = results_of(analysis), analysis.corpus

    def without_model() -> Analysis:
        plain = replace(corpus, model="").sharing(corpus.distinct)
        return Analysis(replace(results, corpus=plain, memo=Memo({("judgement",): results.judgement})))

    return results.memo.get(("held_out",), without_model) if corpus.model else analysis


def _counted(rows: int) -> int:
    if rows < 0:
        raise TempuraError(f"A table cannot have {rows} rows. Ask for 0 or more.")
    return rows


def results_of(analysis: Analysis) -> Results:
    """The internals of an analysis, for ls-tempura's own modules."""
    return analysis._results
