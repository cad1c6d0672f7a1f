"""Building a diagnostic set from an analysis."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.arrays import Ints
from ls_tempura.corpus.text import text_key
from ls_tempura.corpus.writers import to_records
from ls_tempura.diagnostics.by_label import TURNS, ByLabel
from ls_tempura.diagnostics.cases import CONTRAST, EXPECTED, INVARIANCE, SLICE, About, Case, to_set
from ls_tempura.diagnostics.listed import Listing
from ls_tempura.diagnostics.perturbations import misspelt
from ls_tempura.diagnostics.recipes import Recipe, alternatives
from ls_tempura.diagnostics.rewording import Rewording, faithful, segment
from ls_tempura.diagnostics.seeds import Draft, SeedQueries
from ls_tempura.diagnostics.swaps import Swaps
from ls_tempura.errors import TempuraError
from ls_tempura.templates.notation import show

# These constants are judgements. `benchmarks/diagnostics.py` measures the sets that they give.
SIZE, PER_TEMPLATE = 2000, 10
MIN_TEXTS = 3
BY_TEMPLATE = 0.2
"""The share of a default set that tests templates. The rest is shared among the labels."""
DEPENDABLE = 0.9
"""A template is dependable when this share of its unflagged queries have one label."""
FAILING = 0.2
"""The error rate at which the user's model fails a template."""
GROUP = 3
"""The queries in one invariance that is drawn from the data."""
OVERSAMPLING = 2
"""This many times the wanted queries are drafted, since the checks reject some."""
_OWN_TESTS = "Write a test of your own (a template on the site, or --tests)"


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
    return to_set(builder.cases, builder.about)


