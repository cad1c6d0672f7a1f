"""Verdicts that were left behind when their file was renamed, moved or copied."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ls_tempura.corpus.table import Corpus
from ls_tempura.review.actions import standing
from ls_tempura.review.overlay import rows_with
from ls_tempura.review.store import Store


class Stray(NamedTuple):
    """Another file's path, under which verdicts on this file's queries are stored."""

    path: Path
    actions: int

    def note(self, name: str) -> str:
        command = shlex.join(["ls-tempura", "history", name, "--take-over", str(self.path)])
        return f"Verdicts on these queries are stored for {self.path} ({self.actions:,}). `{command}` moves them here."


def strays(store: Store, corpus: Callable[[], Corpus]) -> list[Stray]:
    """The files of whose answered texts at least half are in this corpus.

    One that still exists may be meant to differ. It is offered only until this file has verdicts of its own, and not if
    this file is an export that holds its fixes already.
    """
    found, is_reviewed = [], bool(store.actions())
    for key in (key for key in store.other_keys() if key.startswith("file:")):
        path = Path(url2pathname(urlsplit(key).path))
        actions = [] if is_reviewed and path.exists() else standing(Store(key).actions())
        if not (texts := {text for action in actions for text in action.texts}):
            continue
        here = {query[1:3] for query in rows_with(corpus(), texts).values()}
        fixed = {choice[1:3] for action in actions if action.verdict.relabels for choice in action.choices}
        is_export = path.exists() and fixed and not fixed & here
        if 2 * len({text for text, _ in here}) >= len(texts) and not is_export:
            found.append(Stray(path, len(actions)))
    return found
