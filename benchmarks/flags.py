"""Plant wrong labels in hard cuts of public data, and score our flags beside cleanlab's.

    python benchmarks/flags.py DATA_FOLDER [--seed N] [--rows N] [--no-peer]

The folder holds banking77.csv, clinc150.csv, snips.csv, nlupp.csv and massive-errors.csv, each with `text,label`
(the last also with `is_error`), and nq.csv with `text`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from ls_tempura.audit.judgement import judge
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import text_key, tidy
from ls_tempura.language.models import Language

SCORES = ("self_confidence", "normalized_margin")
FORMS = {
    "open question": "what|what's|whats|when|where|who|why|which|how",
    "closed question": "is|are|am|do|does|did|will|have|has|should|was",
    "request": "can|could|would|please",
    "statement": "i|i'm|i'd|i've|my",
}


def embed(texts: pd.Series | list[str]) -> np.ndarray:
    return Language().embed([tidy(text) for text in texts])


class Cases:
    """Tables of `text`, `label` (as given to the detector) and `truth`."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.rng = folder, np.random.default_rng(seed)

    def read(self, name: str, classes: int | None = None) -> pd.DataFrame:
        data = pd.read_csv(self.folder / f"{name}.csv", keep_default_na=False)
        data = data[~data.text.map(text_key).duplicated()].sample(frac=1, random_state=self.rng)
        return data[data.label.isin(data.label.unique()[:classes])] if classes else data

    def spoil(self, data: pd.DataFrame, rate: float = 0.05, run: int = 1) -> pd.DataFrame:
        """Give runs of nearest siblings one wrong label: a nearby class half of the time, else any row's."""
        names, truth = np.unique(data.label, return_inverse=True)
        vectors, given = embed(data.text), truth.copy()
        centres = normalize(np.eye(len(names))[truth].T @ vectors)
        nearby = np.argsort(-centres @ centres.T)[:, 1:4]
        while (given != truth).mean() < rate:
            row = self.rng.integers(len(data))
            alike = np.flatnonzero(truth == truth[row])
            siblings = alike[np.argsort(-vectors[alike] @ vectors[row])[:run]]
            given[siblings] = self.rng.choice(nearby[truth[row]] if self.rng.random() < 0.5 else truth)
        return pd.DataFrame({"text": data.text.to_numpy(), "label": names[given], "truth": names[truth]})

    def spoil_templates(self, data: pd.DataFrame, rows: int, share: float) -> pd.DataFrame:
        """A small project with one template of 10 to 20 like-labelled queries, some given the same wrong label."""
        groups = data.groupby([data.text.str.lower().str.split().str[:4].str.join(" "), "label"])
        large = [group for _, group in groups if len(group) >= 10]
        template = large[self.rng.integers(len(large))].head(self.rng.integers(10, 21))
        others = data.label[data.label != template.label.iloc[0]].unique()
        others = self.rng.choice(others, min(len(others), 4 + rows // 60), replace=False)
        rest = data.drop(template.index)
        rest = rest[rest.label.isin([template.label.iloc[0], *others])].head(rows - len(template))
        project = pd.concat([template, rest], ignore_index=True)[["text", "label"]].assign(truth=lambda p: p.label)
        project.loc[: (share if share >= 1 else int(share * len(template))) - 1, "label"] = others[0]
        return project

    def spoil_sets(self, data: pd.DataFrame) -> pd.DataFrame:
        """Drop a label from 2.5% of the sets and add one to 2.5%."""
        sets = [set(cell.split("|")) for cell in data.label]
        truth, pool = ["|".join(sorted(labels)) for labels in sets], data.label.str.split("|").explode().to_numpy()
        for labels, draw in zip(sets, self.rng.random(len(sets)), strict=True):
            if draw < 0.025 and len(labels) > 1:
                labels.remove(self.rng.choice(sorted(labels)))
            elif draw > 0.975:
                labels.add(self.rng.choice(pool))
        return pd.DataFrame({"text": data.text, "label": ["|".join(sorted(s)) for s in sets], "truth": truth})

    def __iter__(self) -> Iterator[tuple[str, list[pd.DataFrame]]]:
        banking, clinc, snips = self.read("banking77"), self.read("clinc150"), self.read("snips")
        in_scope, some = clinc[clinc.label != "oos"], self.read("banking77", 25).head(3000)
        yield "7 classes", [self.spoil(snips.head(3000))]
        yield "150 classes", [self.spoil(in_scope.head(3000))]
        rank = pd.factorize(banking.label)[0]
        yield "imbalance", [self.spoil(banking[banking.groupby("label").cumcount() < 600 / (1 + rank) ** 1.1])]
        first = clinc.text.str.split().str[0]
        form = np.select([first.str.fullmatch(words) for words in FORMS.values()], list(FORMS), "command")
        yield "labels by opening", [self.spoil(clinc.assign(label=form).head(3000))]
        me, you = (clinc.text.str.contains(rf"\b(?:{words})\b") for words in ("i|me|my", "you|your"))
        person = np.select([me & you, me, you], ["both", "speaker", "listener"], "nobody")
        yield "labels by pronoun", [self.spoil(clinc.assign(label=person).head(3000))]
        kept = in_scope[in_scope.label.isin(in_scope.label.unique()[:20])].head(2200)
        yield "catch-all", [self.spoil(pd.concat([kept, clinc[clinc.label == "oos"].head(800)]))]
        for run in 2, 5, 10:
            yield f"runs of {run}", [self.spoil(data, run=run) for data in (some, kept, snips.head(3000))]
        yield "300 rows", [self.spoil(self.read(name, 12).head(300)) for name in ["banking77", "clinc150", "snips"] * 2]
        for rate in 0, 0.01, 0.15:
            yield f"{rate:.0%} noise", [self.spoil(data, rate) for data in (some, kept, snips.head(3000))]
        junk = self.read("nq").head(60).assign(label=some.label.head(60).to_numpy(), truth="")
        yield "junk", [pd.concat([self.spoil(some, 0.02), junk])]
        for name, share in ("one", 1), ("two", 2), ("30%", 0.3):
            sizes = [(data, rows) for data in (banking, in_scope, snips) for rows in (100, 100, 200, 300, 1000)]
            yield f"{name} in a template", [self.spoil_templates(data, rows, share) for data, rows in sizes]
        sets = self.read("nlupp")
        yield "multi-label", [self.spoil_sets(sets[sets.label != ""]) for _ in range(6)]
        real = self.read("massive-errors")
        yield "real errors", [real.assign(truth=real.label.where(real.is_error == 0, ""))]

    def large(self, rows: int) -> pd.DataFrame:
        """CLINC150 with courtesies added, to reach any size."""
        data = self.read("clinc150")
        copies = [data.assign(text=start + data.text) for start in ("", "hi, ", "okay ", "hello there, ", "so ")]
        return self.spoil(pd.concat(copies).head(rows))


def ours(data: pd.DataFrame, label_sep: str) -> pd.DataFrame:
    corpus = Corpus.of({"text": data.text, "label": data.label}, label_sep=label_sep)
    vectors = embed(corpus.distinct.texts)
    judgement = judge(corpus, lambda: Similarities(corpus.distinct.keys, vectors, embed))
    columns = {"score": judgement.score, "flagged": judgement.kind != "", "suggestion": judgement.suggestion}
    return pd.DataFrame(columns)


def peer(data: pd.DataFrame) -> pd.DataFrame:
    """cleanlab's recipe for text, on the same vectors."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    labels, folds = pd.factorize(data.label)[0], KFold(5, shuffle=True, random_state=0)
    model = LogisticRegression(C=10, max_iter=400)
    held_out = cross_val_predict(model, embed(data.text), labels, cv=folds, method="predict_proba")
    flagged = find_label_issues(labels, held_out, n_jobs=1)
    score, margin = (1 - get_label_quality_scores(labels, held_out, method=method) for method in SCORES)
    return pd.DataFrame({"score": score, "margin": margin, "flagged": flagged})


def figures(found: pd.DataFrame, data: pd.DataFrame) -> dict[str, float]:
    wrong, flagged = (data.label != data.truth).to_numpy(), found.flagged.to_numpy()
    result = {"flags": flagged.sum()}
    if wrong.any():
        hits = (wrong & flagged).sum()
        result |= {"ap": average_precision_score(wrong, found.score), "p": hits / max(1, flagged.sum())}
        result["r"] = hits / wrong.sum()
        if "suggestion" in found and hits:
            result["fix"] = (found.suggestion.to_numpy() == data.truth.to_numpy())[wrong & flagged].mean()
    return result


def compare(name: str, projects: list[pd.DataFrame], with_peer: bool) -> dict[str, object]:
    """One row of figures, over all of a case's projects together."""
    data, label_sep = pd.concat(projects), "|" if name == "multi-label" else ""
    found = pd.concat([ours(project, label_sep) for project in projects])
    row = {"case": name, "rows": len(data), **figures(found, data)}
    if with_peer and not label_sep:
        theirs = figures(pd.concat(map(peer, projects)), data)
        row |= {f"peer_{figure}": value for figure, value in theirs.items()}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", type=int, help="instead of the hard cases, score one project of this size")
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()
    cases = Cases(args.folder, args.seed)
    chosen = [("large", [cases.large(args.rows)])] if args.rows else cases
    with threadpool_limits(1):
        table = pd.DataFrame([compare(name, projects, not args.no_peer) for name, projects in chosen])
    print(table.round(3).to_string(index=False, na_rep=""))


if __name__ == "__main__":
    main()
