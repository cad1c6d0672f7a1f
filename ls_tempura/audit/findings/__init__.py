"""Findings: what is wrong with a whole group of queries."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from ls_tempura.audit.findings import annotators, coverage, labels, model
from ls_tempura.audit.findings.survey import Survey
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.templates.families import Family
from ls_tempura.templates.grouping import TemplateIndex

WEIGHTS = {
    "inconsistent": 4,
    "annotator": 4,
    "overfit": 3,
    "underfit": 3,
    "overlap": 2,
    "paraphrase": 1,
    "lone_error": 1,
    "unlabelled": 0.5,
    "narrow_label": 0.1,
    "slot_decides": 0.02,
}
"""Findings are ranked by the queries at stake, times how much each matters for this kind."""
_COLUMNS = ["kind", "template", "summary", "labels", "ids"]


def find(
    corpus: Corpus,
    judgement: Judgement,
    grouping: Callable[[], TemplateIndex],
    families: Callable[[], list[Family]],
    muted: Collection[frozenset[str]],
) -> pd.DataFrame:
    """Every finding, the weightiest first."""
    if np.isnan(judgement.score).all():  # no label and no vote
        return pd.DataFrame([], columns=_COLUMNS)
    survey = Survey(corpus, grouping(), judgement)
    found = list(annotators.outliers(survey))
    if survey.label.any():
        found += [*labels.mixed_templates(survey), *labels.overlaps(survey), *labels.paraphrases(survey, families())]
        found += [*coverage.narrow_labels(survey), *coverage.unlabelled_templates(survey)]
        found += [*model.failing_templates(survey), *model.lone_errors(survey)] if corpus.model else []
    found = [one for one in found if one.kind not in ("inconsistent", "overlap") or frozenset(one.labels) not in muted]
    found.sort(key=lambda one: (-WEIGHTS[one.kind] * len(one.rows), one.summary))
    ids = corpus.table["id"].to_numpy(object)
    rows = [(one.kind, one.template, one.summary, list(one.labels), ids[one.rows].tolist()) for one in found]
    return pd.DataFrame(rows, columns=_COLUMNS)
