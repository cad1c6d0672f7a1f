"""Building a diagnostic set from an analysis."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.arrays import Ints
from ls_tempura.corpus.text import text_key
from ls_tempura.corpus.writers import to_records
from ls_tempura.diagnostics.cases import EXPECTED, INVARIANCE, SLICE, to_set
from ls_tempura.diagnostics.listed import Listing
from ls_tempura.diagnostics.recipes import Recipe, alternatives
from ls_tempura.diagnostics.rewording import Rewording, faithful, segment
from ls_tempura.diagnostics.seeds import Draft, SeedQueries
from ls_tempura.diagnostics.swaps import Swaps
from ls_tempura.errors import TempuraError
from ls_tempura.templates.notation import Slot, show

# These constants are judgements. `benchmarks/diagnostics.py` measures the sets that they give.
SIZE, PER_TEMPLATE = 2000, 10
MIN_TEXTS = 3
DEPENDABLE = 0.9
"""A template is dependable when this share of its unflagged queries have one label."""
FAILING = 0.2
"""The error rate at which the user's model fails a template."""
GROUP = 3
"""The queries in one invariance that is drawn from the data."""
OVERSAMPLING = 2
"""This many times the wanted queries are drafted, since the checks reject some."""
_OWN_TESTS = "Write a test of your own (a template on the site, or --tests)"

Case = dict[str, Any]


def build_set(
    analysis: Analysis,
    tests: Sequence[Mapping[str, Any]] = (),
    size: int = SIZE,
    per_template: int = PER_TEMPLATE,
    seed: int = 0,
) -> pd.DataFrame:
    """A set of at most `size` queries: those that the tests ask for, or else one that suits the source."""
    if min(size, per_template) < 1:
        raise TempuraError("A set's sizes count queries. Give at least 1.")
    recipes = [Recipe.of(test) for test in tests]
    builder = _Builder(SeedQueries(analysis, seed), size, min(per_template, size))
    for recipe in recipes:
        builder.follow(recipe)
    if not recipes:
        builder.choose()
    return to_set(builder.cases)


