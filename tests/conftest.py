import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.studio_server"]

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
