"""The files in ml_backend/, checked without Docker."""

import json
import re
import runpy
from pathlib import Path

import pytest
import yaml

from ls_tempura.cli.serve import serve
from ls_tempura.studio.local import RELEASE
from ls_tempura.web.config import ServerConfig
from tests.web.support import BEARER, TOKEN

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "ml_backend/Dockerfile").read_text()
SERVICES = yaml.safe_load((ROOT / "ml_backend/docker-compose.yml").read_text())["services"]


def test_the_wsgi_entry_serves_the_backend_and_the_site(monkeypatch):
    for name, value in {"TEMPURA_TOKEN": TOKEN, "BASIC_AUTH_USER": "u", "BASIC_AUTH_PASS": "p"}.items():
        monkeypatch.setenv(name, value)
    client = runpy.run_path(ROOT / "ml_backend/wsgi.py")["app"].test_client()
    assert client.get("/health").status_code == 401
    assert client.get("/health", auth=("u", "p")).json == {"status": "UP"}
    assert client.get("/api/sources", headers=BEARER).json == {"sources": []}


def test_the_wsgi_entry_needs_a_token_since_it_prints_no_link():
    with pytest.raises(SystemExit, match="TEMPURA_TOKEN"):
        runpy.run_path(ROOT / "ml_backend/wsgi.py")


def test_the_images_command_accepts_the_compose_files_settings(monkeypatch):
    for name, value in SERVICES["tempura"]["environment"].items():
        mark, default = re.fullmatch(rf"\$\{{{name}:([-?])(.*)\}}", value).groups()
        monkeypatch.setenv(name, default if mark == "-" else "chosen")
    program, command, *arguments = json.loads(re.search("^ENTRYPOINT (.*)", DOCKERFILE, re.MULTILINE)[1])
    options = serve.make_context(command, arguments).params
    config = ServerConfig.from_environment(options["host"], options["port"])
    assert (program, command, config.host, options["prelabel"]) == ("ls-tempura", "serve", "0.0.0.0", False)
    assert SERVICES["tempura"]["ports"] == [f"127.0.0.1:{config.port}:{config.port}"]


def test_the_image_copies_files_that_exist_and_keeps_its_state_in_the_volume():
    build = SERVICES["tempura"]["build"]
    context = (ROOT / "ml_backend" / build["context"]).resolve()
    copied = [name for names in re.findall(r"^COPY (.*) \S+$", DOCKERFILE, re.MULTILINE) for name in names.split()]
    assert copied and all((context / name).exists() for name in [*copied, build["dockerfile"]])
    (volume,) = (mount.split(":")[1] for mount in SERVICES["tempura"]["volumes"])
    assert f"TEMPURA_HOME={volume}/" in DOCKERFILE and f"XDG_CACHE_HOME={volume}/" in DOCKERFILE


def test_the_optional_label_studio_is_the_tested_release_and_allows_our_address():
    studio = SERVICES["label-studio"]
    assert studio["profiles"] and studio["image"].endswith(f":{RELEASE}")
    assert studio["environment"] == {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}
