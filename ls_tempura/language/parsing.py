"""Runs a spaCy pipeline."""

import re
from collections.abc import Collection

import spacy
from spacy.tokens import Doc, Span
from thinc.api import use_ops
from threadpoolctl import threadpool_limits

from ls_tempura.errors import TempuraError
from ls_tempura.language import casing, shortcuts
from ls_tempura.language.extraction import extract_words
from ls_tempura.language.packing import pack
from ls_tempura.language.pipelines import Pipeline

MAX_CHARACTERS = 5000
"""The rest of a longer text is not parsed. The limit is a judgement, and bounds the time that one text can take."""

_NOTATION_MARKS = re.compile(r'([()|"{}]|\.{3,})')


class Parser:
    """A loaded pipeline."""

    def __init__(self, pipeline: Pipeline, shortcut_names: Collection[str] = shortcuts.NAMES) -> None:
        self.name, is_default = pipeline.name, pipeline.name == casing.PIPELINE
        try:
            with use_ops("numpy", use_blis=False):  # NumPy's own BLAS is faster
                # The list of known strings takes half of the loading time, and the default pipeline never reads it.
                self.nlp = spacy.load(pipeline.folder, exclude=["strings"] if is_default else [])
            self._annotate = shortcuts.checked(self.nlp, shortcut_names)
        except Exception as error:  # a pipeline may need any library, and fail in any way
            cause = str(error).strip().partition("\n")[0][:200]
            raise TempuraError(
                f"Cannot load the pipeline in {pipeline.folder} ({cause}). Repair it, or set --model, if only to none."
            ) from error
        self.recaser = casing.Recaser.load() if is_default else None

    @threadpool_limits.wrap(1)
    def parse(self, texts: list[str]) -> list[bytes]:
        """Parse the texts, and return each one's words as `pack` encodes them."""
        docs = self._run([_without_all_caps(text[:MAX_CHARACTERS]) for text in texts])
        if not all(doc.has_annotation("POS") for doc in docs):
            raise TempuraError(
                f"The pipeline {self.name} gives no parts of speech. Set --model to one that does, or none."
            )
        if self.recaser:
            recased = self.recaser.recase(docs)
            for place, doc in zip(recased, self._run(list(recased.values())), strict=True):
                doc.set_ents(_merged_entities(docs[place], doc))
                docs[place] = doc
        else:
            for doc in docs:
                doc.set_ents([entity for entity in doc.ents if not _is_command(entity)])
        return [pack(list(extract_words(doc))) for doc in docs]

    def _run(self, texts: list[str]) -> list[Doc]:
        docs = list(map(self._tokenize, texts))
        worded = list(filter(len, docs))
        done = iter(self._annotate(worded) if worded else [])
        return [next(done) if len(doc) else doc for doc in docs]

    def _tokenize(self, text: str) -> Doc:
        """Tokenise as the pipeline does, and also split at the marks that are special in a pattern."""
        doc = self.nlp.make_doc(text)
        if not _NOTATION_MARKS.search(text):
            return doc
        with doc.retokenize() as retokenizer:
            for token in doc:
                pieces = list(filter(None, _NOTATION_MARKS.split(token.text)))
                if len(pieces) > 1:
                    retokenizer.split(token, pieces, [(token, place) for place in range(len(pieces))])
        return doc


def _without_all_caps(text: str) -> str:
    """Lower-case a text in all capitals, which misleads the pipeline more than one in lower case."""
    lowered = text.lower()
    return lowered if text.isupper() and " " in text and len(lowered) == len(text) else text


def _is_command(entity: Span) -> bool:
    """Pipelines that learnt from news take lower-case commands for names: "spiele musik", "gib mir"."""
    has_verb = any(token.pos_ in ("VERB", "AUX") for token in entity)
    return has_verb and entity.label_ in ("PER", "LOC", "ORG", "MISC") and entity.text.islower()


def _merged_entities(plain: Doc, recased: Doc) -> list[Span]:
    """The entities of the text as it was typed, and those that the restored capitals add or lengthen."""
    typed = plain.text
    spans = (recased.char_span(old.start_char, old.end_char, old.label, alignment_mode="expand") for old in plain.ents)
    kept = [span for span in spans if span]
    added = [
        new
        for new in recased.ents
        if new.text != typed[new.start_char : new.end_char] and not any(_cuts(new, old) for old in kept)
    ]
    return spacy.util.filter_spans([*kept, *added])  # the longest, and of equals the first


def _cuts(new: Span, old: Span) -> bool:
    return old.start < new.start < old.end or old.start < new.end < old.end
