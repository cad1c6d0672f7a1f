"""Stands in for a pipeline where there is none. It finds words, numbers and stop words, and parses nothing."""

from contextlib import suppress

import spacy
from spacy.tokens import Doc

from ls_tempura.corpus.segmenting import segments
from ls_tempura.language.extraction import extract_words
from ls_tempura.language.packing import pack
from ls_tempura.language.parsing import MAX_CHARACTERS


class BlankParser:
    def __init__(self, code: str) -> None:
        self._vocab = spacy.blank("xx").vocab
        with suppress(ImportError):  # spaCy has no data for some languages
            self._vocab = spacy.vocab.create_vocab(code, spacy.util.get_lang_class(code).Defaults)

    def parse(self, texts: list[str]) -> list[bytes]:
        """Each text's words, as `pack` encodes them."""
        return [pack(list(extract_words(self._doc(text[:MAX_CHARACTERS])))) for text in texts]

    def _doc(self, text: str) -> Doc:
        words = list(segments(text))
        parts = ["NUM" if word[0].isdigit() else "X" for word in words]
        return Doc(self._vocab, words, [False] * len(words), pos=parts, tags=parts)
