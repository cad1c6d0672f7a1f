import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ls_tempura.language.cache import Cache


class Shouter:
    def __init__(self):
        self.asked = []

    def __call__(self, texts):
        for text in texts:
            self.asked.append(text)
            yield [text.upper().encode()]


def test_each_text_is_computed_once_for_each_model():
    shout = Shouter()
    assert Cache("words", "one").values(["a", "b", "a"], shout) == [b"A", b"B", b"A"]
    assert Cache("words", "one").values(["c", "b"], shout) == [b"C", b"B"]
    Cache("words", "two").values(["a"], shout)
    assert shout.asked == ["a", "b", "c", "a"]


def test_an_interrupted_run_resumes():
    def interrupted(texts):
        yield [b"A"]
        raise KeyboardInterrupt

    cache, shout = Cache("words", "one"), Shouter()
    with pytest.raises(KeyboardInterrupt):
        cache.values(["a", "b"], interrupted)
    assert cache.values(["a", "b"], shout) == [b"A", b"B"]
    assert shout.asked == ["b"]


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
    cache, shout = Cache("words", "one"), Shouter()
    cache.values(["a"], shout)
    damage(cache.path)
    assert cache.values(["a"], shout) == cache.values(["a"], shout) == [b"A"]
    assert shout.asked == ["a", "a"]


def test_an_unwritable_cache_is_done_without():
    cache = Cache("words", "one")
    cache.path.parent.write_text("a file where the folder should be")
    assert cache.values(["a"], Shouter()) == [b"A"]


def test_concurrent_writers_lose_nothing():
    texts, shout = [f"text {number}" for number in range(200)], Shouter()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda first: Cache("words", "one").values(texts[first::4], Shouter()), range(4)))
    assert Cache("words", "one").values(texts, shout) == [text.upper().encode() for text in texts]
    assert shout.asked == []
