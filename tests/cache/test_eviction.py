import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ls_tempura.cache import disk, eviction
from ls_tempura.cache.texts import TextCache
from ls_tempura.errors import TempuraError

LIMIT = 2_000_000


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    monkeypatch.setenv("TEMPURA_CACHE_GB", str(LIMIT / 1e9))


def files():
    return [file for file in eviction.folder().rglob("*") if file.is_file()]


def age():
    """Files that are written in one tick of the clock would have one time."""
    for file in files():
        os.utime(file, (0, file.stat().st_mtime - 10))


def save(kind, size):
    age()
    disk.save(kind, "key", {"bytes": np.zeros(size, np.uint8)})


def test_records_of_every_kind_share_the_limit_and_the_least_recently_used_goes():
    save("old", 800_000), save("unused", 800_000), save("third", 100_000), age()
    disk.load("old", "key")
    save("new", 800_000)
    assert {file.parent.name for file in files()} == {"old", "third", "new"}


def test_a_record_that_can_never_fit_evicts_no_other():
    save("small", 1000), save("huge", LIMIT + 1)
    assert [file.parent.name for file in files()] == ["small"]


def test_texts_in_use_stay_while_others_are_evicted():
    cache, value = TextCache("model"), bytes(100_000)
    for number in range(40):
        cache.write([str(number)], [value])
        age()
        assert dict(cache.read(["0"])) == {0: value}
    assert sum(file.stat().st_size for file in files()) <= LIMIT
    assert dict(cache.read(["1", "39", "38"])) == {1: value, 2: value}


def test_writers_that_evict_each_other_never_read_a_wrong_value():
    def work(number):
        text, value = str(number), bytes([number]) * 60_000
        TextCache("model").write([text], [value])
        return list(TextCache("model").read([text])) in ([], [(0, value)])

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(120)))
    eviction.evict()
    assert sum(file.stat().st_size for file in files()) <= LIMIT


@pytest.mark.parametrize("setting", ["ten", "0", "-1", "nan", "inf"])
def test_a_bad_limit_is_named(monkeypatch, setting):
    monkeypatch.setenv("TEMPURA_CACHE_GB", setting)
    with pytest.raises(TempuraError, match="TEMPURA_CACHE_GB"):
        save("any", 1)
