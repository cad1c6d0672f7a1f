"""A private Label Studio on this machine, for the demo and the tests."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import httpx
import platformdirs
from filelock import FileLock

from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.studio.client import Studio

RELEASE = "1.23.2"
STARTS_WITHIN = 600

QUIET_AND_LOCAL = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "https_proxy": "http://",  # its tips panel has no switch, and a proxy with no host fails at once
    "no_proxy": "127.0.0.1,localhost",
    "ML_BLOCK_LOCAL_IP": "false",
    "SSRF_PROTECTION_ENABLED": "false",
    "LABEL_STUDIO_DJANGO_DB": "sqlite",
}


class LocalStudio:
    """Keeps its data and keys in `folder`. Port 0 is any free one. `variables` add to its environment."""

    username = "demo@example.com"

    def __init__(self, folder: Path, port: int = 0, release: str = RELEASE, **variables: str) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder, self.port, self.release = folder.absolute(), port, release
        self.variables = variables
        self._secrets_file = self.folder / "secrets.json"
        if not self._secrets_file.exists():
            sizes = {"password": 8, "legacy_key": 20, "secret_key": 32}
            self._save({name: secrets.token_hex(size) for name, size in sizes.items()})
        self._secrets: dict[str, str] = json.loads(self._secrets_file.read_text())
        self.password, self.legacy_key = self._secrets["password"], self._secrets["legacy_key"]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def api_key(self) -> str:
        """A personal access token, known once the server has started."""
        return self._secrets["api_key"]

    @property
    def environment(self) -> dict[str, str]:
        return {"LABEL_STUDIO_URL": self.url, "LABEL_STUDIO_API_KEY": self.api_key}

    def client(self) -> Studio:
        return Studio(self.url, self.api_key)

    @contextmanager
    def running(self, progress: Progress = silent) -> Iterator[Self]:
        program = install(self.release, progress)
        self.port = _free(self.port)
        command = [str(program), "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(self.port)]
        with (self.folder / "log").open("ab") as log:
            # In a session of its own, it outlives a Ctrl-C until our last write is done.
            server = subprocess.Popen(
                command,
                env=self._server_environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            progress("Starting Label Studio", 0, 0)
            self._await(server)
            if "api_key" not in self._secrets:  # it is shown only once
                self._save(self._secrets | {"api_key": self._issue_key()})
            progress("Starting Label Studio", 1, 1)
            yield self
        finally:
            server.terminate()
            try:
                server.wait(10)
            except subprocess.TimeoutExpired:
                server.kill()
                server.wait()

    def _server_environment(self) -> dict[str, str]:
        # The user's own Label Studio settings could point it at their database.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("LABEL_STUDIO_", "HEARTEX_", "POSTGRE_", "DJANGO_", "DATABASE_", "PYTHONPATH"))
        }
        ours = {
            "SECRET_KEY": self._secrets["secret_key"],
            "LABEL_STUDIO_BASE_DATA_DIR": str(self.folder),
            "LABEL_STUDIO_HOST": self.url,
            "LABEL_STUDIO_USERNAME": self.username,
            "LABEL_STUDIO_PASSWORD": self.password,
            "LABEL_STUDIO_USER_TOKEN": self.legacy_key,
        }
        return inherited | QUIET_AND_LOCAL | ours | self.variables

    def _await(self, server: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + STARTS_WITHIN
        while server.poll() is None and time.monotonic() < deadline:
            try:
                httpx.get(f"{self.url}/health", trust_env=False).raise_for_status()
                return
            except httpx.HTTPError:
                time.sleep(0.5)
        raise TempuraError(f"Label Studio did not start. See {self.folder / 'log'}.")

    def _issue_key(self) -> str:
        """Sign in as a person would, allow both kinds of key, and get a personal access token."""
        with httpx.Client(base_url=self.url, trust_env=False, timeout=60) as browser:
            csrf = browser.get("/user/login/").cookies["csrftoken"]
            browser.post(
                "/user/login/", data={"email": self.username, "password": self.password, "csrfmiddlewaretoken": csrf}
            )
            browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
            both = {"api_tokens_enabled": True, "legacy_api_tokens_enabled": True}
            browser.post("/api/jwt/settings", json=both).raise_for_status()
            return str(browser.post("/api/token/").raise_for_status().json()["token"])

    def _save(self, values: dict[str, str]) -> None:
        self._secrets_file.touch(mode=0o600)
        self._secrets_file.write_text(json.dumps(values))
        self._secrets = values


def install(release: str, progress: Progress = silent) -> Path:
    """The `label-studio` program, in an environment of its own because it pins many libraries."""
    venv = platformdirs.user_cache_path("ls-tempura", ensure_exists=True) / f"label-studio-{release}"
    programs = venv / ("Scripts" if os.name == "nt" else "bin")
    program = programs / ("label-studio.exe" if os.name == "nt" else "label-studio")
    with FileLock(f"{venv}.lock"):
        if not program.exists():  # pip installs it last
            stage = f"Installing Label Studio {release}"
            progress(stage, 0, 0)
            _run(sys.executable, "-m", "venv", str(venv))
            _run(str(programs / "python"), "-m", "pip", "install", "--no-compile", f"label-studio=={release}")
            progress(stage, 1, 1)
    return program


def _run(*command: str) -> None:
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        cause = (finished.stderr.strip() or "no message").splitlines()[-1]
        raise TempuraError(
            f"Cannot install Label Studio ({cause}). Check that pip works, or run `ls-tempura demo --no-studio`."
        )


def _free(port: int) -> int:
    """Given a busy port, Label Studio would quietly take the next one."""
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError):
        raise TempuraError(f"Port {port} is not free for Label Studio. Stop what uses it, or pick another.") from None
