"""Runs a spaCy pipeline."""

import re

import spacy
from spacy.tokens import Doc, Span
from thinc.api import use_ops
from threadpoolctl import threadpool_limits

from ls_tempura.errors import TempuraError
from ls_tempura.language import casing, shortcuts
from ls_tempura.language.packing import pack
from ls_tempura.language.pipelines import Pipeline
from ls_tempura.language.reading import read_words

MAX_CHARACTERS = 5000
"""The rest of a longer text is not parsed."""

_NOTATION_MARKS = re.compile(r'([()|"{}]|\.{3,})')


class Parser:
    """A loaded pipeline."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.name, is_default = pipeline.name, pipeline.name == casing.PIPELINE
        try:
            with use_ops("numpy", use_blis=False):  # NumPy's own BLAS is faster
                # The list of known strings takes half of the loading time, and the default pipeline never reads it.
                self.nlp = spacy.load(pipeline.folder, exclude=["strings"] if is_default else [])
        except Exception as error:  # a pipeline may need any library, and fail in its way
            cause = str(error).strip().partition("\n")[0][:200]
            raise TempuraError(
                f"Cannot load the pipeline in {pipeline.folder} ({cause}). Repair it, or set --model to another."
            ) from error
        self.steps = shortcuts.steps(self.nlp)
        self.recaser = casing.Recaser.load() if is_default else None

    @threadpool_limits.wrap(1)
    def parse(self, texts: list[str]) -> list[bytes]:
        """Each text's words, packed."""
        docs = self._run([_unshouted(text[:MAX_CHARACTERS]) for text in texts])
        if not all(doc.has_annotation("POS") for doc in docs):
            raise TempuraError(f"The pipeline {self.name} gives no parts of speech. Set --model to one that does.")
        if self.recaser:
            recased = self.recaser.recase(docs)
            for place, doc in zip(recased, self._run(list(recased.values())), strict=True):
                doc.set_ents(_merged_entities(docs[place], doc))
                docs[place] = doc
        else:
            for doc in docs:
                doc.set_ents([entity for entity in doc.ents if not _is_command(entity)])
        return [pack(list(read_words(doc))) for doc in docs]

    def _run(self, texts: list[str]) -> list[Doc]:
        docs = list(map(self._tokenize, texts))
        if worded := list(filter(len, docs)):
            for step in self.steps:
                worded = step(worded)
        done = iter(worded)
        return [next(done) if len(doc) else doc for doc in docs]

    def _tokenize(self, text: str) -> Doc:
        """The pipeline's own tokens, further split wherever a pattern would be."""
        doc = self.nlp.make_doc(text)
        if not _NOTATION_MARKS.search(text):
            return doc
        with doc.retokenize() as retokenizer:
            for token in doc:
                pieces = list(filter(None, _NOTATION_MARKS.split(token.text)))
                if len(pieces) > 1:
                    retokenizer.split(token, pieces, [(token, place) for place in range(len(pieces))])
        return doc


def _unshouted(text: str) -> str:
    """Capitals throughout say as little as none, and mislead the pipeline more."""
    lowered = text.lower()
    return lowered if text.isupper() and " " in text and len(lowered) == len(text) else text


def _is_command(entity: Span) -> bool:
    """Pipelines that learnt from news take lower-case commands for names: "spiele musik", "gib mir"."""
    has_verb = any(token.pos_ in ("VERB", "AUX") for token in entity)
    return has_verb and entity.label_ in ("PER", "LOC", "ORG", "MISC") and entity.text.islower()


def _merged_entities(plain: Doc, recased: Doc) -> list[Span]:
    """The plain reading's entities, and those that the new capitals add or lengthen."""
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
