import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ls_tempura.cache.texts import TextCache


def test_values_are_kept_for_each_model():
    TextCache("one").write(["a", "b"], [b"A", b"B"])
    assert dict(TextCache("one").read(["c", "b", "b"])) == {1: b"B", 2: b"B"}
    assert dict(TextCache("two").read(["a"])) == {}


def alter_a_value(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE results SET value = x'00'")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b"not a database" * 99),
        lambda path: path.write_bytes(path.read_bytes()[:20_000]),
        alter_a_value,
    ],
)
def test_a_damaged_cache_mends_itself(damage):
    cache = TextCache("one")
    cache.write(["a"], [b"A"])
    damage(cache.path)
    assert dict(cache.read(["a"])) == {}
    cache.write(["a"], [b"A"])
    assert dict(cache.read(["a"])) == {0: b"A"}


def test_an_unwritable_cache_is_done_without():
    cache = TextCache("one")
    cache.path.parent.write_text("a file where the folder should be")
    cache.write(["a"], [b"A"])
    assert dict(cache.read(["a"])) == {}


def test_concurrent_writers_lose_nothing():
    values = {number: b"%d" % number for number in range(1000)}
    texts, cache = [f"text {number}" for number in values], TextCache("one")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda first: cache.write(texts[first::100], [*values.values()][first::100]), range(100)))
    assert dict(cache.read(texts)) == values
