import json

import pytest

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.sources.reader import read_file

ROWS = [
    ("play some jazz", "music"),
    ("put on the radio", "music"),
    ("skip this song", "music"),
    ("will it rain today", "weather"),
    ("how cold is it", "weather"),
    ("do i need a coat", "weather"),
]
INTENTS = {label: [text for text, own in ROWS if own == label] for _, label in ROWS}


@pytest.fixture
def file(tmp_path):
    """Writes bytes, a text, or anything else as JSON."""

    def file(name, content):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return file


def corpus_of(path, **options):
    return read_file(path, ReadOptions(**options)).corpus


def pairs(path, **options):
    return list(corpus_of(path, **options).table[["text", "label"]].itertuples(index=False, name=None))


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)
