"""The pipeline and the sentence encoder that the user chose."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.corpus.text import whole_characters
from ls_tempura.language.cache import Cache
from ls_tempura.language.encoders import ENGLISH, MULTILINGUAL, find_encoder
from ls_tempura.language.foreign import check_language
from ls_tempura.language.jobs import Embedding, Job, Parsing, in_batches
from ls_tempura.language.packing import unpack
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.language.words import Words
from ls_tempura.progress import Progress, silent


@dataclass(frozen=True)
class Language:
    """Turns texts into words and vectors. Models are loaded only when a text is not in the cache."""

    model: str = "en_core_web_md"
    """A spaCy pipeline's name or folder."""
    encoder: str = ""
    """A sentence encoder's Hugging Face name or folder. By default, one that suits the pipeline's language."""
    dask: str = ""
    """The address of a Dask scheduler, whose workers then parse and embed."""

    def version(self, progress: Progress = silent) -> str:
        """Changes whenever `parse` would give other words."""
        return f"{Parsing.kind}-{find_pipeline(self.model, progress).version}"

    def parse(self, texts: list[str], progress: Progress = silent) -> Words:
        """The words of each text."""
        with self.parsing(texts, progress, beside=False) as words:
            return words()

    @contextmanager
    def parsing(self, texts: list[str], progress: Progress, beside: bool = True) -> Iterator[Callable[[], Words]]:
        """Parse while the block does other work. What this gives waits for the words."""
        pipeline = find_pipeline(self.model, progress)
        with self._doing(Parsing(self.model), pipeline.version, texts, pipeline.language, progress, beside) as packed:
            yield lambda: unpack(texts, packed(), pipeline.entity_types)

    def embed(self, texts: list[str], progress: Progress = silent) -> Floats:
        """A float32 row of length one for each text."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        language = "" if self.encoder else find_pipeline(self.model, progress).language
        job = Embedding(self.encoder or (ENGLISH if language == "en" else MULTILINGUAL))
        with self._doing(job, find_encoder(job.model, progress).version, texts, language, progress) as vectors:
            return np.frombuffer(bytearray().join(vectors()), np.float32).reshape(len(texts), -1)

    @contextmanager
    def _doing(
        self, job: Job, version: str, texts: list[str], language: str, progress: Progress, beside: bool = False
    ) -> Iterator[Callable[[], list[bytes]]]:
        """Start the job on the texts that are not cached. What this gives waits for a value for each text."""
        cache, readable = Cache(job.kind, version), list(map(whole_characters, texts))
        found = cache.read(readable)
        if not (missing := [text for text in dict.fromkeys(readable) if text not in found]):
            yield lambda: [found[text] for text in readable]
            return
        from ls_tempura.language.workers import running

        batches = list(in_batches(job, missing))

        def values() -> list[bytes]:
            progress(job.stage, done := 0, len(missing))
            for batch, made in zip(batches, results, strict=True):
                cache.write(fresh := dict(zip(batch, made, strict=True)))  # at once, so an interrupted run resumes
                found.update(fresh)
                progress(job.stage, done := done + len(batch), len(missing))
            return [found[text] for text in readable]

        with running(job, batches, self.dask, beside) as results:
            check_language(readable, language)
            yield values
