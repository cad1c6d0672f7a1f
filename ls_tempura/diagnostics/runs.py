"""Runs a model on a diagnostic set, and works out which tests it passes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ls_tempura.corpus.text import quoted, text_key
from ls_tempura.corpus.writers import to_records
from ls_tempura.diagnostics import coverage
from ls_tempura.diagnostics.cases import INVARIANCE, KINDS, Case, label_cell, labels_of
from ls_tempura.errors import TempuraError
from ls_tempura.intervals import percent
from ls_tempura.progress import Progress, silent

BATCH = 64  # a judgement of how many texts most models answer within the timeout
TEST = ["template", "kind"]
"""A test is the queries of one kind under one template."""
ROWS = ("label", "template")
"""What the rows of a matrix can be."""
_GROUP = [*TEST, "group"]
_QUOTED = 3  # the queries that a sentence quotes for one prediction

Model = Callable[[list[str]], Iterable[Any]]
"""Gives each text a label, a list of labels, or None."""


@dataclass(frozen=True, eq=False)
class Run:
    cases: pd.DataFrame
    """The set, with a `prediction` for each query."""
    model: str = ""

    @cached_property
    def results(self) -> pd.DataFrame:
        """The cases, with `passed`: a query has any label that it expects and, in an invariance, its group agrees."""
        cases = self.cases.reset_index(drop=True)
        said, wanted = (cases[column].map(_comparable) for column in ("prediction", "expected"))
        uniform = said.groupby([cases[name] for name in _GROUP]).transform("nunique") == 1
        right = (said != "") & ((said == wanted) | (wanted == ""))
        return cases.assign(passed=right & (uniform | (cases["kind"] != INVARIANCE)))

    @property
    def pass_rate(self) -> float:
        return float(self.results["passed"].mean())

    @property
    def untested(self) -> dict[str, int]:
        """The source's labels that the set does not test, with their numbers of queries."""
        return coverage.untested(self.cases)

    def meets(self, min_pass: float | None = None, min_template_pass: float | None = None) -> bool:
        """Whether at least these shares pass: of all queries, and of each test's."""
        worst = self.results.groupby(TEST)["passed"].mean().min()
        return bool(self.pass_rate >= (min_pass or 0) and worst >= (min_template_pass or 0))

    @property
    def headline(self) -> str:
        passed, unanswered = self.results["passed"], (self.cases["prediction"] == "").sum()
        missing = f" {unanswered:,} got no prediction, and count as failed." if unanswered else ""
        counted = f"{passed.sum():,} of {len(passed):,} queries ({percent(passed.mean(), 1)})"
        return f"{self.model or 'The model'} passes {counted}.{missing}"

    @property
    def summary(self) -> str:
        """How many queries pass, and what that leaves untested."""
        return " ".join([self.headline, *coverage.caveats(self.cases)])

    def templates(self, earlier: "Run | None" = None) -> pd.DataFrame:
        """A row for each template and kind of test. See `tests`."""
        return self.tests(TEST, earlier)

    def tests(self, by: Sequence[str], earlier: "Run | None" = None) -> pd.DataFrame:
        """A row for each combination of `label`, `template` or `kind`, the worst first, with its `failures` in words.

        With an earlier run, `before` is its pass rate on the queries that both hold, and `broken` and `mended` count
        those whose outcome changed.
        """
        results = self._beside(earlier) if earlier else self.results.assign(broken=False)
        results = results.assign(failure=_failures(results)).sort_values("broken", ascending=False, kind="stable")
        labelled = results.join(labels_of(self.results).rename("label")) if "label" in by else results
        labelled.attrs = {}  # which pandas would copy for each group
        columns: dict[str, Any] = {
            "queries": ("passed", "size"),
            "passed": ("passed", "sum"),
            "pass_rate": ("passed", "mean"),
        }
        if earlier:
            columns |= {"before": ("before", "mean"), "broken": ("broken", "sum"), "mended": ("mended", "sum")}
        columns["failures"] = "failure", lambda failures: [*dict.fromkeys(filter(None, failures))]
        table = labelled.groupby(list(by)).agg(**columns).reset_index()
        return table.sort_values(["pass_rate", "queries"], ascending=[True, False], ignore_index=True)

    def matrix(self, by: str = "label", earlier: "Run | None" = None) -> pd.DataFrame:
        """`tests` for each `label` or `template`, with a column for the pass rate of each kind of test.

        `counts` has each kind's numbers of passed queries and of all.
        """
        if by not in ROWS:
            raise TempuraError(f"A matrix cannot be by {by[:40]!r}. Choose {' or '.join(ROWS)}.")
        table, cells = self.tests([by], earlier), self.tests([by, "kind"])
        counts: dict[str, dict[str, list[int]]] = defaultdict(dict)
        for row, kind, passed, queries in cells[[by, "kind", "passed", "queries"]].to_numpy():
            counts[row][kind] = [passed, queries]
        rates = cells.pivot_table("pass_rate", by, "kind")[self.kinds]
        table = table.join(rates, on=by).assign(counts=table[by].map(counts))
        return table[[*table.columns.drop("failures"), "failures"]]

    @property
    def kinds(self) -> list[str]:
        """The kinds of test that the set holds."""
        return [kind for kind in KINDS if kind in self.cases["kind"].array]

    def changes(self, earlier: "Run") -> pd.DataFrame:
        """The queries that are `broken` or `mended` since an earlier run, each with its prediction `before`."""
        both = self._beside(earlier)
        both = both[both["broken"] | both["mended"]].sort_values("mended", kind="stable")
        both = both.assign(change=both["passed"].map({False: "broken", True: "mended"}), before=both["said_before"])
        return both[["change", "text", "expected", "before", "prediction", "kind", "template"]].reset_index(drop=True)

    def since(self, earlier: "Run") -> str:
        """The totals of a comparison with an earlier run."""
        both = self._beside(earlier).dropna(subset="before")
        before, now, broken, mended = both[["before", "passed", "broken", "mended"]].sum().astype(int)
        totals = f"Of the {len(both):,} queries that both runs hold, {before:,} passed before and {now:,} pass now"
        return f"{totals}: {broken:,} broke and {mended:,} were mended."

    def _beside(self, earlier: "Run") -> pd.DataFrame:
        """The results, with whether each query passed `before`, which is missing if the earlier run lacks it."""
        same = [*_GROUP, "text"]
        past = earlier.results.drop_duplicates(same).astype({"passed": float})
        past = past.rename(columns={"passed": "before", "prediction": "said_before"})
        both = self.results.merge(past[[*same, "before", "said_before"]], "left", same)
        if both["before"].isna().all():
            raise TempuraError("The earlier run shares no query with this one. Compare runs of the same set.")
        now, before = both["passed"], both["before"]
        return both.assign(broken=(before == 1) & ~now, mended=(before == 0) & now)


