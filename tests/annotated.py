"""Texts whose parses are written out, so that a new model cannot move the tests of what comes after parsing.

A word is `text/POS` or `text/POS/lemma`; `~` before it means no space. `[ ]` hold a noun chunk and `{TYPE }` an entity.
Words depend on the last word of what holds them, or else on the first verb; `text/POS>n` depends on word n, from 0.
"""

import re
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np

from ls_tempura.analysis import analysis
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import text_key
from ls_tempura.language.words import BEGINS, INSIDE, STRING_FIELDS, WORD, Words

ASKING = {"what", "how", "who", "which"}
STOP = ASKING | {"the", "a", "my", "is", "was", "of", "to", "do", "i", "ca", "n't", "in"}


def read(annotated):
    """The plain text, and a dict of `WORD`'s fields for each word."""
    text, words, opened = "", [], {}
    for token in re.findall(r"[\[\]}]|\{\w+|[^\s\[\]}]+", annotated):
        if token[0] in "[{":
            opened[token[0]] = len(words), token[1:]
        elif token in "]}":
            first, entity = opened.pop("[" if token == "]" else "{")
            for at in range(first, len(words)):
                words[at]["entity_edge" if entity else "chunk_edge"] = BEGINS if at == first else INSIDE
                words[at]["entity"] = entity or words[at]["entity"]
                if words[at]["to"] is None and at < len(words) - 1:
                    words[at]["to"] = len(words) - 1
        else:
            glued, word, pos, lemma, to = re.fullmatch(r"(~?)(.+?)/([A-Z]+)(?:/([^>]+))?(?:>(\d+))?", token).groups()
            text += word if glued or not text else f" {word}"
            word = word.lower()
            words.append(
                {"text": word, "lemma": lemma or word, "pos": pos, "tag": pos, "entity": "", "to": to and int(to)}
                | {"start": len(text) - len(word), "end": len(text), "asks": word in ASKING, "stop": word in STOP}
            )
    root = next((at for at, word in enumerate(words) if word["pos"] in ("VERB", "AUX") and word["to"] is None), None)
    root = next(at for at, word in enumerate(words) if word["to"] is None) if root is None else root
    for at, word in enumerate(words):
        to = word.pop("to")
        word["head"] = (root if to is None else to) - at
        word["dep"] = "dep" if word["head"] else "ROOT"
    return text, words


@dataclass(frozen=True)
class Annotated:
    """Stands in for `Language`."""

    parses: dict = field(default_factory=dict)
    detected: None = None
    note = ""

    def is_english(self, progress=None):
        return True

    def fitted(self, keys):
        return self

    def parse(self, texts, progress=None):
        parses = [self.parses[text_key(text)] for text in texts]
        strings = sorted({"", *(word[name] for words in parses for word in words for name in STRING_FIELDS)})
        offsets = np.cumsum([0, *(len(words) + 1 for words in parses)])
        rows = np.zeros(offsets[-1], WORD)
        for first, words in zip(offsets, parses, strict=False):
            for at, word in enumerate(words, first):
                for name, value in word.items():
                    rows[name][at] = strings.index(value) if name in STRING_FIELDS else value
        return Words(texts, strings, rows, offsets, ("GPE", "MONEY", "ORG", "PERSON"))

    def parsing(self, texts, progress=None):
        return nullcontext(lambda: self.parse(texts))

    def embed(self, texts, progress=None):
        return np.eye(len(texts), dtype=np.float32)


def analysis_of(*annotated, slots=None, **columns):
    parsed = [read(one) for one in annotated]
    corpus = Corpus.of({"text": [text for text, _ in parsed], **columns}, model="m" if "prediction" in columns else "")
    return analysis.analysis_of(corpus, Annotated({text_key(text): words for text, words in parsed}), slots=slots)


def matching(analysis, pattern):
    return analysis.match(pattern)["text"].tolist()
