"""The rules of cache invalidation. No entry is ever updated: when its inputs change, so does its key.

- A result for one text is keyed by the text, the model's files and the version in `TEXT_FORMATS`. These results are
  slow to compute, so they survive an upgrade of ls-tempura.
- A result for a whole source is keyed by all its inputs and by this package's code.
"""

import functools
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

TEXT_FORMATS = {"words": 3, "vectors": 2, "languages": 1}
"""Raise a version whenever the same model would give other results than those in users' caches."""


def fingerprint(files: Iterable[Path]) -> str:
    """A hash of the files' names, sizes and times. It changes when, say, a model is trained again in place."""
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files) if file.is_file()]
    return hashlib.blake2b(repr(stamps).encode(), digest_size=16).hexdigest()


def model_key(kind: str, model_fingerprint: str) -> str:
    """The key of the "words", "vectors" or "languages" that one model gives."""
    return f"{kind}{TEXT_FORMATS[kind]}-{model_fingerprint}"


def source_key(inputs: Iterable[Any]) -> str:
    """The key of a result that is computed from these arrays and JSON values."""
    hashed = hashlib.sha256(_code_fingerprint().encode())
    for value in inputs:
        array = value if isinstance(value, np.ndarray) else np.frombuffer(json.dumps(value).encode(), np.uint8)
        hashed.update(f"{array.dtype}{array.shape}".encode())
        hashed.update(np.ravel(array).view(np.uint8).data)
    return hashed.hexdigest()[:32]


@functools.cache
def _code_fingerprint() -> str:
    return fingerprint(Path(__file__).parents[1].rglob("*.py"))
