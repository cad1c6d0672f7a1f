"""The pipeline and the sentence encoder: those that the user chose, or else those that suit the queries."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.cache.keys import model_key
from ls_tempura.cache.texts import TextCache
from ls_tempura.corpus.text import whole_characters
from ls_tempura.language.catalogue import BLANK, NO_PIPELINE, blank, note_on, pipeline_for
from ls_tempura.language.detection import Detected, detect
from ls_tempura.language.encoders import ENGLISH, MULTILINGUAL, find_encoder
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

    model: str = ""
    """A spaCy pipeline's name or folder, or "none". By default, the one for the queries' language."""
    encoder: str = ""
    """A sentence encoder's Hugging Face name or folder. By default, one that suits the pipeline and the queries."""
    dask: str = ""
    """The address of a Dask scheduler, whose workers then parse and embed."""
    detected: Detected | None = None
    """The queries' language. Until `fitted` finds it, they are taken to be English."""

    def fitted(self, keys: Sequence[str]) -> Self:
        """With the language of these sorted, distinct texts, unless it has one already."""
        return self if self.detected else replace(self, detected=detect(keys))

    @property
    def pipeline(self) -> str:
        """The name or folder of the pipeline in use."""
        return blank(self._spoken.code) if self.model == NO_PIPELINE else self.model or pipeline_for(self._spoken.code)

    @property
    def note(self) -> str:
        """What is reduced for want of a fitting pipeline, if anything."""
        return note_on(self.detected, self.model, self._pipeline_code(silent)) if self.detected else ""

    def is_english(self, progress: Progress = silent) -> bool:
        """Whether the queries are taken to be all English. A pipeline that the user named overrules the detection."""
        return self._spoken == Detected() if self.model in ("", NO_PIPELINE) else self._pipeline_code(progress) == "en"

    def load(self, progress: Progress = silent) -> None:
        """Fetch the models if need be, and try them."""
        self.parse(["ok"], progress)
        self.embed(["ok"], progress)

    def version(self, progress: Progress = silent) -> str:
        """A cache key that changes whenever `parse` would give other words."""
        return model_key(Parsing.kind, find_pipeline(self.pipeline, progress).version)

    def parse(self, texts: list[str], progress: Progress = silent) -> Words:
        """The words of each text."""
        with self.parsing(texts, progress, in_background=False) as words:
            return words()

    @contextmanager
    def parsing(
        self, texts: list[str], progress: Progress, in_background: bool = True
    ) -> Iterator[Callable[[], Words]]:
        """Start parsing while the block does other work. Yields a function that waits for the words."""
        pipeline, packed = find_pipeline(self.pipeline, progress), [b""] * len(texts)

        def words() -> Words:
            finish()
            return unpack(texts, packed, pipeline.entity_types)

        job = Parsing(self.pipeline, pipeline.version)
        with self._computing(job, texts, packed.__setitem__, progress, in_background) as finish:
            yield words

    def embed(self, texts: list[str], progress: Progress = silent) -> Floats:
        """A float32 unit vector for each text."""
        vectors = np.zeros((0, 0), np.float32)
        if not texts:
            return vectors
        if len(distinct := {text: place for place, text in enumerate(dict.fromkeys(texts))}) < len(texts):
            return self.embed(list(distinct), progress)[[distinct[text] for text in texts]]

        def collect(place: int, value: bytes) -> None:
            nonlocal vectors
            vector = np.frombuffer(value, np.float32)
            if not len(vectors):  # the number of dimensions is known only from the first vector
                vectors = np.empty((len(texts), len(vector)), np.float32)
            vectors[place] = vector

        encoder = self.encoder or (ENGLISH if self.is_english(progress) else MULTILINGUAL)
        job = Embedding(encoder, find_encoder(encoder, progress).version)
        with self._computing(job, texts, collect, progress) as finish:
            finish()
        return vectors

    @property
    def _spoken(self) -> Detected:
        return self.detected or Detected()

    def _pipeline_code(self, progress: Progress) -> str:
        """The language of the pipeline in use."""
        return find_pipeline(self.pipeline, progress).language if self.model else self._spoken.code

    @contextmanager
    def _computing(
        self, job: Job, texts: list[str], collect: Collect, progress: Progress, in_background: bool = False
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
        dask = "" if job.model.startswith(BLANK) else self.dask  # splitting words is quicker than sending them
        with running(job, batches, dask, in_background) as results:
            yield finish
