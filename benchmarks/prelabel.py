"""How often `serve --prelabel` guesses on new queries, and how often it is then right.

    python benchmarks/prelabel.py LABELLED.csv...

Projects of several sizes have 5% of their labels redrawn at random. Guesses are scored on 3,000 other rows.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import ls_tempura
from ls_tempura.analysis.analysis import results_of
from ls_tempura.audit.prelabel import fit_prelabeller

SIZES = (300, 1000, 3000, 10_000)
HELD_OUT = 3000


def trial(project: pd.DataFrame, new: pd.DataFrame) -> str:
    rng = np.random.default_rng(0)
    noisy = project["label"].mask(rng.random(len(project)) < 0.05, rng.choice(project["label"], len(project)))
    analysis = ls_tempura.analyze(project.assign(label=noisy))
    prelabeller = fit_prelabeller(
        analysis.corpus, results_of(analysis).text_index.vectors, results_of(analysis).judgement
    )
    texts = new["text"].tolist()
    guesses = prelabeller.guess(texts, results_of(analysis).text_index.language.embed(texts))
    right = [guess[0] == label for guess, label in zip(guesses, new["label"], strict=True) if guess]
    return f"{np.mean(right):.1%} of {len(right) / len(new):.0%}" if right else "abstains"


def main(paths: list[Path]) -> None:
    for path in paths:
        data = pd.read_csv(path)[["text", "label"]].drop_duplicates("text").sample(frac=1, random_state=3)
        print(path.name, {size: trial(data.head(size), data.tail(HELD_OUT)) for size in SIZES})


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
