"""What a user gets from a wheel, and from Git. It takes minutes, so only `make release-check` runs it."""

import io
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from contextlib import closing
from email import message_from_bytes
from pathlib import Path

import httpx
import pandas as pd
import pytest
from uv import find_uv_bin

from ls_tempura.demo.sample import read_sample
from tests.web.support import Command, eventually

ROOT = Path(__file__).parents[1]
PYTHONS = os.environ.get("PYTHONS", "python3.11 python3.13").split()


def run(*command, cwd=None):
    finished = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, which lies beside it."""
    folder = tmp_path_factory.mktemp("dist")
    run(find_uv_bin(), "build", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=PYTHONS)
def machine(request, tmp_path_factory):
    """A Python, and a cache folder that has neither models nor Label Studio yet."""
    return request.param, tmp_path_factory.mktemp("cache")


def test_the_wheel_holds_the_package_and_the_sdist_the_repository(wheel):
    tracked = set(run("git", "ls-files", cwd=ROOT).splitlines())
    with zipfile.ZipFile(wheel) as zipped, tarfile.open(next(wheel.parent.glob("*.tar.gz"))) as sdist:
        installed = {name for name in zipped.namelist() if ".dist-info/" not in name}
        assert installed == {name for name in tracked if name.startswith("ls_tempura/")}
        assert {name.partition("/")[2] for name in sdist.getnames()} == tracked | {"PKG-INFO"}


def test_the_wheels_version_is_the_changelogs_newest(wheel):
    with zipfile.ZipFile(wheel) as zipped:
        (metadata,) = (message_from_bytes(zipped.read(name)) for name in zipped.namelist() if "/METADATA" in name)
    assert metadata["Version"] == re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installation_runs_flags_and_the_demo(origin, machine, wheel, tmp_path, monkeypatch):
    (python, cache), programs = machine, tmp_path / "venv/bin"
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path / "home"))
    run(python, "-m", "venv", "venv")
    run(programs / "pip", "install", "--no-compile", wheel if origin == "wheel" else f"git+{ROOT.as_uri()}")
    run(programs / "pip", "check")

    read_sample().to_csv("queries.csv", index=False)
    printed = run(programs / "ls-tempura", "flags", "queries.csv", "--format", "csv")
    flags = pd.read_csv(io.StringIO(printed), dtype=str).merge(read_sample()[["id", "intended_label"]])
    assert (flags["suggestion"] == flags["intended_label"]).sum() >= 25  # of the 40 planted

    monkeypatch.setattr(sys, "executable", str(programs / "python"))  # `Command` runs the program beside it
    with closing(Command(tmp_path / "log", "demo", "--port", "0")) as demo:
        studio = demo.printed(r"Label Studio: +(http://[^/]+)", seconds=1800)[1]
        httpx.get(f"{studio}/health", trust_env=False).raise_for_status()
        with demo.site() as site:
            (source,) = site.get("/api/sources").json()["sources"]
            assert source["counts"]["flags"] >= 25 and not source["error"]
            assert "review.js" in site.get(f"/sources/{source['id']}/review").text
            site.get("/static/pages/review.js").raise_for_status()
    eventually(lambda: not demo.survivors(), 30)
    assert "Traceback" not in demo.output and "Warning" not in demo.output
