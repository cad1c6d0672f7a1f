"""How the bytes of a user's file become text, and back."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from ls_tempura.corpus.text import whole_characters
from ls_tempura.errors import TempuraError

BLOCK_SIZE = 2**20
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
"""Given every encoding that it knows, chardet takes short Western texts for other code pages."""


def decode(content: bytes) -> str:
    return "".join(decode_lines(io.BytesIO(content)))


def decode_lines(file: BinaryIO) -> Iterator[str]:
    """The lines of a file of any size, with their endings. A file that is not in one encoding is refused."""
    return chain.from_iterable(_blocks(file))


def encode_like(text: str, original: bytes) -> bytes:
    """A text in the encoding of the file that it came from, with that file's byte-order mark."""
    if original.startswith(codecs.BOM_UTF16_BE):  # Python's "utf-16" writes the machine's own byte order
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    try:
        return text.encode(_encoding_of(original))
    except UnicodeEncodeError as error:
        raise TempuraError(f"Its encoding cannot hold {text[error.start]!r}. Save it as UTF-8 first.") from error


def _blocks(file: BinaryIO) -> Iterator[list[str]]:
    """A file's lines, many at a time. The first block that is not ASCII decides the encoding."""
    count = 0
    while (block := file.read(BLOCK_SIZE) + file.readline()).isascii():
        if not (lines := io.StringIO(block.decode(), newline="").readlines()):
            return
        count += len(lines)
        yield lines
    file.seek(-len(block), io.SEEK_CUR)
    text, before = io.TextIOWrapper(file, _encoding_of(block), "surrogateescape", newline=""), count
    try:
        while lines := text.readlines(BLOCK_SIZE):
            if _has_bad_bytes("".join(lines)):
                raise _bad_line(lines, count)
            if text.encoding == "cp1252" and any(map(_is_mojibake, lines)):
                raise _bad_line(io.StringIO(block.decode(errors="surrogateescape"), newline="").readlines(), before)
            count += len(lines)
            yield lines
    except UnicodeError as error:
        raise TempuraError("It is damaged UTF-16. Save it again as UTF-8.") from error


def _encoding_of(content: bytes) -> str:
    import chardet  # slow to import, as is ftfy, and most commands need neither

    whole = content + b"\n"  # chardet overlooks a bad byte at the very end, which it takes for a cut character
    found = chardet.detect(whole, max_bytes=len(whole), include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"


def _has_bad_bytes(text: str) -> bool:
    """Whether some bytes did not decode. The "surrogateescape" handler leaves half a character for each."""
    return whole_characters(text) != text


def _is_mojibake(line: str) -> bool:
    """Whether a line that was read as Windows-1252 is UTF-8, as happens when another line has a stray byte."""
    from ftfy.badness import is_bad

    return not (line.isascii() or line.encode("cp1252").decode(errors="ignore").isascii()) and is_bad(line)


def _bad_line(lines: list[str], before: int) -> TempuraError:
    number = before + next((number for number, line in enumerate(lines, 1) if _has_bad_bytes(line)), 1)
    return TempuraError(
        f"Line {number} is not in the encoding of the other lines. Retype its odd characters, "
        "or drop every byte that is not UTF-8 with `iconv -c -f utf-8 -t utf-8`."
    )
