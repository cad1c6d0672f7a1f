"""Findings: what is wrong with a whole group of queries."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from ls_tempura.audit.findings import annotators, coverage, labels, model
from ls_tempura.audit.findings.stats import GroupStats
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.templates.families import Family
from ls_tempura.templates.grouping import TemplateIndex

_MODULES = annotators, labels, coverage, model
_COLUMNS = ["kind", "template", "summary", "labels", "ids", "title", "remedy"]


def find(
    corpus: Corpus,
    judgement: Judgement,
    grouping: Callable[[], TemplateIndex],
    families: Callable[[], list[Family]],
    muted: Collection[frozenset[str]],
) -> pd.DataFrame:
    """Every finding, the most important first."""
    if np.isnan(judgement.score).all():  # no label and no vote
        return pd.DataFrame([], columns=_COLUMNS)
    stats = GroupStats(corpus, grouping(), judgement, families)
    has = {"votes": True, "labels": stats.label.any(), "predictions": stats.label.any() and corpus.model}
    kinds = [kind for module in _MODULES for kind in module.KINDS if has[kind.needs]]
    found = [
        (kind, one)
        for kind in kinds
        for one in kind.finder(stats)
        if not (kind.can_be_muted and frozenset(one.labels) in muted)
    ]
    found.sort(key=lambda pair: (-pair[0].weight * len(pair[1].rows), pair[1].summary))
    ids = corpus.table["id"].to_numpy(object)
    rows = [
        (kind.kind, one.template, one.summary, list(one.labels), ids[one.rows].tolist(), kind.title, kind.remedy)
        for kind, one in found
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)
