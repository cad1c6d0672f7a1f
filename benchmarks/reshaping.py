"""Whether grab bags are found, and whether the report's before and after tells the truth.

    python benchmarks/reshaping.py FILE.csv...

A file with `true_label` tests the report. Its first flags are answered in three ways, and the change that the report
states is set against the change on the true labels. In any other file, random pairs of labels are merged.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import ls_tempura
from ls_tempura.analysis.analysis import results_of
from ls_tempura.arrays import pair_counts
from ls_tempura.audit.grab_bags import grab_bags
from ls_tempura.exports.report.before_after import before_after
from ls_tempura.inbox.guesses import leave_one_out

ROWS = 4000
MERGES = 30
REVIEWED = 0.15


def merged_labels(name: str, table: pd.DataFrame) -> None:
    analysis, (codes, labels) = ls_tempura.analyze(table[["text", "label"]]), pd.factorize(table["label"])
    vectors, of_row = results_of(analysis).text_index.vectors, analysis.corpus.distinct.of_row

    def bags(labelled: np.ndarray) -> dict[int, list[np.ndarray]]:
        return grab_bags(pair_counts(labelled, of_row, (len(labels), len(vectors))).sign(), vectors)

    rng, right = np.random.default_rng(0), []
    for one, other in (rng.choice(len(labels), 2, replace=False) for _ in range(MERGES)):
        if groups := bags(np.where(codes == other, one, codes)).get(one):
            counts = [np.bincount(codes[np.isin(of_row, texts)]) for texts in groups]
            right.append(sum(map(max, counts)) / sum(map(sum, counts)))
    print(
        f"{name}: {len(bags(codes))} of {len(labels)} labels are grab bags as they are. {len(right)} of {MERGES} "
        f"merged pairs are found, and their groups are {np.mean(right):.0%} pure."
    )


def stated_change(name: str, table: pd.DataFrame) -> None:
    table = table.drop_duplicates("text").reset_index(drop=True)
    analysis = ls_tempura.analyze(table[["text", "label"]])
    corpus, space = analysis.corpus, results_of(analysis).text_index.space
    given, queue = table["label"].to_numpy(object), analysis.flags(all=True).head(round(REVIEWED * len(table)))
    truth = leave_one_out(corpus.assign(label=table["true_label"]), space)[0]
    answers = {
        "by the true labels": table["true_label"][queue.index],
        "by taking every suggestion": queue["suggestion"].where(queue["suggestion"] != "", queue["label"]),
        "at random": np.random.default_rng(0).choice(given, len(queue)),
    }
    for way, answer in answers.items():
        fixed = given.copy()
        fixed[queue.index] = answer
        then, now = ((leave_one_out(corpus.assign(label=one), space)[1] == truth).mean() for one in (given, fixed))
        stated = 100 * before_after(corpus.assign(label=fixed), given, space).overall.select_dtypes("number")
        change, low, high = stated.loc["unchanged", ["change", "change_low", "change_high"]]
        print(
            f"{name}, {way}: true {100 * (now - then):+.1f}, stated {change:+.1f} ({low:+.1f} to {high:+.1f}), "
            f"circular {stated.loc['all', 'change']:+.1f}"
        )


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        rows = pd.read_csv(path).sample(frac=1, random_state=0).head(ROWS)
        (stated_change if "true_label" in rows else merged_labels)(path.name, rows)