class _Builder:
    def __init__(self, seeds: SeedQueries, size: int, per_template: int) -> None:
        self.seeds, self.analysis, self.size, self.per_template = seeds, seeds.analysis, size, per_template
        self.cases: list[Case] = []

    @property
    def room(self) -> int:
        return self.size - len(self.cases)

    @cached_property
    def swaps(self) -> Swaps:
        return Swaps(self.seeds)

    def choose(self) -> None:
        """Test what the user's model fails, the dependable templates, the labels that those miss, and the families."""
        if not self.seeds.labels.any():
            raise TempuraError(f"The source has no labels to expect. {_OWN_TESTS}, or name a --label-column.")
        seeds, failing, tests = self.seeds, self._failing(), self.size // self.per_template
        for template in failing[: tests // 4]:
            self._add(self._slice(template, self.analysis.rows(template), self.per_template))
        for pattern, templates in self.analysis.families().head(tests // 10)[["pattern", "templates"]].to_numpy():
            self._add(self._reworded(pattern, templates))
        own = self.analysis.own_templates().groupby(seeds.corpus.distinct.of_row).first().to_numpy()
        overview = {template: np.flatnonzero(own == template) for template in self.analysis.templates()["template"]}
        origins = {template: seeds.members(template) for template in failing}
        origins |= {template: texts for template, texts in overview.items() if self._is_dependable(template)}
        self._add(self._expected({template: seeds.undisputed(texts) for template, texts in origins.items()}))
        missed = ~seeds.undisputed_labels.isin(["", *(case["expected"] for case in self.cases)]).to_numpy()
        mixed = {template: texts[missed[texts]] for template, texts in overview.items() if template not in origins}
        self._add(self._expected({template: texts for template, texts in mixed.items() if len(texts) >= MIN_TEXTS}))
        if not self.cases:
            remedy = "Raise --size" if self.size < PER_TEMPLATE else _OWN_TESTS
            raise TempuraError(f"No template with a dependable label gave a new query. {remedy}.")

    def follow(self, recipe: Recipe) -> None:
        corpus = self.seeds.corpus
        labels = sorted(map(str.strip, corpus.split(recipe.expected)))
        if unknown := set(labels).difference(*map(corpus.split, corpus.table["label"].unique())):
            raise TempuraError(f"No query has the label {min(unknown)!r}. Check its spelling.")
        recipe = replace(recipe, expected=corpus.label_sep.join(labels))
        name = recipe.template or " ".join(recipe.cluster)
        if recipe.cluster or recipe.kind == SLICE:
            rows = self.analysis.cluster(*recipe.cluster).rows if recipe.cluster else self.analysis.rows(name)
            cases = self._slice(name, rows, self.room, recipe.expected)
        else:
            cases = self._generated(recipe)
        if not cases and not self.room:
            raise TempuraError(f"The set is full before `{name}`, at {self.size:,} queries. Raise --size.")
        if not cases:
            raise TempuraError(f"The source gives no queries to test `{name}` with. List fillers, or widen it.")
        if not self._add(cases):
            raise TempuraError(f"An invariance needs two queries, and `{name}` gives one. List more fillers.")

    def _add(self, cases: list[Case]) -> bool:
        """Add the cases that there is room for, and return whether any was added. A group needs at least two."""
        kept, before = cases[: self.room], len(self.cases)
        sizes = Counter(case.get("group") for case in kept)
        earlier = {(case["template"], case.get("group")) for case in self.cases}
        for case in kept:
            if "group" not in case:
                self.cases.append(case)
            elif sizes[case["group"]] > 1:
                is_taken = (case["template"], case["group"]) in earlier  # by another test, which may get another label
                self.cases.append(case | {"group": f"{case['group']} ({before + 1})"} if is_taken else case)
        return len(self.cases) > before

    def _failing(self) -> list[str]:
        if not self.seeds.corpus.model:
            return []
        tally, rates = self.seeds.results.tally, {}
        for template in self.analysis.templates(objective="errors")["template"]:
            rows = self.analysis.rows(template)
            wrong = tally.wrong[rows[tally.judged[rows] & ~tally.flagged[rows]]]
            if wrong.sum() >= max(MIN_TEXTS, FAILING * len(wrong)):
                rates[template] = wrong.mean()
        return sorted(rates, key=lambda template: -rates[template])

    def _is_dependable(self, template: str) -> bool:
        labels = self.seeds.labels.iloc[self.seeds.members(template)]
        counts = labels[labels != ""].value_counts()
        return bool(counts.max() >= max(MIN_TEXTS, DEPENDABLE * counts.sum()))

    def _generated(self, recipe: Recipe) -> list[Case]:
        seeds, name = self.seeds, recipe.template
        templates = alternatives(self.seeds.results.parse(name))
        if recipe.fill or any(isinstance(term, Slot) and term.choices for term in chain(*templates)):
            return list(self._listed(recipe, Listing(seeds, recipe, templates)))
        texts = seeds.undisputed(seeds.members(name), recipe.expected)
        if recipe.kind != INVARIANCE:
            return self._expected({name: texts})
        if len(templates) > 1:
            return self._reworded(name, [show(template) for template in templates if template])
        drafts = seeds.fluent(self.swaps.drafts(name, texts, self.per_template, each=GROUP))
        return [_case(draft, INVARIANCE, group=seeds.corpus.distinct.texts[draft.origin]) for draft in drafts]

    def _slice(self, name: str, rows: Ints, count: int, label: str = "") -> list[Case]:
        distinct, labels = self.seeds.corpus.distinct, self.seeds.labels
        labelled = (text for text in np.unique(distinct.of_row[rows]).tolist() if labels.iat[text])
        texts = [text for text in labelled if label in ("", labels.iat[text])]
        chosen = sorted(self.seeds.random(name).sample(texts, min(len(texts), count)))
        real = {"template": name, "kind": SLICE, "seen": True}
        return [{"text": distinct.texts[text], "expected": labels.iat[text]} | real for text in chosen]

    def _expected(self, origins: dict[str, Ints]) -> list[Case]:
        """Make queries by putting new fillers in each template's texts. The templates share the room equally."""
        each = int(np.clip(self.room // max(len(origins), 1), min(MIN_TEXTS, self.per_template), self.per_template))
        chosen = islice(origins.items(), -(-self.room // each))
        drafts = [
            draft for template, texts in chosen for draft in self.swaps.drafts(template, texts, OVERSAMPLING * each)
        ]
        cases = pd.DataFrame([_case(draft, EXPECTED) for draft in self.seeds.fluent(drafts)])
        return to_records(cases.groupby("template").head(each)) if len(cases) else []

    def _reworded(self, pattern: str, templates: list[str]) -> list[Case]:
        """Make new queries of a paraphrase family, each grouped with its rewordings in the other templates."""
        seeds, count = self.seeds, min(self.per_template, self.room) // 2
        drafts = seeds.fluent(
            self.swaps.drafts(pattern, seeds.undisputed(seeds.members(pattern)), OVERSAMPLING * count)
        )[:count]
        if not drafts:
            return []
        parsed, rewordings = seeds.analyse(drafts), [Rewording(seeds, template) for template in templates]
        grouping, row_of = results_of(parsed).text_index.grouping, np.argsort(parsed.corpus.distinct.of_row)
        pairs = []
        for template in map(results_of(parsed).parse, templates):
            for parts in segment(grouping, template, grouping.matcher.members(template)):
                row, said = row_of[parts.text], (rewording.reword(parts) for rewording in rewordings)
                new = (drafts[row]._replace(text=text, origin=row) for text in said if text and seeds.claim(text))
                pairs += [(drafts[row].text, draft) for draft in new]
        groups: dict[int, list[Draft]] = {}
        for draft in faithful(seeds, pairs):
            groups.setdefault(draft.origin, [drafts[draft.origin]]).append(draft)
        cases = [_case(draft, INVARIANCE, group=group[0].text) for group in groups.values() for draft in group[:GROUP]]
        return cases[: self.per_template]

    def _listed(self, recipe: Recipe, listing: Listing) -> Iterator[Case]:
        kind = recipe.kind or (EXPECTED if recipe.expected else INVARIANCE)
        if kind == EXPECTED and not recipe.expected:
            raise TempuraError(f"The listed fillers of `{recipe.template}` need a label. Name it with `expected`.")
        if listing.size > self.room:
            raise TempuraError(
                f"`{recipe.template}` would make {listing.size:,} queries, and there is room for {self.room:,}. "
                "List fewer fillers, or raise --size."
            )
        real = set(self.seeds.corpus.distinct.keys)
        for text, held in dict(listing.queries()).items():
            case = _case(Draft(text, recipe.expected, recipe.template, -1), kind)
            case |= {"group": held or "all"} if kind == INVARIANCE else {}
            if text_key(text) not in real:
                yield case
            elif kind == INVARIANCE:  # its group would say less without it
                yield case | {"generated": False, "seen": True}


def _case(draft: Draft, kind: str, **more: str) -> Case:
    return {
        "text": draft.text,
        "expected": draft.label,
        "template": draft.template,
        "kind": kind,
        "generated": True,
    } | more
