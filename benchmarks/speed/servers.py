"""A new Label Studio with a project in it, and a running `serve`."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE
from xml.sax.saxutils import quoteattr

import httpx
import pandas as pd
import psutil

from benchmarks.speed.measure import TEMPURA
from ls_tempura.studio.config import read_config
from ls_tempura.studio.local import LocalStudio
from ls_tempura.studio.project import Project, create_project

TOKEN = "for-the-benchmark"


@contextmanager
def new_studio() -> Iterator[LocalStudio]:
    with tempfile.TemporaryDirectory() as folder, LocalStudio(Path(folder)).running() as studio:
        yield studio


def new_project(studio: LocalStudio, rows: pd.DataFrame, unlabelled: int = 0) -> Project:
    """The last rows are left `unlabelled`."""
    choices = "".join(f"<Choice value={quoteattr(label)}/>" for label in sorted(set(rows["label"])))
    config = f'<View><Text name="text" value="$text"/><Choices name="intent" toName="text">{choices}</Choices></View>'
    control, labelled = read_config(config), len(rows) - unlabelled
    tasks = [
        {"data": {"text": row.text}, "annotations": [{"result": [control.region(row.label)]}] * (place < labelled)}
        for place, row in enumerate(rows.itertuples())
    ]
    return Project(studio.client(), create_project(studio.client(), "Benchmark", config, tasks))


@contextmanager
def served(*arguments: object, home: Path, **environment: str) -> Iterator[tuple[psutil.Process, httpx.Client]]:
    """`serve`, and a client of its site that raises on any error but the 503 before a first analysis."""
    command = [TEMPURA, "serve", *map(str, arguments), "--port", "0"]
    settings = os.environ | environment | {"TEMPURA_HOME": str(home), "TEMPURA_TOKEN": TOKEN}
    hooks = {"response": [lambda reply: reply.status_code == 503 or reply.raise_for_status()]}
    with psutil.Popen(command, env=settings, stdout=PIPE, stderr=DEVNULL, text=True) as server:
        try:
            address, token = server.stdout.readline().split()[1], {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(base_url=address, headers=token, timeout=600, event_hooks=hooks) as site:
                yield server, site
        finally:
            server.terminate()


def eventually(check: Callable[[], object], pause: float = 0.5, limit: float = 1500) -> float:
    """The seconds until `check` holds."""
    started = time.monotonic()
    while not check():
        if time.monotonic() > started + limit:
            raise TimeoutError("It never happened.")
        time.sleep(pause)
    return time.monotonic() - started
