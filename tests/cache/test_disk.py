import errno
import os
from contextlib import suppress
from unittest.mock import Mock

import numpy as np
import pytest

from ls_tempura.cache import disk
from ls_tempura.cache.keys import source_key


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path))
    return tmp_path / "cache" / "sums"


def numbers(last):
    return lambda: {"numbers": np.arange(last)}


def cached(kind, key, make):
    if (arrays := disk.load(kind, key)) is None:
        disk.save(kind, key, arrays := make())
    return arrays


def test_arrays_are_made_once_for_each_key():
    assert len(cached("sums", "a", numbers(3))["numbers"]) == 3
    assert len(cached("sums", "a", numbers(4))["numbers"]) == 3
    assert len(cached("sums", "b", numbers(4))["numbers"]) == 4


def test_a_key_tells_apart_values_types_and_boundaries():
    zeros = np.zeros(4, np.int32)
    parts = [("ab", "c"), ("a", "bc"), (zeros,), (zeros + 1,), (zeros.view(np.float32),), (zeros.reshape(2, 2),)]
    assert len({source_key(some) for some in parts}) == len(parts)
    assert source_key([np.arange(8)[::2]]) == source_key([np.arange(0, 8, 2)])


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:5000], lambda data: data[:5000] + b"\xff" + data[5001:]]
)
def test_a_damaged_file_is_made_again(folder, damage):
    cached("sums", "a", numbers(2000))
    (folder / "a.npz").write_bytes(damage((folder / "a.npz").read_bytes()))
    assert cached("sums", "a", numbers(2000))["numbers"].tolist() == list(range(2000))


@pytest.mark.filterwarnings("ignore")
def test_no_damaged_byte_gives_other_arrays(folder):
    arrays = {"first": np.arange(2000), "second": np.arange(3)}
    disk.save("sums", "a", arrays)
    whole = (folder / "a.npz").read_bytes()
    for place in range(-150, 200):
        for bit in (1, 2, 64):
            damaged = bytearray(whole)
            damaged[place] ^= bit
            (folder / "a.npz").write_bytes(damaged)
            np.testing.assert_equal(disk.load("sums", "a") or arrays, arrays)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_file_that_fails_halfway_is_removed(folder, monkeypatch, fault):
    def fail(stream, *_, **__):
        stream.write(b"half")
        raise fault

    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with suppress(KeyboardInterrupt):
        disk.save("sums", "a", {"numbers": np.arange(3)})
    assert list(folder.iterdir()) == []


def test_a_file_that_cannot_be_touched_is_still_read(monkeypatch):
    disk.save("sums", "a", {"numbers": np.arange(3)})
    monkeypatch.setattr(os, "utime", Mock(side_effect=OSError(errno.EROFS, "Read-only file system")))
    assert len(disk.load("sums", "a")["numbers"]) == 3


def test_a_folder_that_cannot_be_written_costs_only_time(folder):
    folder.parent.write_text("in the way")
    assert len(cached("sums", "a", numbers(3))["numbers"]) == 3


def test_the_least_recently_used_goes_first(folder):
    for number in range(disk.MAX_FILES):
        cached("sums", str(number), numbers(1))
        os.utime(folder / f"{number}.npz", (number, number))
    disk.load("sums", "0")
    cached("sums", "new", numbers(1))
    assert {file.stem for file in folder.iterdir()} == {"0", "new", *map(str, range(2, disk.MAX_FILES))}
