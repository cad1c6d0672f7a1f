"""Normalising texts, to tell when two queries are the same and to print them safely."""

import re
import unicodedata

_SPACE_BEFORE_MARK = re.compile(r" (?=[,;:?!]|\.(?!\w)|(?:'(?:s|m|d|re|ve|ll)|n't)\b)", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FINAL_PUNCTUATION = " .?!…,;:。？！؟"


def whole_characters(text: str) -> str:
    """The text with "?" for each half of a surrogate pair, which JSON can carry but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """The text with a space for each character that would steer a terminal or start a new line."""
    return _CONTROL.sub(" ", text)


def tidy(text: str) -> str:
    """The text with regular spacing, apostrophes and Unicode composition."""
    spaced = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    return _SPACE_BEFORE_MARK.sub("", spaced)


def text_key(text: str) -> str:
    """What is left of a text without its case, spacing and final punctuation."""
    return tidy_text_key(tidy(text))


def tidy_text_key(text: str) -> str:
    """The key of a text that is tidy already."""
    lowered = text.lower()
    return lowered.rstrip(_FINAL_PUNCTUATION) or lowered


def carry_span(start: int, end: int, text: str, respelled: str) -> tuple[int, int]:
    """Map a span of one text to the same characters in another text that has the same key."""
    if text == respelled:
        return start, end
    visible = [at for at, char in enumerate(respelled) if _is_visible(char)]
    first, stop = (min(sum(map(_is_visible, text[:at])), len(visible)) for at in (start, end))
    return (visible[first], visible[stop - 1] + 1) if first < stop else (0, 0)


def _is_visible(char: str) -> bool:
    return not char.isspace() and not unicodedata.combining(char)


def spelling(word: str) -> str:
    """A word as literals are compared: lower-cased, without the punctuation around it."""
    if word.isalnum():
        return word.lower()
    return word.strip("".join(char for char in word if unicodedata.category(char)[0] == "P")).lower()


def quoted(text: str) -> str:
    """A query as it stands inside a sentence: in quotes, on one line, and cut if long."""
    line = " ".join(text.split())
    return f"“{line}”" if len(line) <= 100 else f"“{line[:99]}…”"
