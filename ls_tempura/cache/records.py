"""The cache of results that are computed from a whole source."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from ls_tempura.arrays import sets
from ls_tempura.cache import disk
from ls_tempura.cache.keys import source_key

MIN_QUERIES = 2000
"""Smaller sources are not cached. It is a judgement of where reading results begins to beat computing them."""

T = TypeVar("T")


@dataclass(frozen=True)
class RecordCache:
    """The cached results of one set of inputs. With no `key`, it stores nothing."""

    key: str = ""

    @classmethod
    def of(cls, queries: int, inputs: Callable[[], list[Any]]) -> Self:
        """The cache for a source with this many queries. `inputs` lists the arrays and JSON values of its key."""
        return cls(source_key(inputs()) if queries >= MIN_QUERIES else "")

    def get(self, kind: type[T], make: Callable[[], T], variant: str = "", /, **given: Any) -> T:
        """A dataclass of arrays, `sets` and JSON values, cached or else from `make`. `given` fields are not stored."""
        if not self.key:
            return make()
        if (arrays := disk.load(*self._location(kind, variant))) is not None:
            return kind(**_from_arrays(arrays), **given)
        record: Any = make()
        own = {field.name: getattr(record, field.name) for field in fields(record) if field.name not in given}
        disk.save(*self._location(kind, variant), _as_arrays(own))
        return record

    def holds(self, kind: type) -> bool:
        return bool(self.key) and disk.holds(*self._location(kind, ""))

    def load(self, kind: str) -> disk.Arrays | None:
        """The plain arrays that `save` last stored under this name."""
        return disk.load(kind, self.key) if self.key else None

    def save(self, kind: str, arrays: disk.Arrays) -> disk.Arrays:
        if self.key:
            disk.save(kind, self.key, arrays)
        return arrays

    def _location(self, kind: type, variant: str) -> tuple[str, str]:
        """The folder and the key. Variants have their own folder, so that they never evict the plain record."""
        return kind.__name__.strip("_").lower() + "-variants" * bool(variant), self.key + variant


def _as_arrays(values: dict[str, Any]) -> disk.Arrays:
    arrays: disk.Arrays = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, sparse.csr_array):
            arrays |= {f"{name}.sets": value.indices, f"{name}.offsets": value.indptr}
            arrays[f"{name}.width"] = np.array(value.shape[1])
        else:
            arrays[f"{name}.json"] = np.frombuffer(json.dumps(value).encode(), np.uint8)
    return arrays


def _from_arrays(arrays: disk.Arrays) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, array in arrays.items():
        match key.split("."):
            case [name]:
                values[name] = array
            case [name, "sets"]:
                values[name] = sets(array, arrays[f"{name}.offsets"], int(arrays[f"{name}.width"]))
            case [name, "json"]:
                values[name] = json.loads(array.tobytes())
    return values
