"""The terms that templates and patterns are made of, and how they are printed."""

import re
from dataclasses import dataclass

from ls_tempura.language.units import Form

_SPECIAL_IN_LITERAL = re.compile(r'[\\()|{}"…\s]|^\$(?!\d)|^@|\.(?=\.\.)')
_SPECIAL_IN_LEMMA = re.compile(r"\W|^[\d_]")
_SPECIAL_IN_CHOICE = re.compile(r"[\\,{}]")


@dataclass(frozen=True)
class Literal:
    """Words to be matched as they are, at one position."""

    words: tuple[str, ...]
    form = Form.TEXT

    def __str__(self) -> str:
        words = " ".join(_escape(word, _SPECIAL_IN_LITERAL) for word in self.words)
        return words if len(self.words) == 1 else f'"{words}"'


@dataclass(frozen=True)
class Slot:
    """A unit with this lemma, entity type or part of speech, and among `choices` if there are any."""

    form: Form
    name: str
    choices: tuple[str, ...] = ()

    def __str__(self) -> str:
        name = _escape(self.name, _SPECIAL_IN_LEMMA) if self.form == Form.LEMMA else self.name
        choices = ",".join(_escape(choice, _SPECIAL_IN_CHOICE) for choice in self.choices)
        return f"${name}{{{choices}}}" if choices else f"${name}"


@dataclass(frozen=True)
class Gap:
    """Any run of words, or none."""

    def __str__(self) -> str:
        return "..."


@dataclass(frozen=True)
class Group:
    """One of several branches: once, or as often as `repeat` (?, * or +) says."""

    branches: tuple["Pattern", ...]
    repeat: str = ""

    def __str__(self) -> str:
        return f"({'|'.join(map(show, self.branches))}){self.repeat}"


Position = Literal | Slot
Term = Position | Gap | Group
Pattern = tuple[Term, ...]
Template = tuple[Position | Gap, ...]

GAP = Gap()


def show(pattern: Pattern) -> str:
    """The pattern as it can be typed back."""
    return " ".join(map(str, pattern))


def _escape(text: str, special: re.Pattern[str]) -> str:
    return text if text.isalpha() else special.sub(r"\\\g<0>", text)
