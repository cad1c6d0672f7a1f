"""What makes a pattern readable in a list: a typical query, and the commonest words of each slot."""

from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Ints
from ls_tempura.language.units import Form
from ls_tempura.templates.matcher import Matcher
from ls_tempura.templates.notation import Pattern, Slot

WORDS = 3  # for each slot


class Illustration(NamedTuple):
    example: int
    """The number of a distinct text."""
    slot_words: str
    """Such as "$VERB: play, hear; $NOUN: jazz, news, rock"."""


def illustrate(pattern: Pattern, texts: Ints, matcher: Matcher, repeats: Ints) -> Illustration:
    """For a pattern with these members. The example is a short and frequent one, with common words in its slots."""
    units, slots = matcher.units, []
    characters = units.words.rows["end"][units.last[texts] - 1]
    typical = np.log(repeats[texts]) - np.sqrt(characters) / 2
    for term, holders, starts, _ in matcher.captures(pattern, texts):
        if isinstance(term, Slot) and len(holders):
            words, word = np.unique(units.forms[Form.TEXT][units.head[starts]], return_inverse=True)
            counts = np.bincount(word, repeats[holders])
            typical[texts.searchsorted(holders)] += counts[word] / counts.max()
            commonest = words[np.argsort(-counts, kind="stable")[:WORDS]].tolist()
            slots.append(f"{term}: {', '.join(units.strings[number] for number in commonest)}")
    return Illustration(int(texts[typical.argmax()]), "; ".join(slots))
