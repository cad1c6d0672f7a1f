"""How much labelling the inbox saves, and how well it finds unknown intents, each beside the usual method.

    python benchmarks/inbox.py LABELLED.csv...

A simulated person, who knows every label, works on 5,000 rows of each file. docs/figures.md explains the columns.
"""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

import ls_tempura
from ls_tempura.arrays import Bools, Ints
from ls_tempura.corpus.text import text_key
from ls_tempura.language.models import Language

ROWS, TESTED = 5000, 1000
SHEET, RELEARN_AFTER, ASKED = 25, 400, 100
CATCH_ALL = "oos"  # CLINC150's label for the queries that belong to no intent


class Simulation:
    def __init__(self, path: Path, seed: int, encoder: str) -> None:
        data = pd.read_csv(path, dtype=str, keep_default_na=False).drop_duplicates("text")
        self.data = data[["text", "label"]].sample(frac=1, random_state=seed).head(ROWS).reset_index(drop=True)
        self.truth, self.rows = self.data["label"].to_numpy(object), np.arange(len(self.data))
        language = Language(encoder=encoder).fitted(sorted(self.data["text"].map(text_key)))
        self.vectors, self.random = language.embed(self.data["text"].tolist()), np.random.default_rng(seed)
        self.encoder = encoder

    def inbox(self, known: Bools, first: int = ROWS, labels: np.ndarray | None = None, **options: int) -> pd.DataFrame:
        given = np.where(known, self.truth if labels is None else labels, "")
        return ls_tempura.analyze(self.data.assign(label=given).head(first), encoder=self.encoder).inbox(**options)

    def figures(self) -> dict[str, float]:
        return {
            "actions": self.actions(self.by_batch),
            "similarity search": self.actions(self.by_similarity),
            "labels": self.labels_needed(lambda known, _: self.inbox(known, len(self.rows) - TESTED, next=ASKED).index),
            "margin sampling": self.labels_needed(self.by_margin),
            **self.with_unknown_intents(),
        }

    def by_batch(self, known: Bools) -> Iterable[tuple[Ints, str]]:
        batches = self.inbox(known).groupby("batch", sort=False)
        return [(batch.index[:SHEET], batch["suggestion"].iloc[0]) for _, batch in batches]

    def by_similarity(self, known: Bools) -> Iterable[tuple[Ints, str]]:
        while len(left := np.flatnonzero(~known)):
            yield left[np.argsort(self.vectors[left] @ -self.vectors[left[0]])[:SHEET]], ""

    def actions(self, sheets: Callable[[Bools], Iterable[tuple[Ints, str]]]) -> float:
        """A sheet costs one action, another if its label has to be picked, and two for each query that differs."""
        known, total = self.rows < 250, 0
        count = np.count_nonzero(~known)
        while not known.all():
            goal = known.sum() + RELEARN_AFTER
            for rows, suggestion in sheets(known):
                most = np.unique(self.truth[rows], return_counts=True)[1].max()
                total += 1 + ((self.truth[rows] == suggestion).sum() < most) + 2 * (len(rows) - most)
                known[rows] = True
                if known.sum() >= goal:
                    break
        return total / count

    def by_margin(self, known: Bools, model: LogisticRegression) -> Ints:
        left = np.flatnonzero(~known[:-TESTED])
        second, first = np.sort(model.predict_proba(self.vectors[left]))[:, -2:].T
        return left[np.argsort(first - second)[:ASKED]]

    def labels_needed(self, choose: Callable[[Bools, LogisticRegression], Ints]) -> float:
        def fitted(known: Bools) -> LogisticRegression:
            return LogisticRegression(C=100, max_iter=400).fit(self.vectors[known], self.truth[known])

        def accuracy(model: LogisticRegression) -> float:
            return model.score(self.vectors[-TESTED:], self.truth[-TESTED:])

        goal, known, before = accuracy(fitted(self.rows < 1000)), self.rows < ASKED, 0.0
        while (now := accuracy(model := fitted(known))) < goal and known.sum() < 1500:
            before, known[choose(known, model)] = now, True
        return np.interp(goal, [before, now], [known.sum() - ASKED, known.sum()])

    def with_unknown_intents(self) -> dict[str, float]:
        intents = sorted(set(self.truth) - {CATCH_ALL})
        withheld = set(self.random.choice(intents, len(intents) // 5, replace=False))
        is_unknown = self.data["label"].isin({*withheld, CATCH_ALL}).to_numpy()
        known = (self.rows % 2 == 0) & ~is_unknown

        def discovered(groups: list[Ints]) -> float:
            counts = [self.data["label"][rows].value_counts() for rows in groups[: 2 * len(withheld)]]
            pure = {one.index[0] for one in counts if one.sum() >= 5 and one.iloc[0] >= 0.7 * one.sum()}
            return len(pure & withheld) / len(withheld)

        def confident(inbox: pd.DataFrame, note: str) -> dict[str, float]:
            sure = inbox["suggestion"][inbox["status"] == "confident"]
            share = (~is_unknown[sure.index]).sum() / (~is_unknown[inbox.index]).sum()
            return {f"right{note}": (sure == self.truth[sure.index]).mean(), f"confident{note}": share}

        left = pd.DataFrame(index=(rows := np.flatnonzero(~known)))
        left["nearness"] = (self.vectors[rows] @ self.vectors[known].T).max(axis=1)
        left["cluster"] = HDBSCAN(8, copy=True).fit_predict(PCA(20, random_state=0).fit_transform(self.vectors[rows]))
        clusters = sorted(left.query("cluster >= 0").groupby("cluster"), key=lambda one: one[1]["nearness"].mean())
        inbox, is_wrong = self.inbox(known), self.random.random(len(known)) < 0.05
        noisy = np.where(is_wrong, self.random.choice(self.truth[known], len(known)), self.truth)
        new = inbox[inbox["status"] == "new"].groupby("batch", sort=False)
        return {
            "discovered": discovered([batch.index for _, batch in new]),
            "HDBSCAN": discovered([cluster.index for _, cluster in clusters]),
            **confident(inbox, ""),
            **confident(self.inbox(known, labels=noisy), ", 5% of labels wrong"),
        }


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True)
@click.option("--encoder", default="", help="A sentence encoder, if not the language's.")
def main(files: tuple[Path, ...], seed: int, encoder: str) -> None:
    warnings.filterwarnings("ignore", "The number of unique classes")  # scikit-learn's, on the first 100 labels
    print(pd.DataFrame({path.stem: Simulation(path, seed, encoder).figures() for path in files}).round(3))


if __name__ == "__main__":
    main()
