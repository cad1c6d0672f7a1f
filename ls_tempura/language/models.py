"""The pipeline and the sentence encoder that the user chose."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.language import fetching
from ls_tempura.language.cache import Cache
from ls_tempura.language.packing import unpack
from ls_tempura.language.words import Words
from ls_tempura.progress import Progress, silent

ENGLISH_ENCODER = "Xenova/all-MiniLM-L6-v2"

# Raise these whenever the same model would give other words or vectors than those in users' caches.
_WORDS_REVISION = 1
_VECTORS_REVISION = 1

_BATCH = 256


@dataclass(frozen=True)
class Language:
    """Turns texts into words and vectors. Models are fetched and loaded only when a text is not in the cache."""

    model: str = "en_core_web_md"
    """A spaCy pipeline's name or folder."""
    encoder: str = ""
    """A sentence encoder's Hugging Face name or folder. By default, one that suits the pipeline's language."""

    def parse(self, texts: list[str], progress: Progress = silent) -> Words:
        """The words of each text."""
        folder = fetching.find_pipeline(self.model, progress)
        meta = json.loads((folder / "meta.json").read_bytes())
        version = fetching.fingerprint(folder.rglob("*"))

        def compute(missing: list[str]) -> Iterator[list[bytes]]:
            from ls_tempura.language.workers import parse_batches

            return _in_batches("Parsing queries", missing, lambda b: parse_batches(folder, version, b), progress)

        packed = Cache(f"words{_WORDS_REVISION}", version).values(texts, compute)
        return unpack(texts, packed, tuple(sorted(meta.get("labels", {}).get("ner", ()))))

    def embed(self, texts: list[str], progress: Progress = silent) -> Floats:
        """A float32 row of length one for each text."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        encoder = self.encoder or ENGLISH_ENCODER
        tokenizer = fetching.find_encoder_file(encoder, ["tokenizer.json"], progress)
        weights = fetching.find_encoder_file(encoder, ["onnx/model_quantized.onnx", "onnx/model.onnx"], progress)

        def compute(missing: list[str]) -> Iterator[list[bytes]]:
            from ls_tempura.language.vectors import Encoder

            return _in_batches("Embedding queries", missing, Encoder(tokenizer, weights).embed_batches, progress)

        vectors = Cache(f"vectors{_VECTORS_REVISION}", fetching.fingerprint([tokenizer, weights])).values(
            texts, compute
        )
        return np.frombuffer(bytearray().join(vectors), np.float32).reshape(len(texts), -1)


def _in_batches(
    stage: str, texts: list[str], work: Callable[[list[list[str]]], Iterable[list[bytes]]], progress: Progress
) -> Iterator[list[bytes]]:
    done = 0
    progress(stage, done, len(texts))
    for values in work([texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]):
        yield values
        done += len(values)
        progress(stage, done, len(texts))
