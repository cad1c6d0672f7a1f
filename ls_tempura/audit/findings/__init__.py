"""Findings: what is wrong with a whole group of queries."""

import hashlib
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from ls_tempura.audit.dismissals import Subject
from ls_tempura.audit.findings import annotators, coverage, health, labels, model
from ls_tempura.audit.findings.kinds import Finding, FindingKind
from ls_tempura.audit.findings.stats import GroupStats
from ls_tempura.errors import TempuraError
from ls_tempura.templates.syntax import parse

_MODULES = annotators, labels, health, coverage, model
COLUMNS = ["kind", "template", "summary", "labels", "ids", "title", "remedy", "id", "annotator", "actions"]


def find(stats: GroupStats, muted: Collection[frozenset[str]], dismissed: Collection[Subject]) -> pd.DataFrame:
    """Every finding, the most important first."""
    has = {"votes": True, "labels": stats.label.any(), "predictions": stats.label.any() and stats.corpus.model}
    kinds = [kind for module in _MODULES for kind in module.KINDS if has[kind.needs]]
    found = [(kind, one) for kind in kinds for one in kind.finder(stats)]
    found.sort(key=lambda pair: _rank(*pair))
    ids, repeats, rows = stats.corpus.table["id"].to_numpy(object), Counter[str](), []
    for kind, one in found:
        subject = ascii((kind.kind, one.template, () if kind.is_single else sorted(one.labels), one.annotator))
        repeats[subject] += 1
        is_muted = "mute" in kind.actions and frozenset(one.labels) in muted
        if not (is_muted or any(_is_about(earlier, kind, one, stats) for earlier in dismissed)):
            id = hashlib.sha256(f"{subject}{repeats[subject]}".encode()).hexdigest()[:8]
            about = one.template, one.summary, list(one.labels), ids[one.rows].tolist()
            rows.append((kind.kind, *about, kind.title, kind.remedy, id, one.annotator, list(kind.actions)))
    return pd.DataFrame(rows, columns=COLUMNS)


def _rank(kind: FindingKind, one: Finding) -> tuple[bool, float, str]:
    return not kind.is_fault, -kind.weight * one.severity * len(one.rows), one.summary


def _is_about(earlier: Subject, kind: FindingKind, one: Finding, stats: GroupStats) -> bool:
    """New labels can shift a finding to a similar template, so it is enough that the earlier one has most of it."""
    if not earlier.covers(Subject(kind.kind, one.template, one.labels, one.annotator)):
        return False
    if earlier.template != one.template:
        with suppress(TempuraError):  # a slot of the user's may be gone
            texts = stats.grouping.matcher.members(parse(earlier.template, stats.grouping.units.entity_types))
            return bool(np.isin(stats.corpus.distinct.of_row[one.rows], texts).mean() > 0.5)
    return earlier.template == one.template
