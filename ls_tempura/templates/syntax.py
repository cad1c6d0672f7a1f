"""Parses a pattern that a person typed."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from ls_tempura.corpus.text import spelling, tidy
from ls_tempura.errors import TempuraError
from ls_tempura.language.slots import FOLDED_PARTS, PARTS_OF_SPEECH
from ls_tempura.language.units import Form
from ls_tempura.templates.notation import GAP, Group, Literal, Pattern, Slot, Term

# These limits are judgements. They bound a pattern's matching time and the depth of recursion.
MAX_LENGTH = 5000
MAX_DEPTH = 20
JOINED = "\b"
"""Starts a verbatim literal that was written with no space before it."""

_TOKEN = re.compile(
    r"""(?P<gap>\.{3,}|…)
      | (?P<smiley>(?:(?<=[:;])|(?<=[:;]-))[()](?![^\s.,!]))
      | (?P<open>\()
      | (?P<close>\)[?*+]?)
      | (?P<bar>\|)
      | (?P<quote>")
      | (?P<slot>\$(?P<name>-PRON-|(?:[^\W\d_]|\\.)(?:\w|\\.)*)(?P<choices>\{(?:\\.|[^}])*\}?)?)
      | (?P<word>(?:\\.|(?!\.{3})[^\s()|{}"…])+)""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_NAMES = {
    **FOLDED_PARTS,
    **{"ADJECTIVE": "ADJ", "ADVERB": "ADV", "PRONOUN": "PRON", "DETERMINER": "DET", "PREPOSITION": "ADP"},
    **{"NUMBER": "NUM", "PLACE": "GPE", "CITY": "GPE", "COUNTRY": "GPE", "NAME": "PERSON", "COMPANY": "ORG"},
}
"""Names that people may try, each with the class that an error message then suggests."""


class PatternError(TempuraError):
    """A pattern that cannot be read. `at` is the index of the character at fault."""

    def __init__(self, message: str, at: int = 0) -> None:
        super().__init__(message)
        self.at = at


def parse(text: str, entity_types: Collection[str], verbatim: bool = False) -> Pattern:
    """Read a pattern whose classes may be the parts of speech and `entity_types`.

    A `verbatim` one keeps its capitals and punctuation. It is for making queries, not for matching them.
    """
    if len(text) > MAX_LENGTH:
        raise PatternError(f"The pattern has {len(text):,} characters. Shorten it to {MAX_LENGTH:,}.", MAX_LENGTH)
    pattern = _Reader(text, entity_types, verbatim).group(None, depth=0).branches[0]
    if not pattern:
        raise PatternError("The pattern is empty. Give words and slots such as `how to $VERB`, or ... for all.")
    return pattern


class _Reader:
    def __init__(self, text: str, entity_types: Collection[str], verbatim: bool) -> None:
        self.text, self.verbatim = text, verbatim
        self.classes = dict.fromkeys(entity_types, Form.ENTITY) | dict.fromkeys(PARTS_OF_SPEECH, Form.POS)
        tokens = list(_TOKEN.finditer(text))
        self.tokens = iter(tokens)
        self.quotes_left = sum(token.lastgroup == "quote" for token in tokens) // 2 * 2  # an odd one is punctuation

    def group(self, opening: re.Match[str] | None, depth: int) -> Group:
        """Read on to the `)` that closes `opening`, or to the end."""
        branches: list[list[Term]] = [[]]
        in_quoted_words = False
        for token in self.tokens:
            terms = branches[-1]
            if token.lastgroup == "close":
                if not opening:
                    raise self.error("This ) closes nothing", token.start(), r"Remove it, or write \) for the mark.")
                return Group(tuple(map(tuple, branches)), repeat=token[0][1:])
            if token.lastgroup == "bar" and opening:
                branches.append([])
            elif token.lastgroup == "quote":
                self.quotes_left, in_quoted_words = max(self.quotes_left - 1, 0), False
            elif term := self.term(token, depth):
                if in_quoted_words and terms and isinstance(term, Literal) and isinstance(terms[-1], Literal):
                    terms[-1] = Literal(terms[-1].words + term.words)
                elif not (term == GAP and terms[-1:] == [GAP]):
                    terms.append(term)
                in_quoted_words = self.quotes_left % 2 == 1
        if opening:
            raise self.error("This ( is never closed", opening.start(), r"Add ), or write \( for the mark.")
        return Group((tuple(branches[0]),))

    def term(self, token: re.Match[str], depth: int) -> Term | None:
        """The term that starts with this token, or None for punctuation."""
        match token.lastgroup:
            case "gap":
                return GAP
            case "smiley" if not self.verbatim:
                return None
            case "slot":
                return self.slot(token)
            case "open":
                if depth == MAX_DEPTH:
                    raise self.error(f"Groups are nested over {MAX_DEPTH} deep", token.start(), "Flatten them.")
                return self.group(token, depth + 1)
        if self.verbatim:
            is_joined = self.text[token.start() - 1 : token.start()].strip() not in '(|"'
            return Literal((JOINED * is_joined + _unescape(token[0]),))
        word = tidy(_unescape(token[0])).lower()
        return Literal((word,)) if spelling(word) else None

    def slot(self, token: re.Match[str]) -> Slot:
        name = "PRON" if token["name"] == "-PRON-" else tidy(_unescape(token["name"]))
        if name in self.classes:
            return Slot(self.classes[name], name, self.choices(token))
        if name == name.lower():
            return Slot(Form.LEMMA, name, self.choices(token))
        known = {one: one for one in self.classes} | {k: v for k, v in _PLAIN_NAMES.items() if v in self.classes}
        nearest = get_close_matches(name.upper(), known, n=1, cutoff=0)[0]
        remedy = f"Did you mean ${known[nearest]}? A lemma is written in lower case."
        raise self.error(f"There is no slot ${name[:40]}", token.start(), remedy)

    def choices(self, token: re.Match[str]) -> tuple[str, ...]:
        if not token["choices"]:
            return ()
        listed = re.findall(r"(?:\\.|[^,])+", token["choices"][1:-1])
        choices = tuple(filter(spelling, (tidy(_unescape(choice)) for choice in listed)))
        if not choices or not token["choices"].endswith("}"):
            raise self.error("This list is empty or never closed", token.start("choices"), "Write $NOUN{dog,cat}.")
        return choices if self.verbatim else tuple(map(str.lower, choices))

    def error(self, cause: str, at: int, remedy: str) -> PatternError:
        excerpt = " ".join(f"{self.text[max(at - 30, 0) : at]}▶{self.text[at : at + 30]}".split())
        return PatternError(f"{cause}, at character {at + 1} of the pattern: `{excerpt}`. {remedy}", at)


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)
