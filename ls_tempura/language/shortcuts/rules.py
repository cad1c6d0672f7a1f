"""spaCy's attribute ruler, with each token test run once for each distinct word."""

from collections import defaultdict
from typing import Any

import numpy as np
from spacy.attrs import DEP, LEMMA, MORPH, POS, TAG
from spacy.matcher import Matcher
from spacy.pipeline import AttributeRuler
from spacy.tokens import Doc

from ls_tempura.language.tokens import Component, annotate, distinct_tokens, read

_READ = {"ORTH", "LOWER", "IS_SPACE", "TAG", "DEP", "POS"}
_WRITTEN = [TAG, DEP, POS, MORPH, LEMMA]


def component(part: Any) -> Component | None:
    """The faster version of a pipeline's component, or None if this shortcut does not apply to it."""
    if type(part) is not AttributeRuler:
        return None
    rules: list[Any] = part.patterns
    tests = [test for rule in rules for pattern in rule["patterns"] for test in pattern]
    is_plain = all(set(test) <= _READ for test in tests) and all(set(some) <= set(_WRITTEN) for some in part.attrs)
    return _Rules(part) if tests and is_plain else None


class _Rules:
    def __init__(self, ruler: Any) -> None:
        self.strings, self.matcher = ruler.vocab.strings, Matcher(ruler.vocab)
        self.rules = []
        """For each pattern, in order: the test of each of its words, which word it changes, and how."""
        for rule, changes in zip(ruler.patterns, ruler.attrs, strict=True):
            for pattern in rule["patterns"]:
                tests = [self._add(test) for test in pattern]
                columns = [_WRITTEN.index(attribute) for attribute in changes]
                self.rules.append(
                    (tests, range(len(tests))[rule["index"]], columns, np.array([*changes.values()], np.uint64))
                )

    def __call__(self, docs: list[Doc]) -> list[Doc]:
        words, place = distinct_tokens(docs, [TAG, DEP, POS])
        passes: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(len(words), bool))
        for test, word, _ in self.matcher(words, allow_missing=True):
            passes[test][word] = True
        table = read(docs, _WRITTEN)
        left = np.concatenate([np.arange(len(doc), 0, -1) for doc in docs])
        for tests, changed, columns, values in self.rules:
            if all(test in passes for test in tests):
                starts = np.flatnonzero(left >= len(tests))
                for shift, test in enumerate(tests):
                    starts = starts[passes[test][place[starts + shift]]]
                table[starts[:, None] + changed, columns] = values
        return annotate(docs, _WRITTEN, table)

    def _add(self, test: dict) -> int:
        name = repr(test)
        if name not in self.matcher:
            self.matcher.add(name, [[test]])
        return self.strings[name]
