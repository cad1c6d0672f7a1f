"""Faster ways to run the components of a spaCy pipeline on many short texts, with the same results.

Each shortcut applies only to a component that is built as in spaCy's own pipelines. `benchmarks/shortcuts.py` measures
them, and one that gains under a tenth is not worth keeping.
"""

import logging
from collections.abc import Collection
from functools import partial

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ls_tempura.language.shortcuts import convolutions, dependencies, entities, rules
from ls_tempura.language.tokens import Component

log = logging.getLogger(__name__)

_REPLACEMENTS = {"dependencies": dependencies.component, "entities": entities.component, "rules": rules.component}
NAMES = ("convolutions", *_REPLACEMENTS)

_PROBES = (
    "Bill Gates met Sir Elton John at the Bank of New York on 3 May 2020. Didn't he pay $20?",
    "how do i change my  card's pin, and why can't i see it",
    "Wie ist das Wetter in Frankfurt am Main? Ruf Angela Merkel an.",
    "x",
)
_ANNOTATIONS: list[int | str] = ["TAG", "POS", "MORPH", "LEMMA", "HEAD", "DEP", "SENT_START", "ENT_IOB", "ENT_TYPE"]


def checked(nlp: Language, names: Collection[str] = NAMES) -> Component:
    """The pipeline with these shortcuts if it agrees with spaCy on a few texts, and otherwise spaCy's own.

    The shortcuts use spaCy's internals, which any release may change.
    """
    expected = list(nlp.pipe(_PROBES))
    try:
        fast = with_shortcuts(nlp, names)
        if all(map(agree, fast(list(map(nlp.make_doc, _PROBES))), expected)):
            return fast
    except Exception:  # changed internals may fail in any way
        log.debug("A shortcut failed", exc_info=True)
    log.info("Parsing without shortcuts, which disagree with this spaCy or pipeline.")
    return partial(_run_spacy, nlp, [])


def with_shortcuts(nlp: Language, names: Collection[str] = NAMES) -> Component:
    """A function that runs the whole pipeline on tokenised docs, none of which may be empty."""
    encoders = convolutions.find_encoders(nlp) if "convolutions" in names else []
    steps = []
    for name, part in nlp.pipeline:
        faster = (replace(part) for shortcut, replace in _REPLACEMENTS.items() if shortcut in names)
        others = [other for other in nlp.pipe_names if other != name]
        steps.append(next(filter(None, faster), partial(_run_spacy, nlp, others)))

    def run(docs: list[Doc]) -> list[Doc]:
        with convolutions.deduplicating(encoders):
            for step in steps:
                docs = step(docs)
        return docs

    return run


def agree(ours: Doc, theirs: Doc) -> bool:
    """Whether two docs have the same annotations, and the same token vectors up to float32 rounding."""
    same = np.array_equal(ours.to_array(_ANNOTATIONS), theirs.to_array(_ANNOTATIONS))
    return same and np.allclose(ours.tensor, theirs.tensor, atol=1e-4)


def _run_spacy(nlp: Language, disabled: list[str], docs: list[Doc]) -> list[Doc]:
    return list(nlp.pipe(docs, disable=disabled, batch_size=len(docs)))
