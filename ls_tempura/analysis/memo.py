"""Results that are computed on first use, once, and never replaced."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import wraps
from threading import RLock
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

T = TypeVar("T")
P = ParamSpec("P")
Key = tuple[Hashable, ...]
"""A method's name, then its arguments."""


class Memo:
    """Safe to share between threads. A thread waits only for a result that it needs itself."""

    def __init__(self, known: Mapping[Key, Any] | None = None) -> None:
        self._known = dict(known or {})
        self._locks: dict[Key, RLock] = defaultdict(RLock)

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._known.copy(),)

    def get(self, key: Key, compute: Callable[[], T]) -> T:
        if key not in self._known:
            with self._locks[key]:
                if key not in self._known:
                    self._known[key] = compute()
        result: T = self._known[key]
        return result

    def has(self, *key: Hashable) -> bool:
        return key in self._known

    def only(self, *names: str) -> "Memo":
        """A new memo with what these methods have computed so far."""
        return Memo({key: result for key, result in self._known.copy().items() if key[0] in names})


class _HasMemo(Protocol):
    @property
    def memo(self) -> Memo: ...


Owner = TypeVar("Owner", bound=_HasMemo)


def memoised(method: Callable[Concatenate[Owner, P], T]) -> Callable[Concatenate[Owner, P], T]:
    """Keep a method's results in its object's `memo`. It must be called with positional arguments."""

    @wraps(method)
    def remembered(self: Owner, /, *arguments: P.args, **none: P.kwargs) -> T:
        return self.memo.get((method.__name__, *arguments), lambda: method(self, *arguments, **none))

    return remembered
