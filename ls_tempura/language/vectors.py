"""Runs a sentence encoder."""

import os

import numpy as np
from tokenizers import Tokenizer, Truncation

from ls_tempura.arrays import Floats, Ints
from ls_tempura.errors import TempuraError
from ls_tempura.language.encoders import EncoderFiles

MAX_TOKENS = 128
"""A longer text is embedded in parts, which are averaged. The default encoders were trained on this length."""
MAX_PARTS = 32
"""About seven pages, which bounds what a pasted document costs."""


class Encoder:
    """Embeds one text at a time. In a quantised model, the texts of a batch would affect each other."""

    def __init__(self, files: EncoderFiles) -> None:
        # ONNX Runtime reports its use to Microsoft, unless told otherwise before it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # Windows has a second channel
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self.tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
            self.session = onnxruntime.InferenceSession(files.onnx(), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # these libraries' errors share no narrower base
            raise TempuraError(
                f"Cannot load the encoder in {files.tokenizer.parent} ({type(error).__name__}). "
                "Download it again, or set --encoder to another."
            ) from error
        self.input_names = [needed.name for needed in self.session.get_inputs()]

    def embed(self, text: str) -> bytes:
        ids = self.tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS * MAX_PARTS)).ids
        parts = [ids]
        if len(ids) > MAX_TOKENS:  # each part gets the special tokens that open and close a text
            first, *inner, last = ids
            parts = [[first, *part, last] for part in np.array_split(inner, -(-len(inner) // (MAX_TOKENS - 2)))]
        vector = np.vstack([self._tokens(np.array([part], np.int64)) for part in parts]).mean(axis=0, dtype=np.float32)
        return (vector / np.linalg.norm(vector)).tobytes()

    def _tokens(self, ids: Ints) -> Floats:
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return self.session.run(None, {name: inputs[name] for name in self.input_names})[0][0]
