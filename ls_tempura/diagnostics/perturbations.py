"""Changes to a real query that keep its label, and take away what a model may have memorised."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from random import Random

from ls_tempura.diagnostics import english
from ls_tempura.diagnostics.cases import GREETING, KEYWORDS, SYNONYM, TYPO
from ls_tempura.diagnostics.cues import Cues, replaced
from ls_tempura.diagnostics.grammar import inflected, with_articles
from ls_tempura.language.words import Words

# These constants are judgements, checked by reading sets from BANKING77.
_SHORTEST = 4  # letters of a word that can be recognised with a typo
_TELLING = 3  # a text's most telling words, which are those that may be changed
_TWO_TYPOS = 7  # words, from which a query gets two
_CUE = 0.3  # the precision from which a function word tells a label, and is kept
_FUNCTION_WORDS = {"DET", "AUX", "PRON", "ADP", "PART", "CCONJ", "INTJ"}
_NEGATIONS = re.compile(
    r"no|not|n't|nt|none|nothing|nobody|without|nicht|nichts|kein\w*|ohne|ne|n'|pas|rien|aucun\w*|sans|nada|ning[uú]n\w*|"
    r"sin|non|niente|nessun\w*|senza|não|nenhum\w*|sem|niet|niets|geen|zonder|ikke|inte|ingen|nie|bez|не|ні|без|不|没|ない"
)

Perturbation = Callable[[Cues, int, int, Random], str]
"""Changes a text of a label. It gives "" if it has no sound change for that text."""


def typo(cues: Cues, text: int, label: int, rng: Random) -> str:
    """Misspell the most telling word, and in a longer query the next one too."""
    places = cues.telling(text, label)
    return misspelt(cues.words, places[:_TELLING], rng, 1 + (len(places) >= _TWO_TYPOS))


def misspelt(words: Words, places: Iterable[int], rng: Random, count: int = 1) -> str:
    """A text with a typo in the first `count` of these words that allow one. A typo is no word of the source."""
    changes: dict[int, str] = {}
    for at in places:
        unknown = [slip for slip in _slips(words.strings[words.rows["text"][at]]) if words.number(slip) < 0]
        if unknown and len(changes) < count:
            changes[at] = rng.choice(unknown)
    return replaced(words, changes) if changes else ""


def synonym(cues: Cues, text: int, label: int, rng: Random) -> str:
    """Replace a telling word with a synonym that the label uses less, and that tells no other label."""
    rows, counts = cues.words.rows, cues.counts(label)
    particles = {at + int(rows["head"][at]) for at in cues.places(text) if cues.string(at, "dep") == "prt"}
    for at in cues.telling(text, label)[:_TELLING]:
        lemmas = english.synonyms(cues.string(at, "lemma"), cues.string(at, "pos"))
        forms = filter(None, (inflected(lemma, cues.string(at, "tag")) for lemma in lemmas))
        rarer = [word for word in forms if (n := cues.words.number(word)) < 0 or counts[n] < counts[rows["text"][at]]]
        if cues.string(at + 1, "tag") == "PRP":  # not "call off it"
            rarer = [word for word in rarer if " " not in word]
        if rarer and at not in particles and cues.string(at, "dep") != "compound":
            return with_articles(replaced(cues.words, {at: (word := rng.choice(rarer))}), word)
    return ""


def keywords(cues: Cues, text: int, label: int, rng: Random) -> str:
    """Drop the function words, but for negations, question words, particles and those that tell the label."""
    rows, places = cues.words.rows, cues.places(text)

    def is_dropped(at: int) -> bool:
        is_plain = cues.string(at, "pos") in _FUNCTION_WORDS and rows["stop"][at] and not rows["asks"][at]
        matters = cues.string(at, "dep") in ("prt", "svp") or _NEGATIONS.fullmatch(cues.string(at))
        is_empty = cues.string(at, "lemma") in ("a", "an", "the", "be", "do")
        return bool(is_plain and not matters and (is_empty or cues.precision(label, rows["text"][at]) < _CUE))

    written, kept = cues.words.texts[text], []
    for chunk in re.finditer(r"\S+", written):  # whole, so that "can't" and "top-up" stay as they are
        inside = [at for at in places if chunk.start() <= rows["start"][at] < chunk.end()]
        if not all(map(is_dropped, inside)):
            kept.append(chunk[0].strip(".,;:?!").lower())
    return " ".join(kept) if 2 <= len(kept) <= len(written.split()) - 2 else ""


def greeting(cues: Cues, text: int, label: int, rng: Random) -> str:
    """Put a greeting before a query and thanks after it, unless it is so short that they would be its point."""
    written = cues.words.texts[text]
    if len(cues.places(text)) < 4 or english.COURTESY.search(written):
        return ""
    closed = written if written[-1] in ".?!" else f"{written.rstrip(',;:')},"
    return f"{rng.choice(english.GREETINGS)} {closed} {rng.choice(english.THANKS)}"


PERTURBATIONS: dict[str, Perturbation] = {TYPO: typo, SYNONYM: synonym, KEYWORDS: keywords, GREETING: greeting}


def why_not(kind: str, is_english: bool, has_tags: bool) -> str:
    """The reason that a kind of test cannot be made in a language, if there is one."""
    if kind in (SYNONYM, GREETING) and not is_english:
        return "their words are English, and the queries are not all in English"
    return "" if has_tags or kind in (TYPO, GREETING) else "no pipeline tags the words"


def _slips(word: str) -> list[str]:
    """The word with an inner letter doubled or, unless it is short, dropped or swapped.

    Chinese, Japanese and Korean words have none, since each of their characters is a syllable or a word.
    """
    if len(word) < _SHORTEST or not word.isalpha() or "W" in map(unicodedata.east_asian_width, word):
        return []
    inner = range(1, len(word) - 1)
    slips = [word[: i + 1] + word[i:] for i in inner]
    if len(word) > _SHORTEST:
        slips += [word[:i] + rest for i in inner for rest in (word[i + 1 :], word[i + 1] + word[i] + word[i + 2 :])]
    return slips
