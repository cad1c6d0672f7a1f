"""Quicker ways to run the parts of a spaCy pipeline on many short texts. They give what spaCy gives.

Each applies only to a part that is built as in spaCy's own pipelines. Any other part runs as it is.
"""

from functools import partial

from spacy.language import Language
from spacy.tokens import Doc

from ls_tempura.language.shortcuts import convolutions, dependencies, entities, rules
from ls_tempura.language.tokens import Step


def steps(nlp: Language) -> list[Step]:
    """What to do to tokenised docs, in order. No doc may be empty."""
    for _, part in nlp.pipeline:
        convolutions.share_repeats(getattr(part, "model", None))
    return [
        dependencies.step(part) or entities.step(part) or rules.step(part) or partial(_run, nlp, name)
        for name, part in nlp.pipeline
    ]


def _run(nlp: Language, name: str, docs: list[Doc]) -> list[Doc]:
    others = [other for other in nlp.pipe_names if other != name]
    return list(nlp.pipe(docs, disable=others, batch_size=len(docs)))
