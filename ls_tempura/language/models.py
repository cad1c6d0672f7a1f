"""The pipeline and the sentence encoder that the user chose."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.cache.keys import model_key
from ls_tempura.cache.texts import TextCache
from ls_tempura.corpus.text import whole_characters
from ls_tempura.language.encoders import ENGLISH, MULTILINGUAL, find_encoder
from ls_tempura.language.foreign import check_language
from ls_tempura.language.jobs import Embedding, Job, Parsing, in_batches
from ls_tempura.language.packing import unpack
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.language.words import Words
from ls_tempura.progress import Progress, silent

Collect = Callable[[int, bytes], None]
"""Receives a text's index and its result."""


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
        """A cache key that changes whenever `parse` would give other words."""
        return model_key(Parsing.kind, find_pipeline(self.model, progress).version)

    def parse(self, texts: list[str], progress: Progress = silent) -> Words:
        """The words of each text."""
        with self.parsing(texts, progress, in_background=False) as words:
            return words()

    @contextmanager
    def parsing(
        self, texts: list[str], progress: Progress, in_background: bool = True
    ) -> Iterator[Callable[[], Words]]:
        """Start parsing while the block does other work. Yields a function that waits for the words."""
        pipeline, packed = find_pipeline(self.model, progress), [b""] * len(texts)

        def words() -> Words:
            finish()
            return unpack(texts, packed, pipeline.entity_types)

        job = Parsing(self.model, pipeline.version)
        with self._computing(job, texts, pipeline.language, packed.__setitem__, progress, in_background) as finish:
            yield words

    def embed(self, texts: list[str], progress: Progress = silent, any_language: bool = False) -> Floats:
        """A float32 unit vector for each text. Texts in a foreign language are refused, unless `any_language`."""
        vectors = np.zeros((0, 0), np.float32)
        if not texts:
            return vectors
        if len(distinct := {text: place for place, text in enumerate(dict.fromkeys(texts))}) < len(texts):
            return self.embed(list(distinct), progress, any_language)[[distinct[text] for text in texts]]

        def collect(place: int, value: bytes) -> None:
            nonlocal vectors
            vector = np.frombuffer(value, np.float32)
            if not len(vectors):  # the number of dimensions is known only from the first vector
                vectors = np.empty((len(texts), len(vector)), np.float32)
            vectors[place] = vector

        language = "" if self.encoder else find_pipeline(self.model, progress).language
        encoder = self.encoder or (ENGLISH if language == "en" else MULTILINGUAL)
        job = Embedding(encoder, find_encoder(encoder, progress).version)
        with self._computing(job, texts, "" if any_language else language, collect, progress) as finish:
            finish()
        return vectors

    @contextmanager
    def _computing(
        self,
        job: Job,
        texts: list[str],
        language: str,
        collect: Collect,
        progress: Progress,
        in_background: bool = False,
    ) -> Iterator[Callable[[], None]]:
        """Collect the cached results, and start the job on the other texts. Yields a function that collects those."""
        cache, readable = TextCache(model_key(job.kind, job.version)), list(map(whole_characters, texts))
        is_missing = np.ones(len(texts), bool)
        for place, value in cache.read(readable):
            collect(place, value)
            is_missing[place] = False
        if not (missing := job.order(readable, np.flatnonzero(is_missing).tolist())):
            yield lambda: None
            return
        from ls_tempura.language.workers import running

        def finish() -> None:
            progress(job.stage, done := 0, len(missing))
            for batch, values in zip(batches, results, strict=True):
                cache.write(batch, values)  # at once, so that an interrupted run resumes
                for nth, value in enumerate(values, done):
                    collect(missing[nth], value)
                progress(job.stage, done := done + len(batch), len(missing))

        batches = list(in_batches(job, [readable[place] for place in missing]))
        with running(job, batches, self.dask, in_background) as results:
            check_language(readable, language)
            yield finish
