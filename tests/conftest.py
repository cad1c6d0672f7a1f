import os
import socketserver
import threading

import pytest
from hypothesis import HealthCheck, settings

from ls_tempura.language.models import Language

pytest_plugins = ["tests.model_server", "tests.studio_server"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test sees the state, or the Label Studio, of the person who runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("LABEL_STUDIO_", "TEMPURA_", "BASIC_AUTH_")) or name in ("PORT", "LOG_LEVEL"):
                patch.delenv(name)
        patch.setenv("TEMPURA_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def no_network(monkeypatch):
    """Fetches the models, then sends all but loopback to a proxy that hangs up. Lists what was asked of it."""
    Language().parse(["ok"]), Language().embed(["ok"])
    asked = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda request, *_: asked.append(request.recv(200))) as proxy:
        address = f"http://127.0.0.1:{proxy.server_address[1]}"
        for name, value in {"http_proxy": address, "https_proxy": address, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield asked
        proxy.shutdown()
