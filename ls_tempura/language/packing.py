"""Serialises a text's words for the cache and for worker processes, and reads many texts back as `Words`."""

from collections import defaultdict
from itertools import chain, count

import numpy as np

from ls_tempura.language.words import STRING_FIELDS, WORD, Words

_NUMBERS = np.dtype([(name, WORD[name]) for name in WORD.names or () if name not in STRING_FIELDS])
_COUNT_BYTES = 4

Word = tuple[tuple[str, ...], tuple[int, ...]]
"""The string fields of `WORD`, which hold no tab or line break, and then its other fields."""

_END: Word = (("",) * len(STRING_FIELDS), (0,) * len(_NUMBERS.names or ()))


def pack(words: list[Word]) -> bytes:
    """Encode words as the number of rows, their numeric fields, and then a line of string fields for each."""
    strings, numbers = zip(*words, _END, strict=True)
    lines = "\n".join(map("\t".join, strings))
    return len(numbers).to_bytes(_COUNT_BYTES) + np.array(list(numbers), _NUMBERS).tobytes() + lines.encode()


def unpack(texts: list[str], packed: list[bytes], entity_types: tuple[str, ...]) -> Words:
    """The `Words` of texts, from what `pack` made of each."""
    counts = [int.from_bytes(value[:_COUNT_BYTES]) for value in packed]
    cuts = [_COUNT_BYTES + rows * _NUMBERS.itemsize for rows in counts]
    numbers = np.frombuffer(
        b"".join(value[_COUNT_BYTES:cut] for value, cut in zip(packed, cuts, strict=True)), _NUMBERS
    )

    # Lines repeat a great deal, so only the distinct ones are split.
    line_ids: dict[bytes, int] = defaultdict(count().__next__)
    lines = chain.from_iterable(value[cut:].split(b"\n") for value, cut in zip(packed, cuts, strict=True))
    line_of_row = np.fromiter(map(line_ids.__getitem__, lines), np.int32, len(numbers))
    fields = [field for line in line_ids for field in line.decode().split("\t")]
    strings = sorted({"", *fields})
    string_ids = {string: place for place, string in enumerate(strings)}
    table = np.fromiter(map(string_ids.__getitem__, fields), np.int32).reshape(-1, len(STRING_FIELDS))

    rows = np.zeros(len(numbers), WORD)
    for name, column in zip(STRING_FIELDS, table.T, strict=True):
        rows[name] = column[line_of_row]
    for name in _NUMBERS.names or ():
        rows[name] = numbers[name]
    return Words(texts, strings, rows, np.cumsum([0, *counts]), entity_types)
