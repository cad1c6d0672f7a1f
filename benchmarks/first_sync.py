"""Time the first `ls-tempura sync` of a project with planted wrong labels, in a new Label Studio.

python benchmarks/first_sync.py banking77.csv
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import quoteattr

import click
import numpy as np
import pandas as pd
import psutil

from ls_tempura.studio.config import read_config
from ls_tempura.studio.local import LocalStudio
from ls_tempura.studio.project import Project, create_project


@click.command()
@click.argument("data", type=click.Path(exists=True))
@click.option("--tasks", default=10_000)
@click.option("--noise", default=0.05, help="The share of labels replaced by another, drawn evenly.")
@click.option("--seed", default=0)
def main(data: str, tasks: int, noise: float, seed: int) -> None:
    """DATA is a CSV file with the columns text and label."""
    rows = with_wrong_labels(pd.read_csv(data, dtype=str).sample(tasks, random_state=seed), noise, seed)
    with tempfile.TemporaryDirectory() as folder, LocalStudio(Path(folder, "studio")).running() as studio:
        project = Project(studio.client(), import_rows(studio, rows))
        environment = {**os.environ, **studio.environment, "TEMPURA_HOME": str(Path(folder, "home"))}
        runs = {name: timed_sync(project, environment) for name in ("first sync", "second sync")}
        (conflicts,) = [view for view in project.listed("dm/views/") if view["data"]["title"] == "Label conflicts"]
        flagged = project.studio.get("tasks/", view=conflicts["id"], page_size=tasks, include="id")["tasks"]
        planted = dict(zip((task["id"] for task in project.tasks(include="id")), rows["planted"], strict=True))
    for name, figures in runs.items():
        print(f"{name}: {figures}")
    found, total = sum(planted[task["id"]] for task in flagged), rows["planted"].sum()
    print(f"{len(flagged)} flags, {found / len(flagged):.1%} of them planted; {found / total:.1%} of {total} found")


def with_wrong_labels(rows: pd.DataFrame, noise: float, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    codes, labels = pd.factorize(rows["label"])
    planted = random.permutation(len(rows)) < noise * len(rows)
    shifted = (codes + planted * random.integers(1, len(labels), len(rows))) % len(labels)
    return rows.assign(label=labels[shifted], planted=planted)


def import_rows(studio: LocalStudio, rows: pd.DataFrame, unlabelled: int = 0) -> int:
    """The last rows are left `unlabelled`."""
    choices = "".join(f"<Choice value={quoteattr(label)}/>" for label in sorted(set(rows["label"])))
    config = f'<View><Text name="text" value="$text"/><Choices name="intent" toName="text">{choices}</Choices></View>'
    control = read_config(config)
    tasks = [
        {"data": {"text": row.text}, "annotations": [{"result": [control.region(row.label)]}]}
        for row in rows.itertuples()
    ]
    tasks[len(tasks) - unlabelled :] = [{"data": task["data"]} for task in tasks[len(tasks) - unlabelled :]]
    return create_project(studio.client(), "Benchmark", config, tasks)


def timed_sync(project: Project, environment: dict[str, str]) -> str:
    """Memory is the largest sum of the resident sizes of the command and its workers."""
    command = [str(Path(sys.executable).with_name("ls-tempura")), "sync", f"project:{project.id}"]
    started, cpu_before, peak = time.monotonic(), os.times(), 0
    sync = psutil.Popen(command, env=environment, stdin=subprocess.DEVNULL)
    while sync.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(process.memory_info().rss for process in [sync, *sync.children(recursive=True)]))
        time.sleep(0.2)
    if sync.returncode:
        raise click.ClickException("The sync failed.")
    cpu = sum(os.times()[2:4]) - sum(cpu_before[2:4])
    return f"{time.monotonic() - started:.0f} s, {cpu:.0f} s of CPU, {peak / 1e9:.2f} GB, load {os.getloadavg()[0]:.1f}"


if __name__ == "__main__":
    main()
