"""English agreement for templates that are filled from a person's lists: `$PRON $be a $NOUN` to "she is an owl"."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import inflect

_BE = ("am", "is", "are", "be"), ("was", "was", "were")
_IRREGULAR = (*_BE, ("have", "has", "have"), ("do", "does", "do"))
"""A verb's forms for "i", the third person singular and the plural, and then any other form."""
_I, _SINGULAR, _PLURAL = range(3)
_PERSON = {"i": _I, "he": _SINGULAR, "she": _SINGULAR, "it": _SINGULAR} | dict.fromkeys(
    ["you", "we", "they", "these", "those"], _PLURAL
)
_OBJECTS = {"me", "him", "her", "us", "them"}
_MODALS = {"can", "could", "will", "would", "should", "may", "might", "must", "shall"}
_TAKE_A_BARE_VERB = {*_MODALS, "do", "does", "did", "let", "make", "help"}
_STRONG = {"begin", "buy", "choose", "find", "get", "hold", "lose", "repay", "see", "show", "speak", "take", "undo"}
_DOUBLING = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]|occur|permit")  # "stop" gives "stopped"
_UNCOUNTED = {"assistance", "baggage", "cash", "child", "help", "luggage", "money", "pay", "whereabouts"}
_JOINS = {"and", "but", "or", "so", "if", "because", "when", "that"}


class Piece(NamedTuple):
    words: str
    is_noun: bool = False
    is_plural: bool = False
    is_bare_verb: bool = False

    @property
    def person(self) -> int | None:
        """The index of the verb form that it takes, or None if it cannot be a subject."""
        name = self.words.lower()
        if name in _PERSON or name in _OBJECTS or not self.is_noun:
            return _PERSON.get(name)
        return _PLURAL if self.is_plural else _SINGULAR


def sentence(pieces: Sequence[Piece]) -> str:
    """The pieces as text, with each verb agreeing with the subject beside it, and each article with its noun."""
    words = [_agreeing(pieces, at) for at in range(len(pieces))]
    for at, piece in enumerate(pieces[:-1]):
        if piece.words not in ("a", "an") or piece.is_noun:
            continue
        noun = pieces[at + 1]
        several_are = at > 1 and words[at - 1] in ("are", "were") and pieces[at - 2].words.lower() != "you"
        if noun.is_plural:
            words[at] = ""
        elif noun.is_noun and several_are and pieces[at - 2].person == _PLURAL:
            words[at : at + 2] = "", _english().plural_noun(noun.words)
        else:
            words[at] = _english().a(words[at + 1]).split()[0]
    return " ".join(filter(None, words))


def inflected(lemma: str, tag: str) -> str:
    """A word or phrase in the form of a Penn Treebank tag, or "" if that form is not regular."""
    if tag == "NNS":
        return _third_person(lemma) if lemma not in _UNCOUNTED else ""
    verb, space, rest = lemma.partition(" ")
    if tag == "VBZ":
        return _third_person(verb) + space + rest
    if tag in ("VBD", "VBN", "VBG"):
        stem = re.sub(r"(?<!e)e$", "", verb)
        form = f"{stem}ing" if tag == "VBG" else f"{re.sub(r'(?<=[^aeiou])y$', 'i', stem)}ed"
        return "" if verb in _STRONG or _DOUBLING.fullmatch(verb) else form + space + rest
    return lemma if tag in ("NN", "VB", "VBP", "JJ", "RB") else ""


def with_articles(text: str, word: str) -> str:
    """The text with "a" or "an" before this word as its first letter asks."""
    article = "n" * bool(re.match(r"[aeio]|un", word))
    return re.sub(rf"\b(a)n?(?= {re.escape(word)}\b)", rf"\g<1>{article}", text, flags=re.IGNORECASE)


def _agreeing(pieces: Sequence[Piece], at: int) -> str:
    """A piece's words, in the form that its subject asks for if it is a verb that has one."""
    piece = pieces[at]
    verb, space, rest = piece.words.partition(" ")
    forms = next((forms for forms in _IRREGULAR if verb in forms), None)
    if piece.is_noun or verb in _MODALS or not (forms or piece.is_bare_verb):
        return piece.words
    places = [at - 1] if at else []
    if forms and not (at and pieces[at - 1].words == "to"):  # a question: "is she", but "does she ..." only with more
        places += range(at + 1, min(at + 3, len(pieces) - (forms not in _BE)))
    subject = next((place for place in places if pieces[place].person is not None), None)
    if subject is None or _is_governed(pieces[: min(subject, at)]):
        return piece.words
    person = pieces[subject].person or _I
    return (forms[person] if forms else _third_person(verb) if person == _SINGULAR else verb) + space + rest


def _is_governed(before: Sequence[Piece]) -> bool:
    """Whether a word of the same clause keeps the verb bare, as in "can she go" and "let it go"."""
    clause = takewhile(lambda piece: piece.person is None and piece.words not in _JOINS, reversed(before))
    words = (word for piece in clause for word in piece.words.lower().split())
    return any(word in _TAKE_A_BARE_VERB or word.endswith("n't") for word in words)


def _third_person(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if re.search(r"(s|x|z|ch|sh|[^aeiou]o)$", verb) else f"{verb}s"


@cache
def _english() -> "inflect.engine":
    import inflect  # slow to import

    return inflect.engine()