def run_set(cases: pd.DataFrame, model: Model, name: str = "", batch: int = BATCH, progress: Progress = silent) -> Run:
    """Ask a model about each distinct text, `batch` at a time."""
    if isinstance(model, Lookup):
        model.check(cases.reset_index(drop=True))
    texts, answers = cases["text"].unique().tolist(), dict[str, str]()
    for start in range(0, len(texts), batch):
        progress("Asking the model", start, len(texts))
        asked = texts[start : start + batch]
        given = model(asked)
        labels = list(given) if pd.api.types.is_list_like(given) and not isinstance(given, Mapping) else []
        if len(labels) != len(asked) or any(isinstance(label, Mapping) for label in labels):
            raise TempuraError(
                f"The model answered {len(asked)} texts with {' '.join(repr(given).split())[:80]}. "
                "It must give a list with one label for each text."
            )
        answers |= dict(zip(asked, map(label_cell, labels), strict=True))
    progress("Asking the model", len(texts), len(texts))
    return Run(cases.assign(prediction=cases["text"].map(answers)), name)


class Lookup:
    """The model that gives these texts these labels. A text may differ in case, spacing and final punctuation.

    If they could be gold labels, `if_gold` is the error for a set against which they seem to be.
    """

    def __init__(self, predictions: Iterable[tuple[str, Any]], if_gold: str = "") -> None:
        self._exact, self._if_gold = dict(predictions), if_gold
        self._by_key = {text_key(text): label for text, label in self._exact.items()}

    def __call__(self, texts: list[str]) -> list[Any]:
        return [self._exact.get(text, self._by_key.get(text_key(text))) for text in texts]

    def check(self, cases: pd.DataFrame) -> None:
        """Gold labels are mostly of texts that the set lacks, or repeat all that it expects."""
        if not self._if_gold:
            return
        said = cases["text"].map(text_key).map(self._by_key).dropna()
        shared = cases.loc[said.index]
        is_echo = list(map(_comparable, said)) == list(map(_comparable, shared["expected"]))
        if is_echo or 2 * len(shared) < len(self._by_key):
            raise TempuraError(self._if_gold)


def _comparable(cell: str) -> str:
    """Normalise a cell of labels, so that their case, order and separator do not matter."""
    return "|".join(sorted(re.split(r"\s*[|;,¦]\s*", cell.casefold())))


def _failures(results: pd.DataFrame) -> list[str]:
    """A sentence on each query that fails. Those of one invariance share one, which sorts them by prediction."""
    cases, groups = to_records(results), defaultdict(list)
    for number, case in enumerate(cases):
        groups[tuple(case[name] for name in _GROUP) if case["kind"] == INVARIANCE else number].append(case)
    for group in groups.values():
        sentence = "" if all(case["passed"] for case in group) else _failure(group)
        for case in group:
            case["failure"] = "" if case["passed"] else sentence
    return [case.get("failure", "") for case in cases]


def _failure(group: list[Case]) -> str:
    answers = defaultdict(list)
    for case in group:
        is_wrong = case["expected"] and _comparable(case["prediction"]) != _comparable(case["expected"])
        answers[(case["prediction"] or "nothing") + f", not {case['expected']}" * bool(is_wrong)].append(case["text"])
    parts = (
        ", ".join(map(quoted, texts[:_QUOTED]))
        + f" and {len(texts) - _QUOTED:,} more" * (len(texts) > _QUOTED)
        + f" got {answer}"
        for answer, texts in answers.items()
    )
    return "; ".join(parts) + " (passed before)" * any(case["broken"] for case in group)
