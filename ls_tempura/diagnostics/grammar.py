"""English agreement for templates that are filled from a person's lists: `$PRON $be a $NOUN` to "she is an owl"."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

_IRREGULAR = (("am", "is", "are", "be"), ("was", "was", "were"), ("have", "has", "have"), ("do", "does", "do"))
"""A verb's forms for "i", for one other and for several, then any other spelling."""
_I, _ONE, _SEVERAL = range(3)
_PERSON = {"i": _I} | dict.fromkeys(("you", "we", "they", "these", "those"), _SEVERAL)
_AUXILIARIES = {"can", "could", "will", "would", "should", "may", "might", "must", "do", "does", "did", "to"}


class Piece(NamedTuple):
    words: str
    is_noun: bool = False
    """Whether it can be a subject."""
    is_lemma: bool = False


def sentence(pieces: Sequence[Piece], is_plural: Callable[[str], bool]) -> str:
    """The pieces as text, with each verb agreeing with the subject beside it, and each article with the next word."""
    import inflect  # slow to import

    english, words = inflect.engine(), [piece.words for piece in pieces]
    nouns = [at for at, piece in enumerate(pieces) if piece.is_noun or piece.words in {*_PERSON, "he", "she", "it"}]
    for at, piece in enumerate(pieces):
        forms = next((forms for forms in _IRREGULAR if piece.words in forms), None)
        subject = at - 1 if at - 1 in nouns else next((n for n in (at + 1, at + 2) if n in nouns and forms), None)
        if subject is None or at in nouns or not _AUXILIARIES.isdisjoint(words[:at]):
            continue
        name = words[subject].lower()
        person = _PERSON.get(name, _SEVERAL if pieces[subject].is_noun and is_plural(words[subject]) else _ONE)
        if forms:
            words[at] = forms[person]
        elif piece.is_lemma and person == _ONE and at + 1 < len(pieces):
            words[at] = english.plural_noun(piece.words)  # the third person is spelled as a plural is
    for at, word in enumerate(words[:-1]):
        if word in ("a", "an"):
            words[at] = (
                "" if pieces[at + 1].is_noun and is_plural(words[at + 1]) else english.a(words[at + 1]).split()[0]
            )
    return " ".join(filter(None, words))
