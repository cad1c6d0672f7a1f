"""A project's tasks on disk, so that a short command reads only what has changed since the last one."""

import json
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np

from ls_tempura.cache import disk
from ls_tempura.cache.keys import source_key
from ls_tempura.corpus.table import Span
from ls_tempura.studio.client import Json
from ls_tempura.studio.tasks import Answer, Prediction, Task

_KIND = "projects"


def save(identity: list[Any], tasks: Iterable[Task], state: Json) -> None:
    """`identity` has all that the tasks depend on, beside the server's data."""
    rows = list(map(attrgetter(*Task.__match_args__), tasks))
    disk.save(_KIND, source_key(identity), {"json": np.frombuffer(json.dumps([rows, state]).encode(), np.uint8)})


def load(identity: list[Any]) -> tuple[list[Task], Json] | None:
    if (arrays := disk.load(_KIND, source_key(identity))) is None:
        return None
    rows, state = json.loads(arrays["json"].tobytes())
    return list(map(_task, rows)), state


def _task(row: list[Any]) -> Task:
    id, text, data, created_at, answers, label, spans, finished, ground_truth, theirs, ours, columns = row
    answers, spans = tuple(map(Answer._make, answers)), tuple(map(Span._make, spans))
    theirs, ours = tuple(map(Prediction._make, theirs)), tuple(map(Prediction._make, ours))
    return Task(id, text, data, created_at, answers, label, spans, finished, ground_truth, theirs, ours, columns)
