"""Runs a sentence encoder."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky
import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

MAX_TOKENS = 128


class Encoder:
    """Embeds one text a run: quantised weights would let a batch's texts affect each other."""

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def embed_batches(self, batches: list[list[str]]) -> Iterator[list[bytes]]:
        """The float32 vectors of each batch, in order."""
        with ThreadPoolExecutor(loky.cpu_count()) as threads:
            for batch in batches:
                yield list(threads.map(self._embed, batch))

    def _embed(self, text: str) -> bytes:
        ids = np.array([self.tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS)).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self.session.run(None, inputs)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tobytes()
