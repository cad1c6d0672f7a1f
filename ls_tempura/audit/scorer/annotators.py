"""What each annotator's record says about their labels."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ls_tempura.arrays import Bools, Floats, Ints
from ls_tempura.audit.scorer.labels import Strings
from ls_tempura.corpus.table import Corpus

_IMAGINED = 10  # average labels added to each record, so that a short one says little
_ROUNDS = 10


def votes_of(corpus: Corpus) -> pd.DataFrame:
    """Each `row`, `text`, `annotator` and `label`, as they were before any fix."""
    pairs = enumerate(zip(corpus.table["original_votes"].tolist(), corpus.table["votes"].tolist(), strict=True))
    cast = [(row, *vote) for row, (original, current) in pairs for vote in original or current]
    votes = pd.DataFrame(cast, columns=["row", "annotator", "label"]).astype({"row": int})
    return votes.assign(text=corpus.distinct.of_row[votes["row"]])


def record(doubts: Floats, groups: Ints) -> Floats:
    """For each label, how much more its group's other labels are doubted than all are, in log-odds."""
    mean = float(np.clip(doubts.mean(), 1e-6, 1 - 1e-6))
    others = np.bincount(groups, doubts)[groups] - doubts
    rates = (others + _IMAGINED * mean) / (np.bincount(groups)[groups] - 1 + _IMAGINED)
    return np.log(rates / (1 - rates) * (1 - mean) / mean)


def consensus(
    corpus: Corpus, reviewed: Bools, chances: Callable[[Ints, Strings], Floats]
) -> dict[int, dict[str, float]]:
    """For each text that several people labelled, the probability of each label that they gave.

    `chances` says how well texts fit labels. Where a row was `reviewed`, its label is taken for the truth.
    """
    votes = votes_of(corpus)
    votes = votes[votes.groupby("text")["annotator"].transform("nunique") > 1]
    if not len(votes):
        return {}
    options = votes.groupby(["text", "label"]).size().index
    settled = set(zip(corpus.distinct.of_row[reviewed], corpus.table["label"][reviewed], strict=True))
    prior = chances(*(options.get_level_values(level).to_numpy() for level in (0, 1))) + 1e-3
    found: dict[int, dict[str, float]] = {}
    posterior = _dawid_skene(votes, pd.Series(np.where(options.isin(settled), 1e6, prior), options))
    for (text, label), chance in zip(options, posterior.tolist(), strict=True):
        found.setdefault(text, {})[label] = chance
    return found


def _dawid_skene(votes: pd.DataFrame, prior: pd.Series) -> Floats:
    """The posterior of each (text, label) that got a vote, from its `prior` and each annotator's confusion matrix.

    A matrix is shrunk toward its annotator's accuracy, and leaves out the vote that it weighs.
    """
    options = prior.index.to_frame(index=False).rename(columns={"label": "truth"}).reset_index(names="option")
    votes = votes[["text", "annotator", "label"]].drop_duplicates().sort_values(["text", "annotator", "label"])
    pairs = votes.merge(options)
    option, text = pairs["option"].to_numpy(), options["text"].to_numpy()
    keys = ["annotator"], ["annotator", "truth"], ["annotator", "truth", "label"], ["truth"], ["truth", "label"]
    person, their_class, their_cell, any_class, any_cell = (pairs.groupby(key).ngroup().to_numpy() for key in keys)
    right, rivals = (pairs["label"] == pairs["truth"]).to_numpy(), max(options["truth"].nunique() - 1, 1)

    def others(groups: Ints, values: Floats) -> Floats:
        return np.bincount(groups, values)[groups] - values

    chances = np.bincount(option, right) * 1.0
    for _ in range(_ROUNDS):
        chances /= np.bincount(text, chances)[text]
        weights = chances[option]
        hits, misses = weights * right, weights * ~right
        overall = (hits.sum() + _IMAGINED) / (weights.sum() + _IMAGINED + 1)
        accuracy = (others(person, hits) + _IMAGINED * overall) / (others(person, weights) + _IMAGINED)
        mistake = (others(any_cell, misses) + _IMAGINED / rivals) / (others(any_class, misses) + _IMAGINED)
        usual = np.where(right, accuracy, (1 - accuracy) * mistake)
        likelihood = (others(their_cell, weights) + _IMAGINED * usual) / (others(their_class, weights) + _IMAGINED)
        logits = np.bincount(option, np.log(likelihood)) + np.log(prior.to_numpy())
        chances = np.exp(logits - pd.Series(logits).groupby(text).transform("max").to_numpy())
    return chances / np.bincount(text, chances)[text]
