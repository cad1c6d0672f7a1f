"""The `serve` command."""

import socket
from contextlib import closing

import pytest
from click.testing import CliRunner

from ls_tempura.cli import main
from ls_tempura.demo.sample import SAMPLE
from tests.web.support import TOKEN, Command, eventually


def refusal(*arguments, **environment):
    result = CliRunner().invoke(main, ["serve", *arguments], env=environment)
    assert result.exit_code == 2
    (line,) = result.output.splitlines()
    return line


def test_a_port_in_use_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"Port {port} is in use" in refusal(PORT=port)


@pytest.mark.parametrize(
    ("arguments", "environment", "named"),
    [
        (["--host", "0.0.0.0"], {}, "BASIC_AUTH_USER"),
        ([], {"LOG_LEVEL": "loud"}, "LOG_LEVEL"),
        (["project:1"], {"LABEL_STUDIO_URL": ""}, "LABEL_STUDIO_URL"),
        (["missing.csv"], {}, "missing.csv"),
    ],
)
def test_bad_input_names_its_cause(arguments, environment, named):
    assert named in refusal("--port", "0", *arguments, **environment)


def test_sigterm_during_an_analysis_leaves_nothing_running(tmp_path):
    arguments = "serve", str(SAMPLE), "--port", "0"
    with closing(Command(tmp_path / "log", *arguments, TEMPURA_TOKEN=TOKEN, TEMPURA_HOME=str(tmp_path))) as command:
        command.printed("Parsing")
        assert len(command.survivors()) > 1
    assert command.process.returncode == 0
    eventually(lambda: not command.survivors(), 30)
    assert TOKEN not in command.output and "Traceback" not in command.output
