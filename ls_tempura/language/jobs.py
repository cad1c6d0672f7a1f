"""Jobs that parse or embed a batch of texts. A job holds only its model's name, so it can be sent to any worker."""

import functools
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ls_tempura.language.catalogue import BLANK
from ls_tempura.language.encoders import EncoderFiles, find_encoder
from ls_tempura.language.pipelines import Pipeline, find_pipeline
from ls_tempura.progress import silent

if TYPE_CHECKING:
    from ls_tempura.language.blank import BlankParser
    from ls_tempura.language.parsing import Parser
    from ls_tempura.language.vectors import Encoder

_PARSING, _LOADING = threading.Lock(), threading.Lock()


@dataclass(frozen=True)
class Parsing:
    """Parses texts into packed words."""

    model: str
    version: str
    """The fingerprint of the model's files on the machine that submits the job."""
    kind: ClassVar = "words"
    stage: ClassVar = "Parsing queries"
    characters_per_batch: ClassVar = 25_000  # under a second's work, which bounds what an interrupt loses

    def files(self) -> list[Path]:
        return find_pipeline(self.model, silent).files

    def order(self, texts: list[str], places: list[int]) -> list[int]:
        """Texts come sorted, and those that begin alike share work."""
        return places

    def __call__(self, texts: list[str]) -> list[bytes]:
        with _PARSING:  # a pipeline serves one thread at a time
            return _parser(find_pipeline(self.model, silent)).parse(texts)


@dataclass(frozen=True)
class Embedding:
    """Embeds texts as float32 vectors."""

    model: str
    version: str
    kind: ClassVar = "vectors"
    stage: ClassVar = "Embedding queries"
    characters_per_batch: ClassVar = 20_000  # likewise

    def files(self) -> list[Path]:
        return find_encoder(self.model, silent).files

    def order(self, texts: list[str], places: list[int]) -> list[int]:
        """By length, since only texts with the same number of tokens run together."""
        return sorted(places, key=lambda place: len(texts[place]))

    def __call__(self, texts: list[str]) -> list[bytes]:
        with _LOADING:  # or each thread would load its own
            encoder = _encoder(find_encoder(self.model, silent))
        return encoder.embed(texts)


Job = Parsing | Embedding


def in_batches(job: Job, texts: list[str]) -> Iterator[list[str]]:
    """Split texts into batches of about the same number of characters, and so of about equal work and memory."""
    batch: list[str] = []
    characters = 0
    for text in texts:
        batch.append(text)
        if (characters := characters + len(text)) >= job.characters_per_batch:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def unload_models() -> None:
    _parser.cache_clear()
    _encoder.cache_clear()


@functools.lru_cache(maxsize=2)
def _parser(pipeline: Pipeline) -> "Parser | BlankParser":
    from ls_tempura.language.blank import BlankParser
    from ls_tempura.language.parsing import Parser

    return BlankParser(pipeline.language) if pipeline.name.startswith(BLANK) else Parser(pipeline)


@functools.lru_cache(maxsize=2)
def _encoder(files: EncoderFiles) -> "Encoder":
    from ls_tempura.language.vectors import Encoder

    return Encoder(files)
