"""The pipeline and the sentence encoder that the user chose."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.corpus.text import whole_characters
from ls_tempura.language.cache import Cache
from ls_tempura.language.encoders import ENGLISH, MULTILINGUAL, find_encoder
from ls_tempura.language.foreign import check_language
from ls_tempura.language.packing import unpack
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.language.words import Words
from ls_tempura.progress import Progress, silent

# Raise these whenever the same model would give other words or vectors than those in users' caches.
_WORDS_REVISION = 3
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
        pipeline = find_pipeline(self.model, progress)
        readable = list(map(whole_characters, texts))

        def compute(missing: list[str]) -> Iterator[list[bytes]]:
            from ls_tempura.language.workers import parse_batches

            check_language(readable, pipeline.language)
            return _in_batches("Parsing queries", missing, partial(parse_batches, pipeline), progress)

        packed = Cache(f"words{_WORDS_REVISION}", pipeline.version).values(readable, compute)
        return unpack(texts, packed, pipeline.entity_types)

    def embed(self, texts: list[str], progress: Progress = silent) -> Floats:
        """A float32 row of length one for each text."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        readable = list(map(whole_characters, texts))
        language = "" if self.encoder else find_pipeline(self.model, progress).language
        files = find_encoder(self.encoder or (ENGLISH if language == "en" else MULTILINGUAL), progress)

        def compute(missing: list[str]) -> Iterator[list[bytes]]:
            from ls_tempura.language.vectors import Encoder

            if not self.encoder:
                check_language(readable, language)
            return _in_batches("Embedding queries", missing, Encoder(files).embed_batches, progress)

        vectors = Cache(f"vectors{_VECTORS_REVISION}", files.version).values(readable, compute)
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
