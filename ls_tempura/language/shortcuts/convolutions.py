"""spaCy's tok2vec encoder, run once for each distinct word, and at each layer once for each distinct window."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from spacy.attrs import NORM, SPACY
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model

from ls_tempura.arrays import Floats
from ls_tempura.language.tokens import by_doc, distinct_tokens, spaced

_LAYER = r"residual\(expand_window>>maxout>>layernorm>>dropout\)"
_ENCODER = re.compile(rf"extract_features>>[^ ]*>>ragged2list>>with_array\({_LAYER}(>>{_LAYER})+\)")
_WORD_FEATURES = {"ORTH", "LOWER", "NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"}
_ROWS = 1024  # windows at a time: about 1 MB, which fits in a processor's cache


def find_encoders(nlp: Language) -> list[Model]:
    """The pipeline's convolutional encoders whose features depend on the word alone."""
    models = [getattr(part, "model", None) for _, part in nlp.pipeline]
    return [node for model in models if isinstance(model, Model) for node in model.walk() if _is_encoder(node)]


@contextmanager
def deduplicating(encoders: list[Model]) -> Iterator[None]:
    """Replace the encoders' forward functions within the block."""
    originals = [encoder._func for encoder in encoders]
    for encoder in encoders:
        encoder._func = _encode
    try:
        yield
    finally:
        for encoder, original in zip(encoders, originals, strict=True):
            encoder._func = original


def _is_encoder(node: Model) -> bool:
    if not (_ENCODER.fullmatch(node.name) and node.has_ref("embed") and node.has_ref("encode")):
        return False
    settings = [part.attrs for part in node.walk()]
    return all(set(some.get("columns", ())) <= _WORD_FEATURES and some.get("window_size", 1) == 1 for some in settings)


def _encode(encoder: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats], None]:
    words, place = distinct_tokens(docs, [NORM, SPACY])
    [states] = encoder.get_ref("embed").predict([words])
    layers = encoder.get_ref("encode").layers[0].layers
    # As in spaCy, the docs are concatenated, with as many padding rows between them as there are layers.
    at = spaced(docs, len(layers))
    line = np.full(at[-1] + 1 + len(layers), len(states))
    line[at] = place
    states = np.vstack([states, np.zeros_like(states[:1])])
    for layer in layers:
        windows = np.lib.stride_tricks.sliding_window_view(line, 3)  # this drops one padding row at each end
        _, first, line = np.unique(windows @ len(states) ** np.arange(3), return_index=True, return_inverse=True)
        states = np.vstack(
            [_convolve(layer, states[windows[first[start : start + _ROWS]]]) for start in range(0, len(first), _ROWS)]
        )
    return by_doc(states[line[at - len(layers)]], docs), None


def _convolve(layer: Model, windows: Floats) -> Floats:
    _, dense = layer.layers[0].layers
    return windows[:, 1] + dense.predict(windows.reshape(len(windows), -1))
