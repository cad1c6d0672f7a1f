"""Extracts the words of a spaCy doc, with the annotations that templates and clusters need."""

from collections.abc import Iterable, Iterator

from spacy.tokens import Doc, Span, Token

from ls_tempura.language.packing import Word
from ls_tempura.language.words import BEGINS, INSIDE, OUTSIDE

_QUESTION_TAGS = {"WDT", "WP", "WP$", "WRB", "PWS", "PWAT", "PWAV"}
"""The tags of question words in English and German. Other languages mark them in their morphology."""


def extract_words(doc: Doc) -> Iterator[Word]:
    """The doc's words. Without a parser each is a root, and without a parser or a chunker none is in a noun chunk."""
    tokens = list(doc)
    kept = [token for token in tokens if not (token.is_punct or token.is_space or token.text == "|")]
    places = {token.i: place for place, token in enumerate(kept)}
    entity_edges = _edges(doc.ents, places)
    chunk_edges = _edges(doc.noun_chunks if doc.vocab.get_noun_chunks and doc.has_annotation("DEP") else (), places)
    heads = _heads([token.head.i for token in tokens], places)
    for place, (token, head) in enumerate(zip(kept, heads, strict=True)):
        text = " ".join(token.lower_.split())
        lemma = " ".join(token.lemma_.lower().split()) or text
        strings = (text, lemma, token.pos_, token.tag_, "ROOT" if head == place else token.dep_, token.ent_type_)
        extent = (token.idx, token.idx + len(token))
        yield strings, (head - place, *extent, entity_edges[place], chunk_edges[place], _asks(token), token.is_stop)


def _asks(token: Token) -> bool:
    if token.tag_ in _QUESTION_TAGS:
        return token.lower_ != "that"
    return "PronType=Int" in str(token.morph)


def _edges(spans: Iterable[Span], places: dict[int, int]) -> list[int]:
    """The IOB tag of each word."""
    edges = [OUTSIDE] * len(places)
    for span in spans:
        for nth, place in enumerate(places[i] for i in range(span.start, span.end) if i in places):
            edges[place] = INSIDE if nth else BEGINS
    return edges


def _heads(token_heads: list[int], places: dict[int, int]) -> Iterator[int]:
    """Each word's head, skipping punctuation. If the root is punctuation, the first word under it becomes the root."""
    stand_ins: dict[int, int] = {}
    for token, place in places.items():
        head = token_heads[token]
        while head not in places and token_heads[head] != head:
            head = token_heads[head]
        yield places[head] if head in places else stand_ins.setdefault(head, place)
