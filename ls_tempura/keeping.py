"""Puts the records that are worked out from a large source on the shelf, and takes them off it again."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from ls_tempura import shelf
from ls_tempura.arrays import Keep, afresh, sets

LEAST_QUERIES = 2000
"""With fewer, working things out is as quick as reading them."""

T = TypeVar("T")


def keeper(queries: int, depends_on: Callable[[], list[Any]]) -> Keep:
    """How to keep what is made from this many queries. `depends_on` gives all its inputs, as arrays or JSON values."""
    if queries < LEAST_QUERIES:
        return afresh
    return _Shelved(
        shelf.digest(*(part if isinstance(part, np.ndarray) else json.dumps(part) for part in depends_on()))
    )


@dataclass(frozen=True)
class _Shelved:
    key: str

    def __call__(self, kind: type[T], make: Callable[[], T], name: str = "", /, **given: Any) -> T:
        name = name or kind.__name__.lower()
        if (arrays := shelf.load(name, self.key)) is not None:
            return kind(**_from_arrays(arrays), **given)
        record: Any = make()
        own = {field.name: getattr(record, field.name) for field in fields(record) if field.name not in given}
        shelf.save(name, self.key, _as_arrays(own))
        return record


def _as_arrays(values: dict[str, Any]) -> shelf.Arrays:
    arrays: shelf.Arrays = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, sparse.csr_array):
            arrays |= {f"{name}.sets": value.indices, f"{name}.offsets": value.indptr}
            arrays[f"{name}.width"] = np.array(value.shape[1])
        else:
            arrays[f"{name}.json"] = np.frombuffer(json.dumps(value).encode(), np.uint8)
    return arrays


def _from_arrays(arrays: shelf.Arrays) -> dict[str, Any]:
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
