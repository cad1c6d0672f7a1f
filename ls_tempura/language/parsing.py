"""Runs a spaCy pipeline and reads each text's words off it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import spacy
from spacy.tokens import Doc, Span

from ls_tempura.language.packing import Word, pack
from ls_tempura.language.words import BEGINS, INSIDE, OUTSIDE

MAX_CHARACTERS = 5000
"""The rest of a longer text is not parsed."""

_NOTATION_MARKS = re.compile(r'[()|"{}]|\.{3,}')
_QUESTION_TAGS = {"WDT", "WP", "WP$", "WRB", "PWS", "PWAT", "PWAV"}


class Parser:
    """A loaded pipeline."""

    def __init__(self, folder: Path) -> None:
        self.nlp = spacy.load(folder)

    def parse(self, texts: list[str]) -> list[bytes]:
        """Each text's words, packed."""
        docs = (self._tokenize(text[:MAX_CHARACTERS]) for text in texts)
        return [pack(list(_words(doc))) for doc in self.nlp.pipe(docs, batch_size=128)]

    def _tokenize(self, text: str) -> Doc:
        """The pipeline's own tokens, further split wherever a pattern would be."""
        doc = self.nlp.make_doc(text)
        if not _NOTATION_MARKS.search(text):
            return doc
        with doc.retokenize() as retokenizer:
            for token in doc:
                pieces = [piece for piece in re.split(f"({_NOTATION_MARKS.pattern})", token.text) if piece]
                if len(pieces) > 1:
                    retokenizer.split(token, pieces, [(token, place) for place in range(len(pieces))])
        return Doc(doc.vocab, [token.text for token in doc], [bool(token.whitespace_) for token in doc])


def _words(doc: Doc) -> Iterator[Word]:
    tokens = list(doc)
    kept = [token for token in tokens if not (token.is_punct or token.is_space or token.text == "|")]
    places = {token.i: place for place, token in enumerate(kept)}
    entity_edges = _edges(doc.ents, places)
    chunk_edges = _edges(doc.noun_chunks, places)
    heads = _heads([token.head.i for token in tokens], places)
    for place, (token, head) in enumerate(zip(kept, heads, strict=True)):
        text, tag = token.lower_, token.tag_
        lemma = " ".join(token.lemma_.lower().split()) or text
        dep = "ROOT" if head == place else token.dep_
        strings = (text, lemma, token.pos_, tag, dep, token.ent_type_)
        extent = (token.idx, token.idx + len(token))
        asks = tag in _QUESTION_TAGS
        yield strings, (head - place, *extent, entity_edges[place], chunk_edges[place], asks, token.is_stop)


def _edges(spans: Iterable[Span], places: dict[int, int]) -> list[int]:
    edges = [OUTSIDE] * len(places)
    for span in spans:
        for nth, place in enumerate(places[i] for i in range(span.start, span.end) if i in places):
            edges[place] = INSIDE if nth else BEGINS
    return edges


def _heads(token_heads: list[int], places: dict[int, int]) -> Iterator[int]:
    """Each word's nearest ancestor that is a word. Under a root that is none, the first word takes over."""
    stand_ins: dict[int, int] = {}
    for token, place in places.items():
        head = token_heads[token]
        while head not in places and token_heads[head] != head:
            head = token_heads[head]
        yield places[head] if head in places else stand_ins.setdefault(head, place)
