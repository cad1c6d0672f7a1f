import os
import resource
import stat
from pathlib import Path

import pytest

from ls_tempura.corpus.saving import check_outputs, write_file
from ls_tempura.errors import TempuraError


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "fixed.csv"
    path.write_text("earlier")
    return path


def test_a_write_that_fails_midway_leaves_the_earlier_file_and_nothing_else(earlier):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(TempuraError, match=r"Cannot write .*fixed\.csv: File too large"):
            write_file(earlier, "new" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [(path, path.read_text()) for path in earlier.parent.iterdir()] == [(earlier, "earlier")]


def test_a_replaced_file_keeps_its_mode_and_a_new_one_gets_the_usual(earlier):
    new = earlier.with_name("new.csv")
    write_file(new, "new")
    assert new.stat().st_mode == earlier.stat().st_mode
    earlier.chmod(0o600)
    write_file(earlier, "new")
    assert (earlier.read_text(), stat.S_IMODE(earlier.stat().st_mode)) == ("new", 0o600)


def test_a_link_is_written_through(earlier):
    link = earlier.with_name("latest.csv")
    link.symlink_to(earlier.name)
    write_file(link, "new")
    assert link.is_symlink() and earlier.read_text() == "new"


def test_a_pipe_is_written_to():
    reading, writing = os.pipe()
    with os.fdopen(reading) as output:
        with os.fdopen(writing):
            write_file(Path(f"/dev/fd/{writing}"), "new")
        assert output.read() == "new"


def test_a_folder_or_a_loop_of_links_gets_one_line(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for path in tmp_path, tmp_path / "loop":
        with pytest.raises(TempuraError, match="Cannot write"):
            check_outputs(path, inputs=["queries.csv"])
            write_file(path, "new")
