"""Runs a sentence encoder."""

import os
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
from tokenizers import Tokenizer, Truncation

from ls_tempura.arrays import Floats, Ints
from ls_tempura.errors import TempuraError
from ls_tempura.language.encoders import EncoderFiles

MAX_TOKENS = 128
"""A longer text is embedded in parts, which are averaged. The default encoders were trained on this length."""
MAX_PARTS = 32
"""About seven pages, which bounds what a pasted document costs."""
TOKENS_AT_ONCE = 1024
"""From 256 to 1,024, the speed differs by a twentieth."""


class Encoder:
    """A text's vector is the same, to the bit, whatever is embedded along with it."""

    def __init__(self, files: EncoderFiles) -> None:
        # ONNX Runtime reports its use to Microsoft, unless told otherwise before it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # Windows has a second channel
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would plan memory anew for each shape of batch
        options.log_severity_level = 3  # errors only: it warns of the constants that our rewriting leaves unused
        try:
            self.tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
            self.session = onnxruntime.InferenceSession(files.onnx(), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # these libraries' errors share no narrower base
            raise TempuraError(
                f"Cannot load the encoder in {files.tokenizer.parent} ({type(error).__name__}). "
                "Download it again, or set --encoder to another."
            ) from error
        self.input_names = [needed.name for needed in self.session.get_inputs()]
        self._tokens_at_once = TOKENS_AT_ONCE if files.takes_batches else 0

    def embed(self, texts: list[str]) -> list[bytes]:
        parts = list(map(self._parts, texts))
        every = list(chain.from_iterable(parts))
        found: dict[int, Floats] = {}
        for batch in self._batches(np.array(list(map(len, every)))):
            found.update(zip(batch, self._tokens([every[number] for number in batch]), strict=True))
        in_order = map(found.pop, range(len(every)))
        means = (np.vstack(list(islice(in_order, len(own)))).mean(axis=0, dtype=np.float32) for own in parts)
        return [(mean / np.linalg.norm(mean)).tobytes() for mean in means]

    def _batches(self, lengths: Ints) -> Iterator[list[int]]:
        """The numbers of parts that have one length, so that none needs padding."""
        for length in np.unique(lengths):
            alike, size = np.flatnonzero(lengths == length), max(1, self._tokens_at_once // length)
            yield from (batch.tolist() for batch in np.array_split(alike, -(-len(alike) // size)))

    def _parts(self, text: str) -> list[list[int]]:
        ids = list(self.tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS * MAX_PARTS)).ids)
        if len(ids) <= MAX_TOKENS:
            return [ids]
        first, *inner, last = ids  # each part gets the special tokens that open and close a text
        return [[first, *part, last] for part in np.array_split(inner, -(-len(inner) // (MAX_TOKENS - 2)))]

    def _tokens(self, texts: list[list[int]]) -> Floats:
        ids = np.array(texts, np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return self.session.run(None, {name: inputs[name] for name in self.input_names})[0]
