"""Detects texts that are clearly not in the pipeline's language.

The evidence is stop words. Names, keywords and codes have none, so they raise no alarm.
"""

import functools
import heapq
import importlib.util
import re
import runpy
import zlib
from pathlib import Path

from ls_tempura.errors import TempuraError

# These limits are judgements. They favour missing a foreign language over refusing the right one.
MIN_TEXTS = 10
MIN_STOP_WORDS = 8  # distinct ones, since a few may be a product's name or jargon
_SAMPLE = 400  # texts, which estimate a share to within about five points

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]{2,}")  # Chinese and Japanese go by character
_NEWS_PIPELINES = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
_PIPELINES = {code: f"{code}_core_news_md" for code in _NEWS_PIPELINES.split()}
_PIPELINES |= {code: f"{code}_core_web_md" for code in ("en", "zh")}


def check_language(texts: list[str], language: str) -> None:
    """Raise if most texts have another language's stop words, and far fewer have those of `language`."""
    distinct = set(texts)
    if not language or len(distinct) < MIN_TEXTS or not (own := _stop_words().get(language)):
        return
    chosen = heapq.nsmallest(_SAMPLE, distinct, key=lambda text: (zlib.crc32(text.encode()), text))
    sample = [set(_WORD.findall(text[:500].lower())) for text in chosen]

    def holding(words: frozenset[str]) -> int:
        return sum(not words.isdisjoint(text) for text in sample)

    used = frozenset().union(*sample)
    stops = {code: words & used for code, words in _stop_words().items()}
    rivals = [
        code
        for code, words in stops.items()
        if len(words - own) >= MIN_STOP_WORDS
        and holding(words - own) > max(len(sample) / 2, 3 * holding(stops[language] - words))
    ]
    if rivals:
        likeliest = max(rivals, key=lambda code: sum(len(stops[code] & text) for text in sample))
        remedy = _PIPELINES.get(likeliest, "to a spaCy pipeline for it")
        raise TempuraError(
            f"The queries seem to be in the language {likeliest!r}, but the pipeline is for {language!r}. "
            f"Set --model {remedy}."
        )


@functools.cache
def _stop_words() -> dict[str, frozenset[str]]:
    """spaCy's stop words by language. Their files are read directly, since importing spaCy takes seconds."""
    spec = importlib.util.find_spec("spacy")
    assert spec and spec.origin
    files = sorted(Path(spec.origin).parent.glob("lang/*/stop_words.py"))
    return {file.parent.name: frozenset(runpy.run_path(str(file))["STOP_WORDS"]) for file in files}
