"""How many findings come back on real labels, and on shuffled ones, where any about a group is a false alarm.

    python benchmarks/findings.py LABELLED.csv...

Shuffled runs also get shuffled predictions, three annotators at random, and a fifth of their labels removed at random.
They should get only `unpredictable` and `thin_labels`, which are true of them.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import ls_tempura
from ls_tempura.analysis.analysis import reanalysed
from ls_tempura.corpus.table import Vote

ROWS = 5000
SHUFFLES = 3


def main(paths: list[Path]) -> None:
    for path in paths:
        analysis = ls_tempura.analyze(pd.read_csv(path).sample(frac=1, random_state=0).head(ROWS))
        print(path.name, "as it is:", analysis.findings()["kind"].value_counts().to_dict())
        for seed in range(SHUFFLES):
            rng = np.random.default_rng(seed)
            labels, predictions = (rng.permutation(analysis.corpus.table["label"]) for _ in range(2))
            labels[rng.random(len(labels)) < 0.2] = ""
            votes = [(Vote(str(rng.integers(3)), label),) if label else () for label in labels]
            corpus = replace(analysis.corpus.assign(label=labels, prediction=predictions, votes=votes), model="random")
            print(path.name, "shuffled:", reanalysed(analysis, corpus).findings()["kind"].value_counts().to_dict())


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
