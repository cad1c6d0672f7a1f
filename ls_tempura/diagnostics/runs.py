"""Runs a model on a diagnostic set, and works out which tests it passes."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ls_tempura.corpus.text import quoted, text_key
from ls_tempura.diagnostics.cases import INVARIANCE, label_cell
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent

BATCH = 64  # a judgement of how many texts most models answer within the timeout
TEST = ["template", "kind"]
"""A test is the queries of one kind under one template."""

Model = Callable[[list[str]], Iterable[Any]]
"""Gives each text a label, a list of labels, or None."""


@dataclass(frozen=True, eq=False)
class Run:
    cases: pd.DataFrame
    """The set, with a `prediction` for each query."""
    model: str = ""

    @cached_property
    def results(self) -> pd.DataFrame:
        """The cases, with `passed`. In an invariance, a query passes when its whole group has one prediction."""
        cases, said = self.cases, self.cases["prediction"].map(_comparable)
        uniform = said.groupby([cases[name] for name in (*TEST, "group")]).transform("nunique") == 1
        right = uniform.where(cases["kind"] == INVARIANCE, said == cases["expected"].map(_comparable))
        return cases.assign(passed=right & (said != ""))

    @property
    def pass_rate(self) -> float:
        return float(self.results["passed"].mean())

    def meets(self, min_pass: float | None = None, min_template_pass: float | None = None) -> bool:
        """Whether at least these shares pass: of all queries, and of each test's."""
        worst = self.results.groupby(TEST)["passed"].mean().min()
        return bool(self.pass_rate >= (min_pass or 0) and worst >= (min_template_pass or 0))

    @property
    def summary(self) -> str:
        passed, unanswered = self.results["passed"], (self.cases["prediction"] == "").sum()
        missing = f" {unanswered:,} got no prediction, and count as failed." if unanswered else ""
        counted = f"{passed.sum():,} of {len(passed):,} queries ({passed.mean():.1%})"
        return f"{self.model or 'The model'} passes {counted}.{missing}"

    def templates(self, earlier: "Run | None" = None) -> pd.DataFrame:
        """A row for each test, the worst first, with a sentence on each failure.

        With an earlier run, `before` is its pass rate on the queries that both hold, and `broken` and `mended` count
        those whose outcome changed.
        """
        results = self.results.assign(failure=self.results.apply(_failure, axis=1))
        table = results.groupby(TEST).agg(
            queries=("passed", "size"),
            passed=("passed", "sum"),
            pass_rate=("passed", "mean"),
            failures=("failure", lambda failures: list(filter(None, failures))),
        )
        if earlier:
            table = table.join(self._changes(earlier))
            table = table[[*table.columns.drop("failures"), "failures"]]
        return table.reset_index().sort_values(["pass_rate", "queries"], ascending=[True, False], ignore_index=True)

    def _changes(self, earlier: "Run") -> pd.DataFrame:
        same = [*TEST, "text"]
        both = self.results.merge(earlier.results.drop_duplicates(same), on=same, suffixes=("", "_before"))
        if both.empty:
            raise TempuraError("The earlier run shares no query with this one. Compare runs of the same set.")
        now, before = both["passed"], both["passed_before"]
        tests = both.assign(broken=before & ~now, mended=now & ~before).groupby(TEST)
        counts = tests.agg(before=("passed_before", "mean"), broken=("broken", "sum"), mended=("mended", "sum"))
        return counts.astype({"broken": "Int64", "mended": "Int64"})


def run_set(cases: pd.DataFrame, model: Model, name: str = "", batch: int = BATCH, progress: Progress = silent) -> Run:
    """Ask a model about each distinct text, `batch` at a time."""
    texts, answers = cases["text"].unique().tolist(), dict[str, str]()
    for start in range(0, len(texts), batch):
        asked = texts[start : start + batch]
        given = model(asked)
        labels = list(given) if pd.api.types.is_list_like(given) and not isinstance(given, Mapping) else []
        if len(labels) != len(asked) or any(isinstance(label, Mapping) for label in labels):
            raise TempuraError(
                f"The model answered {len(asked)} texts with {' '.join(repr(given).split())[:80]}. "
                "It must give a list with one label for each text."
            )
        answers |= dict(zip(asked, map(label_cell, labels), strict=True))
        progress("Asking the model", len(answers), len(texts))
    return Run(cases.assign(prediction=cases["text"].map(answers)), name)


def looking_up(predictions: Iterable[tuple[str, Any]]) -> Model:
    """The model that gives these texts these labels. A text may differ in case, spacing and final punctuation."""
    exact = dict(predictions)
    by_key = {text_key(text): label for text, label in exact.items()}
    return lambda texts: [exact.get(text, by_key.get(text_key(text))) for text in texts]


def _comparable(cell: str) -> str:
    """Normalise a cell of labels, so that their case, order and separator do not matter."""
    return "|".join(sorted(re.split(r"\s*[|;,¦]\s*", cell.casefold())))


def _failure(case: pd.Series) -> str:
    if case["passed"]:
        return ""
    wanted = "" if case["kind"] == INVARIANCE else f", not {case['expected']}"
    return f"{quoted(case['text'])} got {case['prediction'] or 'nothing'}{wanted}"
