"""A real Label Studio for the tests marked `studio`."""

import pytest

from ls_tempura.studio.local import LocalStudio


@pytest.fixture(scope="session")
def label_studio(tmp_path_factory):
    with LocalStudio(tmp_path_factory.mktemp("label-studio")).running() as studio:
        yield studio
