"""Review data sets whose labels have real mistakes, with ls-tempura and with cleanlab.

    python -m benchmarks.real_errors FILE.csv... [--seed N] [--rows N] [--fit]

Each file has `text`, `label` and `true_label`. A simulated reviewer gives as many verdicts as there are errors, and at
least 100, in ten rounds. Both tools get the corrections after each round.

    ap, f1, p, r   of the ranking and the flags before any verdict
    found          the share of all errors that the reviewer meets
    bound, left    our estimate of the errors left over the truth, before any verdict and after two rounds
    in_range       the share of the later rounds in which our range holds the truth

A file with `id` and `annotator` also scores our label for each text against the majority vote. With --fit, the weights
of the signs of a systematic mistake are fitted on all sets but one, and scored on that one.
"""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_recall_fscore_support
from threadpoolctl import threadpool_limits

import ls_tempura
from benchmarks.flags import peer
from ls_tempura.analysis.analysis import reanalysed
from ls_tempura.audit.scorer import doubts

ROUNDS = 10


def sample(path: Path, rows: int, seed: int) -> pd.DataFrame:
    """One row for each text, without the labels that are too rare for cleanlab's folds."""
    data = pd.read_csv(path, dtype=str, keep_default_na=False).sample(frac=1, random_state=seed)
    data = data.drop_duplicates("text").head(rows)
    data = data[data["label"].map(data["label"].value_counts()) >= 10]
    data = data[data["true_label"].isin(data["label"])].reset_index(drop=True)
    return data[["text", "label", "true_label"]].assign(wrong=data["label"] != data["true_label"])


def rounds(data: pd.DataFrame) -> list[int]:
    return np.diff(np.linspace(0, max(100, data["wrong"].sum()), ROUNDS + 1).astype(int)).tolist()


def first_look(wrong: pd.Series, score: pd.Series, flagged: pd.Series) -> dict[str, float]:
    precision, recall, f1, _ = precision_recall_fscore_support(wrong, flagged, average="binary")
    return {"ap": average_precision_score(wrong, score), "f1": f1, "p": precision, "r": recall}


def with_cleanlab(data: pd.DataFrame) -> dict[str, float]:
    found, seen = peer(data), pd.Series(False, data.index)
    figures = first_look(data["wrong"], found["score"], found["flagged"])
    figures["ap"] = max(figures["ap"], average_precision_score(data["wrong"], found["margin"]))  # its better score
    for size in rounds(data):
        found = peer(data.assign(label=data["label"].mask(seen, data["true_label"]))) if seen.any() else found
        seen[found["score"][~seen].nlargest(size).index] = True
    return figures | {"found": seen[data["wrong"]].mean()}


def with_tempura(data: pd.DataFrame) -> dict[str, float]:
    """The verdicts go straight into the corpus's columns, as a source puts them there."""
    analysis, action, estimates = ls_tempura.analyze(data[["text", "label"]]), pd.Series(0, data.index), []
    queue, seen = analysis.flags(all=True).sort_index(), action > 0
    figures = first_look(data["wrong"], queue["score"], queue["kind"] != "")
    for size in rounds(data):
        estimates.append((analysis.status(), data["wrong"][~seen].sum()))
        order = analysis.flags(all=True).index
        action[order[~seen[order]][:size]] = action.max() + 1 + np.arange(size)
        seen = action > 0
        label, former = data["label"].mask(seen, data["true_label"]), data["label"].where(seen & data["wrong"], "")
        corpus = analysis.corpus.assign(label=label, former_label=former, action=action, trusted=seen)
        analysis = reanalysed(analysis, corpus)
    ratios = [status.left / truth for status, truth in estimates]
    held = [status.left_range[0] <= truth <= status.left_range[1] for status, truth in estimates if status.left_range]
    found = seen[data["wrong"]].mean()
    return figures | {"found": found, "bound": ratios[0], "left": ratios[2], "in_range": float(np.mean(held))}


def crowd(path: Path, seed: int) -> pd.DataFrame:
    """The accuracy of the majority vote, whose ties count as chance, and of our label, by votes for each text."""
    votes, table = pd.read_csv(path, dtype=str, keep_default_na=False).sample(frac=1, random_state=seed), {}
    truth = votes.groupby("id")["true_label"].first()
    for count in 3, 5, int(votes["id"].value_counts().max()):
        some = votes.groupby("id").head(count)
        majority = pd.Series({id: own.mode().eq(truth[id]).mean() for id, own in some.groupby("id")["label"]})
        queue = ls_tempura.analyze(some[["id", "text", "label", "annotator"]]).flags(all=True).set_index("id")
        ours = queue["suggestion"].where((queue["kind"] != "") & (queue["suggestion"] != ""), queue["label"])
        right = (ours == truth[ours.index]).astype(float).where(ours != "", majority)
        table[count] = {"majority": majority.mean(), "ours": right.mean()}
    return pd.DataFrame(table).rename_axis(columns="most votes")


def held_out_fits(sets: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """For each set, the weights that logistic regression finds on the others, and the average precision with them."""

    def ap(data: pd.DataFrame) -> float:
        queue = ls_tempura.analyze(data[["text", "label"]]).flags(all=True).sort_index()
        return float(average_precision_score(data["wrong"], queue["score"]))

    signs, table = {}, {}
    for name, data in sets.items():
        with mock.patch.object(doubts, "systematic_signs", wraps=doubts.systematic_signs) as spy:
            ap(data)
        signs[name] = pd.DataFrame(doubts.systematic_signs(*spy.call_args.args)).assign(set=name)
    for name, data in sets.items():
        others = [other for other in sets if other != name]
        features = pd.get_dummies(pd.concat([signs[other] for other in others]), columns=["set"]).to_numpy(float)
        wrong = pd.concat([sets[other]["wrong"] for other in others])
        say = np.concatenate([np.full(len(sets[other]), sets[other]["wrong"].sum() ** -0.5) for other in others])
        fit = LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(features, wrong, say)
        weights = fit.coef_[0, : -len(others)]
        with mock.patch.object(doubts, "SYSTEMATIC_WEIGHTS", weights):
            table[name] = {"ap": ap(data), **dict(enumerate(weights)), "least intercept": fit.coef_[0].min()}
    return pd.DataFrame(table).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    sets = {path.stem: sample(path, args.rows, args.seed) for path in args.files}
    if args.fit:
        print(held_out_fits(sets).round(3).to_string())
        return
    print(pd.DataFrame({name: {"rows": len(data), "errors": data["wrong"].sum()} for name, data in sets.items()}).T)
    for tool, review in ("ls-tempura", with_tempura), ("cleanlab", with_cleanlab):
        with threadpool_limits(1):
            table = pd.DataFrame({name: review(data) for name, data in sets.items()})
        print(table.assign(mean=table.mean(axis=1)).T.rename_axis(columns=tool).round(3).to_string(), flush=True)
    for path in args.files:
        if {"id", "annotator"} <= set(pd.read_csv(path, nrows=0)):
            print(path.stem, crowd(path, args.seed).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
