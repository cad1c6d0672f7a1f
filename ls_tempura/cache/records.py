"""Puts the records that are worked out from a large source on the shelf, and takes them off it again."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from ls_tempura.arrays import sets
from ls_tempura.cache import disk

LEAST_QUERIES = 2000
"""With fewer, working things out is as quick as reading them."""

T = TypeVar("T")


@dataclass(frozen=True)
class Keeper:
    """Keeps dataclasses of arrays, `sets` and JSON values. With no `key`, it keeps nothing."""

    key: str = ""

    def kept(self, kind: type[T], make: Callable[[], T], variant: str = "", /, **given: Any) -> T:
        """What `make` gives. The fields that are `given` here are not stored."""
        if not self.key:
            return make()
        if (arrays := disk.load(*self._place(kind, variant))) is not None:
            return kind(**_from_arrays(arrays), **given)
        record: Any = make()
        own = {field.name: getattr(record, field.name) for field in fields(record) if field.name not in given}
        disk.save(*self._place(kind, variant), _as_arrays(own))
        return record

    def holds(self, kind: type) -> bool:
        return bool(self.key) and disk.holds(*self._place(kind, ""))

    def _place(self, kind: type, variant: str) -> tuple[str, str]:
        """Variants have a shelf of their own, so that many of them do not push out the plain record."""
        return kind.__name__.strip("_").lower() + "-variants" * bool(variant), self.key + variant


def keeper(queries: int, depends_on: Callable[[], list[Any]]) -> Keeper:
    """For what is made from this many queries. `depends_on` gives all its inputs, as arrays or JSON values."""
    if queries < LEAST_QUERIES:
        return Keeper()
    return Keeper(disk.digest(*(part if isinstance(part, np.ndarray) else json.dumps(part) for part in depends_on())))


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
