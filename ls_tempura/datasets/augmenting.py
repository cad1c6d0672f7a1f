"""Candidates for the gaps in a corpus: wordings that a label lacks, and labels with few queries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, permutations

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.diagnostics.recipes import alternatives
from ls_tempura.diagnostics.rewording import Rewording, faithful, segment
from ls_tempura.diagnostics.seeds import Draft, SeedQueries
from ls_tempura.diagnostics.swaps import Swaps
from ls_tempura.errors import TempuraError
from ls_tempura.templates.notation import show

# These constants are judgements of how many candidates a person would review.
SIZE = 500
PER_GAP = 5
OPENINGS = ("how (do|can) i ...", "where (do|can) i ...", "(can|could) you ...")
"""English neighbours that are always tried, since mining can miss them."""
THIN = 0.5
"""A label is thin below this share of the median label's queries."""


def augment(analysis: Analysis, families: Sequence[str] = (), size: int = SIZE, seed: int = 0) -> pd.DataFrame:
    """At most `size` new queries, each with the real one that it came from. `families` replaces the mined ones."""
    seeds = SeedQueries(analysis, seed)
    if not seeds.labels.any():
        raise TempuraError("Augmenting needs labels. Name their column with --label-column.")
    patterns = map(results_of(analysis).parse, families or OPENINGS)
    neighbours = [[show(template) for template in alternatives(pattern) if template] for pattern in patterns]
    if any(len(templates) < 2 for templates in neighbours):
        raise TempuraError("A family has several wordings. Write them as alternatives: `how (do|can) i ...`.")
    neighbours += [] if families else analysis.families()["templates"].tolist()
    thin = [] if families else list(_thin_labels(seeds, size // 2))
    gaps = dict(islice(_gaps(seeds, neighbours), size - len(thin)))
    texts = analysis.corpus.distinct.texts
    drafts = [*faithful(seeds, [(texts[draft.origin], draft) for draft in gaps]), *dict(thin)]
    reasons = gaps | dict(thin)
    rows = [(d.text, d.label, d.template, reasons[d], texts[d.origin], True) for d in seeds.valid(drafts)]
    return pd.DataFrame(rows, columns=["text", "label", "template", "reason", "made_from", "generated"])


def _gaps(seeds: SeedQueries, families: list[list[str]]) -> Iterator[tuple[Draft, str]]:
    """Reword a label's queries in a neighbouring template that has under half as many, the widest gaps first."""
    members = {template: seeds.undisputed(seeds.members(template)) for family in families for template in family}
    counts = {template: Counter(seeds.labels.iloc[texts]) for template, texts in members.items()}
    rewordings = {template: Rewording(seeds, template) for template in members}
    gaps = [
        (count, counts[poor][label], label, rich, poor)
        for family in families
        for rich, poor in permutations(family, 2)
        for label, count in counts[rich].items()
        if count > max(2 * counts[poor][label], 1)
    ]
    for count, few, label, rich, poor in sorted(gaps, key=lambda gap: (gap[1] - gap[0], gap)):
        found = list(segment(seeds.grouping, seeds.results.parse(rich), seeds.undisputed(members[rich], label)))
        shuffled = seeds.random(poor).sample(found, len(found))
        drafts = (Draft(rewordings[poor].reword(parts), label, poor, parts.text) for parts in shuffled)
        reason = f"{label} has {count} queries of `{rich}` and {few} of `{poor}`."
        for draft in islice((d for d in drafts if d.text and seeds.claim(d.text)), min(count - few, PER_GAP)):
            yield draft, reason


def _thin_labels(seeds: SeedQueries, size: int) -> Iterator[tuple[Draft, str]]:
    """Make queries for thin labels by swapping fillers. A label at most doubles."""
    counts = seeds.labels[seeds.labels != ""].value_counts().sort_index()
    thin, swaps = counts[counts < THIN * counts.median()], Swaps(seeds)
    for label, count in thin.head(size).items():
        texts = seeds.undisputed(np.arange(len(seeds.labels)), str(label))
        for draft in swaps.drafts("...", texts, min(count, max(size // len(thin), 1))):
            yield draft, f"{label} has {count} queries, and the median label {counts.median():.0f}."
