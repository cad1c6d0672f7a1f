"""Minimal pairs: a real query, and the same with the one word that gives it a label that is confused with its own."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from ls_tempura.diagnostics.cues import Cues, replaced
from ls_tempura.diagnostics.seeds import Draft, SeedQueries

# These two are judgements, checked by reading sets from BANKING77.
_APART = 8  # a word tells two labels apart if one uses it this many times as often
_COMMON = 0.1  # and in at least this share of its texts


def twins(seeds: SeedQueries, cues: Cues, label: int) -> Iterator[Draft]:
    """New queries of a label, each made from a query of another label that is near it. The nearest come first."""
    words, name = cues.words.rows["text"], cues.names[label]
    fillers: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    for text in cues.texts(label):
        for at in cues.places(text):
            fillers[_context(cues, at)][words[at]] += 1
    origins = seeds.undisputed(np.flatnonzero(cues.rival == label))
    for text in origins[np.argsort(cues.margin[origins], kind="stable")].tolist():
        other = int(cues.names.searchsorted(seeds.labels.iat[text]))
        foreign = [at for at in cues.places(text) if _is_foreign(cues, at, other, label)]
        if len(foreign) != 1 or not _tells(cues, words[foreign[0]], other, label):
            continue
        for word, _ in fillers[_context(cues, foreign[0])].most_common():
            if _tells(cues, word, label, other) and word not in words[cues.places(text)]:
                yield Draft(replaced(cues.words, {foreign[0]: cues.words.strings[word]}), name, "", text)
                break


def _context(cues: Cues, at: int) -> tuple[int, ...]:
    """What a replacement must share: the tag, the two words before it and the one after."""
    rows = cues.words.rows
    return (
        rows["text"][at - 2] * bool(rows["text"][at - 1]),
        rows["text"][at - 1],
        rows["tag"][at],
        rows["text"][at + 1],
    )


def _is_foreign(cues: Cues, at: int, own: int, label: int) -> bool:
    """Whether a word of a text of the label `own` would be out of place in one of `label`."""
    word, is_stop = cues.words.rows[at][["text", "stop"]].tolist()
    return _tells(cues, word, own, label) or not (is_stop or cues.counts(label)[word])


def _tells(cues: Cues, word: int, label: int, other: int) -> bool:
    share, others = (cues.counts(one)[word] / cues.sizes[one] for one in (label, other))
    return bool(share >= max(_COMMON, _APART * others) and cues.counts(label)[word] > 1)
