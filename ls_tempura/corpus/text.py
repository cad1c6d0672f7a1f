"""When two queries count as the same text."""

import re
import unicodedata

_SPACE_BEFORE_MARK = re.compile(r" (?=[,;:?!]|\.(?!\w)|(?:'(?:s|m|d|re|ve|ll)|n't)\b)", re.IGNORECASE)
_FINAL_PUNCTUATION = " .?!…,;:。？！؟"


def tidy(text: str) -> str:
    """The text with regular spacing, apostrophes and Unicode composition."""
    spaced = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    return _SPACE_BEFORE_MARK.sub("", spaced)


def text_key(text: str) -> str:
    """What is left of a text without its case, spacing and final punctuation."""
    lowered = tidy(text).lower()
    return lowered.rstrip(_FINAL_PUNCTUATION) or lowered
