"""spaCy's word encoder, run once for each distinct word, and at each layer once for each distinct neighbourhood."""

import re

import numpy as np
from spacy.attrs import NORM, SPACY
from spacy.tokens import Doc
from thinc.api import Model

from ls_tempura.arrays import Floats
from ls_tempura.language.tokens import by_doc, distinct_tokens, spaced

_LAYER = r"residual\(expand_window>>maxout>>layernorm>>dropout\)"
_ENCODER = re.compile(rf"extract_features>>[^ ]*>>ragged2list>>with_array\({_LAYER}(>>{_LAYER})+\)")
_OF_THE_WORD = {"ORTH", "LOWER", "NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"}
_ROWS = 1024  # at a time, so that they stay in the processor's cache


def share_repeats(model: object) -> None:
    """Change each such encoder within the model."""
    for node in model.walk() if isinstance(model, Model) else ():
        if _is_encoder(node):
            node._func = _encode


def _is_encoder(node: Model) -> bool:
    if not (_ENCODER.fullmatch(node.name) and node.has_ref("embed") and node.has_ref("encode")):
        return False
    settings = [part.attrs for part in node.walk()]
    return all(set(some.get("columns", ())) <= _OF_THE_WORD and some.get("window_size", 1) == 1 for some in settings)


def _encode(encoder: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats], None]:
    words, place = distinct_tokens(docs, [NORM, SPACY])
    [states] = encoder.get_ref("embed").predict([words])
    layers = encoder.get_ref("encode").layers[0].layers
    # As in spaCy, the docs lie in one line, parted by as many blank words as there are layers.
    at = spaced(docs, len(layers))
    line = np.full(at[-1] + 1 + len(layers), len(states))
    line[at] = place
    states = np.vstack([states, np.zeros_like(states[:1])])
    for layer in layers:
        windows = np.lib.stride_tricks.sliding_window_view(line, 3)  # so the line loses a blank at each end
        _, first, line = np.unique(windows @ len(states) ** np.arange(3), return_index=True, return_inverse=True)
        states = np.vstack(
            [_convolve(layer, states[windows[first[start : start + _ROWS]]]) for start in range(0, len(first), _ROWS)]
        )
    return by_doc(states[line[at - len(layers)]], docs), None


def _convolve(layer: Model, windows: Floats) -> Floats:
    _, dense = layer.layers[0].layers
    return windows[:, 1] + dense.predict(windows.reshape(len(windows), -1))
