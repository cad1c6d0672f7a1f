"""A real Label Studio for the tests marked `studio`."""

import pytest

from ls_tempura.studio.local import RELEASE, LocalStudio


def pytest_addoption(parser):
    parser.addoption("--label-studio", default=RELEASE, metavar="RELEASE", help="The release to install and test.")


@pytest.fixture(scope="session")
def label_studio(tmp_path_factory, pytestconfig):
    release = pytestconfig.getoption("--label-studio")
    with LocalStudio(tmp_path_factory.mktemp("label-studio"), release=release).running() as studio:
        yield studio
