"""Splits text into words with no pipeline, by ICU's rules and its dictionaries for scripts that have no spaces."""

import re
from collections.abc import Iterator

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The characters of Thai, Lao, Burmese, Khmer, Japanese and Chinese, as ranges for a regular expression."""
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")


def segments(text: str) -> Iterator[str]:
    """The words, marks and runs of spaces that make up the text."""
    from icu4py.breakers import WordBreaker

    return iter(WordBreaker(text, ""))


def spaced(text: str) -> str:
    """The text with a space between the words of scripts that are written without them."""
    if text.isascii():
        return text
    return " ".join(_UNSPACED_RUN.sub(lambda run: f" {' '.join(segments(run[0]))} ", text).split())
