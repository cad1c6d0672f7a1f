"""Readable names for batches, from their templates and key words."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Ints, pair_counts
from ls_tempura.language.words import Words

# These are judgements of what reads well.
_KEY_WORDS = 3
_RAREST = 0.1  # the share of a batch's texts that a key word must exceed
_TYPICAL = 0.5  # the share of a batch's texts that a template must exceed to name it
_LONGEST = 60  # characters


class Namer:
    def __init__(self, words: Words, templates: np.ndarray) -> None:
        """`templates` holds the template that each distinct text is shown under."""
        self._strings, self.templates = words.strings, templates
        rows = words.rows["text"] > 0
        pairs, shape = (words.text_of[rows], words.rows["text"][rows]), (len(words.texts), len(words.strings))
        self._having: sparse.csr_array = pair_counts(*pairs, shape).sign()
        self._overall = self._having.sum(axis=0) / len(words.texts)
        self._is_stop = np.bincount(pairs[1], words.rows["stop"][rows], shape[1]) > 0

    def name(self, texts: Ints, status: str, suggestion: str) -> str:
        """Such as `card_arrival: card, arrived`, with a question mark after an uncertain suggestion."""
        if status == "outlier":
            return "outliers"
        parts = suggestion + "?" * (status == "uncertain"), self.topic(texts, not suggestion)
        return ": ".join(filter(None, parts)) or "no words"

    def topic(self, texts: Ints, required: bool = True) -> str:
        """The template of most of these texts if it has their first key word, or else their key words."""
        words = self._key_words(texts, required)
        [(template, count)] = Counter(self.templates[texts].tolist()).most_common(1)
        is_typical = count > _TYPICAL * len(texts) and words and words[0] in template.split()
        return template if is_typical and len(template) <= _LONGEST else ", ".join(words)[:_LONGEST].strip()

    def _key_words(self, texts: Ints, required: bool) -> list[str]:
        """The content words that recur in these texts and are rare elsewhere. If `required`, others can stand in."""
        words, counts = np.unique(self._having[texts].indices, return_counts=True)
        best = np.argsort(-counts * np.log1p(counts / len(texts) / self._overall[words]), kind="stable")
        telling = best[~self._is_stop[words[best]]]
        recurring = telling[counts[telling] > max(1, _RAREST * len(texts))]
        chosen = next((one for one in (recurring, telling, best) if len(one)), best) if required else recurring
        return [self._strings[word] for word in words[chosen[:_KEY_WORDS]]]


def made_unique(names: Iterable[str]) -> Iterator[str]:
    """The names, with a number after each repeat."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"
