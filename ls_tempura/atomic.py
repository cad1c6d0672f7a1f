"""Atomic writes: whoever reads a path sees all of its new content or none of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path at which to make a file or folder. It takes the target's place, unless the block fails."""
    with TemporaryDirectory(prefix=".ls-tempura-", dir=target.parent) as scratch:
        yield (draft := Path(scratch, target.name))
        draft.replace(target)
