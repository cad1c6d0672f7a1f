"""A few of the rounds that `python -m benchmarks.faults` plays."""

import os
import sys

import pytest

pytestmark = [pytest.mark.studio, pytest.mark.skipif(sys.platform != "linux", reason="limits a running process")]


@pytest.fixture(autouse=True)
def own_state():
    """The commands run in other processes too, so they share the session's."""


@pytest.fixture(scope="module")
def play(label_studio):
    from tests.studio.faults import rounds

    with rounds(label_studio.client(), os.environ | label_studio.environment) as play:
        yield play


@pytest.mark.parametrize(
    ("operation", "fault", "exit_code"),
    [
        ("push", "kill after", -9),
        ("bulk fix", "kill after", -9),
        ("label", "kill after", -9),
        ("fix", "lost reply", 0),
        ("fix", "full disk", 2),
    ],
)
def test_recovery(play, operation, fault, exit_code):
    assert play(operation, fault, seed=1) == exit_code
