"""What the statistics make of each row's label, before any rule about duplicates, votes or verdicts."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from ls_tempura.arrays import Bools, Floats, Ints
from ls_tempura.corpus.table import Corpus

LEAST_TEXTS = 5
"""A label is judged, and suggested, only if this many different texts have it."""

_MOSTLY_SINGLE = 0.2  # with a smaller share of sets of several labels, a label can also be judged as swapped
_SURE = 3.0  # log-odds up to which the model's own are about right; beyond, they grow only as their logarithm


class Opinion(NamedTuple):
    """One entry a row."""

    wrong: Floats
    """The probability that the label is wrong."""
    better: list[str]
    """The likeliest other label cell; empty when the query fits no label."""
    held_out: list[str]
    notes: tuple[str, ...]


def form_opinion(corpus: Corpus, vectors: Floats) -> Opinion:
    """Learn from all the labels, and judge each without sight of itself."""
    text = corpus.distinct.of_row
    cell, cells = pd.factorize(corpus.table["label"], sort=True)
    sets = [corpus.split(labels) for labels in cells]
    names = np.array(sorted({name for labels in sets for name in labels}), object)
    has = np.array([np.isin(names, labels) for labels in sets], bool).reshape(len(sets), len(names))[cell]
    given, trusted = _shares(has, text, corpus.table["trusted"].to_numpy(bool), len(vectors))
    judged = (given > 0).sum(axis=0) >= LEAST_TEXTS
    outvoted = np.abs(given[text] - has).max(axis=1, initial=0).astype(float)  # all that can be said of a rare label
    if judged.sum() < 2:
        return Opinion(outvoted, [""] * len(text), [""] * len(text), (_too_few(names),))

    from ls_tempura.audit import multi_label, single_label
    from ls_tempura.audit.signals import Signals

    labelled, several = given.sum(axis=1) > 0, np.bincount(text[has.sum(axis=1) > 1], minlength=len(given)) > 0
    odds: Floats = np.zeros(len(text))
    better, held_out = np.zeros_like(has), np.zeros(given.shape, bool)
    with threadpool_limits(1):  # on a busy machine, BLAS threads spend most of their time waiting for each other
        signals = Signals(corpus.distinct.keys, vectors, labelled, {*single_label.ROUNDS, *multi_label.ROUNDS})
        if several.sum() < _MOSTLY_SINGLE * labelled.sum():
            shares = given / given.sum(axis=1, keepdims=True).clip(1) if several.any() else given
            beliefs = single_label.believe(signals, shares, trusted)
            odds, better = _doubt_labels(beliefs.truth[text], beliefs.junk[text], has, judged)
            held_out = _likeliest(beliefs.held_out)
        if several.any():
            chances, truth = multi_label.believe(signals, given, trusted)
            set_odds, sets_better = _doubt_sets(truth[text], has, judged)
            better, odds = np.where((set_odds > odds)[:, None], sets_better, better), np.maximum(odds, set_odds)
            held_out = _likeliest(chances) | (chances > 0.5)

    def spell(chosen: Bools) -> list[str]:
        return [corpus.label_sep.join(names[row]) for row in chosen]

    wrong = np.where(has @ judged, _calibrate(odds), outvoted)
    return Opinion(wrong, spell(better), spell(held_out[text]), _too_rare(names[~judged]))


def _shares(has: Bools, text: Ints, trusted: Bools, count: int) -> tuple[Floats, Bools]:
    """Each label's share of a text's rows, and which texts are trusted. A trusted row silences its repeats."""
    labelled = has.any(axis=1)
    confirmed = np.bincount(text[trusted & labelled], minlength=count) > 0
    voting = labelled & (trusted | ~confirmed[text])
    shares = np.zeros((count, has.shape[1]), np.float32)
    np.add.at(shares, text[voting], has[voting].astype(np.float32))
    shares /= np.bincount(text[voting], minlength=count).clip(1)[:, None]
    return shares, confirmed


def _doubt_labels(truth: Floats, junk: Floats, has: Bools, judged: Bools) -> tuple[Floats, Bools]:
    """The odds against each row's label, and the best other one, which junk lacks."""
    others = truth * (judged & ~has)
    odds = others.sum(axis=1, dtype=float) / (truth * has).sum(axis=1, dtype=float).clip(1e-30)
    return (odds + junk) / (1 - junk.astype(float)), _likeliest(others) & (junk <= 0.5)[:, None]


def _doubt_sets(truth: Floats, has: Bools, judged: Bools) -> tuple[Floats, Bools]:
    """The odds that some label of each row is missing or surplus, and the set with those put right."""
    doubts = (np.abs(truth - has) * judged).clip(max=1 - 1e-12)
    odds = doubts / (1 - doubts)
    # The set is doubted by its weakest label: faint doubts about many labels add up to no remedy.
    return odds.max(axis=1), has ^ (_likeliest(odds) | (odds > 1))


def _likeliest(chances: Floats) -> Bools:
    return np.arange(chances.shape[1]) == chances.argmax(axis=1, keepdims=True)


def _calibrate(odds: Floats) -> Floats:
    """A probability in the same order as the odds, which never rounds to 1."""
    logits = np.log(odds, out=np.full(len(odds), -np.inf), where=odds > 0)
    return expit(np.where(logits > 0, _SURE * np.arcsinh(logits / _SURE), logits))


def _too_few(names: np.ndarray) -> str:
    if not len(names):
        return "No query has a label, so no label was judged."
    return (
        f"Judging labels takes two that have {LEAST_TEXTS} different queries each, "
        "so only duplicates and disagreements are flagged."
    )


def _too_rare(names: np.ndarray) -> tuple[str, ...]:
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    return (f"Labels with fewer than {LEAST_TEXTS} different queries were not judged: {listed}.",) if listed else ()
