"""A real Label Studio for the tests marked `studio`, on SQLite or on PostgreSQL."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from ls_tempura.studio.local import RELEASE, LocalStudio


def pytest_addoption(parser):
    parser.addoption("--label-studio", default=RELEASE, metavar="RELEASE", help="The release to install and test.")
    parser.addoption("--postgresql", action="store_true", help="Run all the Label Studio tests on PostgreSQL.")


@pytest.fixture(scope="session")
def label_studio(tmp_path_factory, pytestconfig):
    with started(tmp_path_factory, pytestconfig, pytestconfig.getoption("--postgresql")) as studio:
        yield studio


@pytest.fixture(scope="module")
def on_postgresql(tmp_path_factory, pytestconfig, request):
    """For the tests in which the database matters."""
    if pytestconfig.getoption("--postgresql"):
        yield request.getfixturevalue("label_studio")
    else:
        with started(tmp_path_factory, pytestconfig, True) as studio:
            yield studio


@contextmanager
def started(folders, config, on_postgresql):
    with postgresql() if on_postgresql else nullcontext({}) as variables:
        studio = LocalStudio(folders.mktemp("label-studio"), release=config.getoption("--label-studio"), **variables)
        with studio.running():
            yield studio


@contextmanager
def postgresql():
    """A new server on loopback. Yields the variables that point Label Studio at it."""
    user, password = "postgres" if os.geteuid() == 0 else None, secrets.token_hex(8)  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with tempfile.TemporaryDirectory() as folder:  # that user cannot enter pytest's folders

        def run(name, *arguments):
            subprocess.run([program(name), "-D", "data", *arguments], cwd=folder, user=user, check=True)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(password)
        Path(folder, "password").chmod(0o644)
        run("initdb", "-U", "studio", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N")
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off"
        run("pg_ctl", "start", "-l", "log", "-o", settings)
        try:
            server = {"HOST": "127.0.0.1", "PORT": port, "NAME": "postgres", "USER": "studio", "PASSWORD": password}
            yield {"LABEL_STUDIO_DJANGO_DB": "default"} | {f"POSTGRE_{name}": server[name] for name in server}
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def sql(studio, statement):
    """Run a statement in the PostgreSQL database of a Label Studio."""
    login = {f"PG{name}": studio.variables[f"POSTGRE_{name}"] for name in ("HOST", "PORT", "USER", "PASSWORD")}
    subprocess.run([program("psql"), "-d", "postgres", "-c", statement], env=login, check=True)


def program(name):
    """Debian keeps PostgreSQL's programs out of PATH."""
    found = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None) or shutil.which(name)
    return found or pytest.fail("PostgreSQL is not installed. On Debian, run `apt-get install postgresql`.")
