"""The tests that each label gets: changed queries, minimal pairs, and real queries from the inbox."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import compress, islice
from random import Random

import numpy as np

from ls_tempura.arrays import Bools, Ints
from ls_tempura.diagnostics import contrasts
from ls_tempura.diagnostics.cases import CONTRAST, GREETING, KEYWORDS, SYNONYM, TYPO, UNSEEN, Case
from ls_tempura.diagnostics.cues import Cues
from ls_tempura.diagnostics.perturbations import PERTURBATIONS, why_not
from ls_tempura.diagnostics.seeds import Draft, SeedQueries, round_robin

# These constants were chosen on BANKING77, with `benchmarks/diagnostics.py`.
TURNS = (TYPO, KEYWORDS, SYNONYM, UNSEEN, TYPO, CONTRAST, GREETING, TYPO, KEYWORDS, SYNONYM)
"""The order in which a label's room goes to the kinds of test. Those that find the most come more often."""
HARD = 0.15
"""Queries are first made from this share of a label's texts: those that a model of words finds hardest."""
_LONG = 15  # words, from which a query has so many cues that it is used last
_TRIES = 3
"""Drafts for each query wanted, since checks reject some. Greetings find little, and get no spare room."""


class ByLabel:
    def __init__(self, seeds: SeedQueries, per_template: int) -> None:
        self.seeds, self.per_template, self.cues = seeds, per_template, Cues(seeds)

    def why_not(self, kind: str) -> str:
        """The reason that a kind of test cannot be made from this source, if there is one."""
        if kind == UNSEEN:
            return "" if self._inbox else "the inbox has no query with a confident suggestion"
        if kind == CONTRAST and self.seeds.corpus.label_sep:
            return "a query can have several labels"
        return why_not(kind, self.seeds.is_english, self.seeds.has_tags)

    def cases(
        self, room: int, kinds: tuple[str, ...] = TURNS, among: Ints | None = None, template: str = ""
    ) -> list[Case]:
        """Up to `room` cases, which the labels share equally. They may be kept to the texts `among` of a `template`."""
        cues, turns = self.cues, [kind for kind in kinds if not self.why_not(kind)]
        allowed = np.isin(np.arange(len(cues.margin)), among) if among is not None else np.ones(len(cues.margin), bool)
        by_size = np.argsort(-cues.sizes, kind="stable").tolist()
        labels = [label for label in by_size if allowed[cues.texts(label)].any()][:room]
        if not (labels and turns):
            return []
        each = -(-room // len(labels))
        drafts: dict[tuple[int, str], list[Draft]] = {}
        for kind, share in Counter(turns).items():
            count = -(-each * share // len(turns)) * (1 if kind == GREETING else _TRIES)
            drafts |= {(label, kind): [*islice(self._drafts(kind, label, allowed), count)] for label in labels}
        waiting = {key: iter(some) for key, some in self._checked(drafts).items()}
        return self._dealt(waiting, labels, turns, room, template)

    def _drafts(self, kind: str, label: int, allowed: Bools) -> Iterator[Draft]:
        seeds, cues = self.seeds, self.cues
        rng = seeds.random(f"{kind} {cues.names[label]}")
        if kind == UNSEEN:
            real = [draft for draft in self._inbox.get(cues.names[label], []) if allowed[draft.origin]]
            yield from rng.sample(real, len(real))
        elif kind == CONTRAST:
            yield from (twin for twin in contrasts.twins(seeds, cues, label) if allowed[twin.origin])
        else:
            for text in self._origins(cues.texts(label)[allowed[cues.texts(label)]], rng):
                if changed := PERTURBATIONS[kind](cues, text, label, rng):
                    yield Draft(changed, seeds.labels.iat[text], "", text)

    def _origins(self, texts: Ints, rng: Random) -> list[int]:
        """A label's texts in the order of use: those with a clear label, the hardest first, then the undisputed."""
        is_long = np.diff(self.cues.words.offsets)[texts] > _LONG
        ranked = texts[np.lexsort((self.cues.margin[texts], is_long))]
        is_clear = self.seeds.is_clear[ranked]
        clear, others = ranked[is_clear].tolist(), self.seeds.undisputed(ranked[~is_clear])[::-1].tolist()
        hard = math.ceil(HARD * len(clear))
        return [*rng.sample(clear[:hard], hard), *clear[hard:], *others] or ranked[::-1].tolist()

    def _checked(self, drafts: dict[tuple[int, str], list[Draft]]) -> dict[tuple[int, str], list[Draft]]:
        """Drop the drafts whose meaning may have changed. A typo, a greeting and a real query need no check."""
        seeds, kept = self.seeds, set[Draft]()
        checks = {SYNONYM: seeds.keep_meaning, KEYWORDS: seeds.keep_meaning, CONTRAST: seeds.have_label}
        for kind, check in checks.items():
            made = [draft for (_, its), some in drafts.items() if its == kind for draft in some]
            kept.update(compress(made, check(made)) if made else ())
        return {key: [draft for draft in some if key[1] not in checks or draft in kept] for key, some in drafts.items()}

    def _dealt(
        self, waiting: dict[tuple[int, str], Iterator[Draft]], labels: list[int], turns: list[str], room: int, name: str
    ) -> list[Case]:
        """Give each label one query in each round, of the next kind that it has any of."""
        seeds, cases, filled, used = self.seeds, list[Case](), Counter[tuple[str, str]](), set[str]()

        def of_label(label: int) -> Iterator[list[Case]]:
            kinds = list(turns)
            while kinds:
                kind = kinds.pop(0)
                for draft in waiting[label, kind]:
                    template = name or seeds.index.own_templates[draft.origin]
                    made = self._as_cases(kind, draft._replace(template=template))
                    fits = len(made) <= room - len(cases) and not (
                        template and filled[template, kind] + len(made) > self.per_template
                    )
                    if (
                        fits
                        and used.isdisjoint(case["text"] for case in made)
                        and (kind == UNSEEN or seeds.claim(draft.text))
                    ):
                        filled[template, kind] += len(made)
                        used.update(case["text"] for case in made)
                        kinds.append(kind)
                        yield made
                        break

        for made in round_robin(map(of_label, labels)):
            cases += made
        return cases

    def _as_cases(self, kind: str, draft: Draft) -> list[Case]:
        """A generated query's `group` is the real one that it was made from."""
        if kind == UNSEEN:
            return [draft.case(kind, generated=False)]
        real = draft._replace(text=self.cues.words.texts[draft.origin], label=self.seeds.labels.iat[draft.origin])
        pair = draft.case(kind, group=real.text), real.case(kind, group=real.text, generated=False, seen=True)
        return [*pair] if kind == CONTRAST else [pair[0]]

    @cached_property
    def _inbox(self) -> dict[str, list[Draft]]:
        """For each label, the texts that no row has a label for, and for which it is the confident suggestion."""
        corpus, inbox = self.seeds.corpus, self.seeds.results.inbox
        confident = inbox[inbox["status"] == "confident"]
        labelled = set(corpus.distinct.of_row[corpus.table["label"] != ""].tolist())
        found: dict[str, list[Draft]] = {}
        for text, cell in sorted(
            {*zip(corpus.distinct.of_row[confident.index].tolist(), confident["suggestion"], strict=True)}
        ):
            for label in corpus.split(cell) if text not in labelled else ():
                found.setdefault(label, []).append(Draft(corpus.distinct.texts[text], cell, "", text))
        return found