class _Builder:
    def __init__(self, seeds: SeedQueries, size: int, per_template: int) -> None:
        self.seeds, self.analysis, self.size, self.per_template = seeds, seeds.analysis, size, per_template
        self.cases: list[Case] = []
        corpus, counts = seeds.corpus, Counter[str]()
        for cell, count in sorted(Counter(corpus.table["label"]).items()):
            counts.update(dict.fromkeys(corpus.split(cell), count))
        self.about = About(labels=dict(counts), label_sep=corpus.label_sep, left_out={})

    @property
    def room(self) -> int:
        return self.size - len(self.cases)

    @cached_property
    def swaps(self) -> Swaps:
        return Swaps(self.seeds)

    @cached_property
    def by_label(self) -> ByLabel:
        return ByLabel(self.seeds, self.per_template)

    def choose(self) -> None:
        """Test every label that there is room for, and then the templates."""
        if not (labels := self.about["labels"]):
            raise TempuraError(f"The source has no labels to expect. {_OWN_TESTS}, or name a --label-column.")
        size, kinds = self.size, dict.fromkeys([*TURNS, EXPECTED, INVARIANCE] if self.seeds.labels.any() else [])
        self.size = min(int(BY_TEMPLATE * size), size - MIN_TEXTS * len(labels))
        if kinds and self.size >= MIN_TEXTS:
            self._choose_templates()
        self.size = size
        made = self.by_label.cases(self.room) if kinds else []
        tested = {label for case in [*self.cases, *made] for label in self.seeds.corpus.split(case["expected"])}
        each = min(self.per_template, self.room // len(labels))
        real = [case for label in labels if label not in tested for case in self._of_label(label, each)]
        self._add(made[: self.room - len(real)] + real)
        if not self.cases:
            raise TempuraError(f"No query of the source could be made into a test. Raise --size. Or: {_OWN_TESTS}.")
        otherwise = "no sound query was found for them" if self.room else "the set is full"
        for kind in [kind for kind in kinds if all(case["kind"] != kind for case in self.cases)]:
            self.about["left_out"][kind] = self.by_label.why_not(kind) or otherwise

    def _choose_templates(self) -> None:
        """Test what the user's model fails, the paraphrase families, and the dependable templates."""
        seeds, failing, tests = self.seeds, self._failing(), max(self.size // self.per_template, 1)
        for template in failing[: -(-tests // 2)]:
            self._add(self._slice(template, self.analysis.rows(template), self.per_template))
        if not seeds.has_tags:
            return
        for pattern, templates in self.analysis.families().head(tests // 5)[["pattern", "templates"]].to_numpy():
            self._add(self._reworded(pattern, templates))
        own = seeds.index.own_templates
        dependable = filter(self._is_dependable, self.analysis.templates()["template"])
        origins = {template: seeds.members(template) for template in failing}
        origins |= {template: np.flatnonzero(own == template) for template in dependable}
        self._add(self._expected({template: seeds.undisputed(texts) for template, texts in origins.items()}))

    def _of_label(self, label: str, count: int) -> list[Case]:
        """A label's least doubted real queries, flagged or not, for when no new one can be made."""
        corpus = self.seeds.corpus
        cells = [cell for cell in corpus.table["label"].unique() if label in corpus.split(cell)]
        rows = corpus.table.assign(doubt=self.seeds.results.judgement.score.round(4), key=corpus.distinct.of_row)
        rows = rows[rows["label"].isin(cells)].sort_values(["doubt", "key", "label"]).drop_duplicates("key").head(count)
        return [
            self._real(text, cell, self.seeds.index.own_templates[text])
            for text, cell in rows[["key", "label"]].to_numpy()
        ]

    def _real(self, text: int, label: str, template: str, kind: str = SLICE, **more: str) -> Case:
        real = Draft(self.seeds.corpus.distinct.texts[text], label, template, text)
        return real.case(kind, generated=False, seen=True, **more)

    def follow(self, recipe: Recipe) -> None:
        corpus = self.seeds.corpus
        labels = sorted(map(str.strip, corpus.split(recipe.expected)))
        if unknown := set(labels).difference(*map(corpus.split, corpus.table["label"].unique())):
            raise TempuraError(f"No query has the label {min(unknown)!r}. Check its spelling.")
        recipe = replace(recipe, expected=corpus.label_sep.join(labels))
        name = recipe.template or " ".join(recipe.cluster)
        if recipe.cluster:
            cases = self._slice(name, self.analysis.cluster(*recipe.cluster).rows, self.room, recipe.expected)
        else:
            cases = self._of_template(recipe)
        if not cases and not self.room:
            raise TempuraError(f"The set is full before `{name}`, at {self.size:,} queries. Raise --size.")
        if not cases:
            raise TempuraError(
                f"The source gives no queries to test `{name}` with. List fillers, give an expected label, or widen it."
            )
        if not self._add(cases):
            raise TempuraError(f"An invariance needs two queries, and `{name}` gives one. List more fillers.")

    def _add(self, cases: list[Case]) -> bool:
        """Add the cases that there is room for, and return whether any was added. A group needs at least two."""
        kept, before = cases[: self.room], len(self.cases)
        sizes = Counter((case["kind"], case.get("group")) for case in kept)
        earlier = {(case["template"], case["group"]) for case in self.cases if case["kind"] == INVARIANCE}
        for case in kept:
            if case["kind"] not in (INVARIANCE, CONTRAST):
                self.cases.append(case)
            elif sizes[case["kind"], case["group"]] > 1:
                # Another test may have a group of this name, and get another label.
                is_taken = case["kind"] == INVARIANCE and (case["template"], case["group"]) in earlier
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

    def _of_template(self, recipe: Recipe) -> list[Case]:
        seeds, name, kind, listing = self.seeds, recipe.template, recipe.kind, Listing(self.seeds, recipe)
        if listing.has_lists and kind in ("", EXPECTED, INVARIANCE):
            return list(self._listed(recipe, listing))
        texts = seeds.members(listing.pattern)
        if not len(texts) and (kind == INVARIANCE or (recipe.expected and kind in ("", EXPECTED))):
            return list(self._listed(recipe, listing))  # a wording that the source lacks, with the source's fillers
        if recipe.expected:
            texts = texts[seeds.labels.iloc[texts] == recipe.expected]
        rows, is_labelled = seeds.corpus.rows_of(texts), seeds.labels.any()
        if kind == SLICE:
            return self._slice(name, rows, self.room)
        if kind == INVARIANCE:
            return self._invariances(name, seeds.undisputed(texts)) or self._misspellings(name, texts)
        if kind and is_labelled and (reason := self.by_label.why_not(kind)):
            raise TempuraError(f"No test of the kind {kind} can be made, since {reason}. Choose another kind.")
        cases = self._expected({name: seeds.undisputed(texts)}) if kind in ("", EXPECTED) and seeds.has_tags else []
        if kind != EXPECTED and is_labelled:
            cases += self.by_label.cases(max(self.room - len(cases), 0), (kind,) if kind else TURNS, texts, name)
        if kind:
            return cases
        return cases or self._slice(name, rows, self.per_template) or self._misspellings(name, texts)

    def _invariances(self, name: str, texts: Ints) -> list[Case]:
        """Groups of new queries that differ in their wording if the pattern has several, and else in a filler."""
        seeds, templates = self.seeds, alternatives(self.seeds.results.parse(name))
        if not (len(texts) and seeds.has_tags):
            return []
        if len(templates) > 1:
            return self._reworded(name, [show(template) for template in templates if template])
        drafts = seeds.fluent(self.swaps.drafts(name, texts, self.per_template, each=GROUP))
        sizes = Counter(draft.origin for draft in drafts)
        return [d.case(INVARIANCE, group=seeds.corpus.distinct.texts[d.origin]) for d in drafts if sizes[d.origin] > 1]

    def _misspellings(self, name: str, texts: Ints) -> list[Case]:
        """Pairs of a real query and the same with a typo in its longest word. They need no label."""
        words, rng, cases = self.seeds.index.words, self.seeds.random(name), list[Case]()
        lengths = words.rows["end"] - words.rows["start"]
        for text in rng.sample(texts.tolist(), min(len(texts), max(self.per_template // 2, 1))):
            places = sorted(range(*words.offsets[text : text + 2]), key=lambda at: -lengths[at])
            if changed := misspelt(words, places, rng):
                real = self._real(text, self.seeds.labels.iat[text], name, INVARIANCE, group=words.texts[text])
                cases += [real, real | {"text": changed, "generated": True, "seen": False}]
        return cases

    def _slice(self, name: str, rows: Ints, count: int, label: str = "") -> list[Case]:
        distinct, labels = self.seeds.corpus.distinct, self.seeds.labels
        labelled = (text for text in np.unique(distinct.of_row[rows]).tolist() if labels.iat[text])
        texts = [text for text in labelled if label in ("", labels.iat[text])]
        chosen = sorted(self.seeds.random(name).sample(texts, min(len(texts), count)))
        return [self._real(text, labels.iat[text], name) for text in chosen]

    def _expected(self, origins: dict[str, Ints]) -> list[Case]:
        """Make queries by putting new fillers in each template's texts. The templates share the room equally."""
        each = int(np.clip(self.room // max(len(origins), 1), min(MIN_TEXTS, self.per_template), self.per_template))
        chosen = islice(origins.items(), -(-self.room // each))
        drafts = [
            draft for template, texts in chosen for draft in self.swaps.drafts(template, texts, OVERSAMPLING * each)
        ]
        cases = pd.DataFrame([draft.case(EXPECTED) for draft in self.seeds.fluent(drafts)])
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
        cases = [draft.case(INVARIANCE, group=group[0].text) for group in groups.values() for draft in group[:GROUP]]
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
            case = Draft(text, recipe.expected, recipe.template, -1).case(kind)
            case |= {"group": held or "all"} if kind == INVARIANCE else {}
            yield case | {"generated": False, "seen": True} if text_key(text) in real else case
