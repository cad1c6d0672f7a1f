"""A real Dask scheduler and workers, each a process of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from importlib.resources import files
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import Client

import ls_tempura
from ls_tempura import paths
from ls_tempura.cache.keys import TEXT_FORMATS
from ls_tempura.cli import main
from ls_tempura.errors import TempuraError
from ls_tempura.language import jobs, remote
from ls_tempura.language.models import Language
from tests.language.samples import GERMAN, THAI, labelled

SAMPLE = str(files("ls_tempura.demo") / "sample.csv")
TEXTS = pd.read_csv(SAMPLE)["text"].drop_duplicates().tolist()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture
def without_us(tmp_path):
    """A Python that starts in this folder cannot import the package."""
    (tmp_path / "ls_tempura.py").write_text("raise ModuleNotFoundError('No such module', name='ls_tempura')")
    return tmp_path


@pytest.fixture
def cluster(tmp_path, without_us):
    address = free_address()
    with ExitStack() as processes:

        def start(*arguments, folder=None):
            command = [sys.executable, "-m", "dask", *arguments, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
            process = processes.enter_context(
                subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            )
            processes.callback(process.kill)
            return process

        def add_workers(count, folder=None):
            options = "--no-nanny", "--nthreads", "1", "--host", "127.0.0.1"
            workers = [start("worker", address, *options, folder=folder) for _ in range(count)]
            client.wait_for_workers(count, 60)
            return workers

        scheduler = start("scheduler", "--host", address, folder=without_us)
        client = processes.enter_context(Client(address, timeout=60, set_as_default=False))
        yield SimpleNamespace(address=address, scheduler=scheduler, add_workers=add_workers, client=client)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for job in jobs.Parsing, jobs.Embedding:
        monkeypatch.setattr(job, "characters_per_batch", 300)


def flags(*options):
    shutil.rmtree(paths.home() / "cache", ignore_errors=True)
    result = CliRunner().invoke(main, ["flags", SAMPLE, "--all", "--format", "json", *options])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_results_are_the_same_though_a_worker_is_killed_midway(cluster, monkeypatch):
    words, vectors, local_flags = Language().parse(TEXTS), Language().embed(TEXTS), flags()
    shutil.rmtree(paths.home() / "cache")
    victim, _ = cluster.add_workers(2)
    held = []

    def kill_one(stage, done, total):
        if done and victim.poll() is None:
            held.extend(map(len, cluster.client.processing().values()))
            victim.kill(), victim.wait()

    monkeypatch.delattr(jobs, "_parser"), monkeypatch.delattr(jobs, "_encoder")  # no work can be done here
    language = Language(dask=cluster.address)
    remote_words = language.parse(TEXTS, kill_one)
    assert len(held) == 2 and all(held), "both workers had batches to do"
    assert remote_words.strings == words.strings
    assert np.array_equal(remote_words.rows, words.rows)
    assert np.array_equal(language.embed(TEXTS), vectors)
    assert flags("--dask", cluster.address) == local_flags


def test_a_worker_of_another_release_and_a_lost_scheduler_are_named(cluster, monkeypatch):
    language = Language(dask=cluster.address)
    with monkeypatch.context() as patch, pytest.raises(TempuraError, match="has no worker"):
        patch.setattr(remote, "TIMEOUT_SECONDS", 2)
        language.embed(TEXTS)

    cluster.add_workers(1)
    with monkeypatch.context() as patch, pytest.raises(TempuraError, match=r"On a Dask worker: .* another ls-tempura"):
        patch.setitem(TEXT_FORMATS, "vectors", 0)
        language.embed(TEXTS)

    monkeypatch.setattr(remote, "TIMEOUT_SECONDS", 2)
    cluster.client.close()
    with pytest.raises(TempuraError, match="Run again"):
        language.embed(TEXTS, lambda stage, done, total: done and cluster.scheduler.kill())


def test_a_worker_without_the_package_is_named_and_lives_on(cluster, without_us):
    cluster.add_workers(1, without_us)
    with pytest.raises(TempuraError, match="A worker cannot import ls_tempura"):
        Language(dask=cluster.address).parse(TEXTS)
    assert cluster.client.submit(sum, [1, 2]).result(20) == 3


def test_it_does_not_wait_for_ever_after_the_last_worker_is_lost(cluster, monkeypatch):
    [worker] = cluster.add_workers(1)
    monkeypatch.setattr(remote, "TIMEOUT_SECONDS", 2)
    with pytest.raises(TempuraError, match="has no worker"):
        Language(dask=cluster.address).parse(TEXTS, lambda *_: worker.kill())


@pytest.mark.parametrize("address", [free_address(), "carrier-pigeon://home", "127.0.0.1:port"], ids=range(3))
def test_a_wrong_address_is_named(address, monkeypatch):
    monkeypatch.setattr(remote, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(TempuraError, match="No Dask scheduler answers"):
        Language(dask=address).parse(TEXTS)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TempuraError, match="pip install distributed"):
        Language(dask=free_address()).parse(TEXTS)


@pytest.mark.parametrize("texts", [GERMAN, THAI])
def test_workers_use_the_models_of_the_detected_language(cluster, texts, tmp_path, monkeypatch):
    local = ls_tempura.analyze(labelled(texts)).flags(all=True)
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path / "another"))
    cluster.add_workers(1)
    monkeypatch.delattr(jobs, "_encoder")
    assert ls_tempura.analyze(labelled(texts), dask=cluster.address).flags(all=True).equals(local)
