"""A recipe is one test that the user asks for, usually in a few lines of YAML."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from itertools import islice
from typing import Any, Self

import yaml

from ls_tempura.diagnostics.cases import KINDS
from ls_tempura.errors import TempuraError
from ls_tempura.templates.notation import Group, Pattern, show

MAX_ALTERNATIVES = 100  # a judgement that bounds the expansion of groups, which is exponential


@dataclass(frozen=True)
class Recipe:
    template: str = ""
    """Any pattern."""
    kind: str = ""
    """By default: a slice for a cluster; for listed fillers, expected or else invariance; and otherwise every kind."""
    expected: str = ""
    fill: Mapping[str, list[str]] = field(default_factory=dict)
    """The fillers of slots, such as {"$NOUN": ["doctor", "nurse"]}. "$NOUN#2" names only the second."""
    vary: str = ""
    """The one slot across which an invariance must hold. By default, all."""
    cluster: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, given: Any) -> Self:
        """A recipe from the mapping that YAML or JSON gives."""
        names = [one.name for one in fields(cls)]
        if not isinstance(given, Mapping) or not set(given) <= set(names):
            raise TempuraError(f"{str(given)[:80]} is not a test. Give it only the keys {', '.join(names)}.")
        recipe = cls(**given)
        lists = [recipe.cluster, *(recipe.fill.values() if isinstance(recipe.fill, Mapping) else [None])]
        if not all(isinstance(words, list) and all(isinstance(word, str) for word in words) for words in lists):
            raise TempuraError("`fill` and `cluster` hold lists of words. Write `fill: {$NOUN: [doctor, nurse]}`.")
        if not all(words and all(map(str.strip, words)) for words in recipe.fill.values()):
            raise TempuraError("A list under `fill` is empty, or holds an empty filler. Give it words, or remove it.")
        if not all(isinstance(text, str) for text in (recipe.template, recipe.kind, recipe.expected, recipe.vary)):
            raise TempuraError("A test's template, kind, expected and vary are each one text. Put quotes around it.")
        if recipe.kind not in ("", *KINDS):
            raise TempuraError(f"There is no kind of test {recipe.kind!r}. Choose from {', '.join(KINDS)}.")
        if bool(recipe.template) == bool(recipe.cluster):
            raise TempuraError("A test is of a `template` or of a `cluster`. Give one of them.")
        if recipe.cluster and (recipe.fill or recipe.vary):
            raise TempuraError("A cluster has no slots to `fill` or `vary`. Give a `template` instead.")
        return recipe


def parse_tests(text: str) -> list[Any]:
    """Read YAML that holds one test or a list of them."""
    try:
        given = yaml.load(text, yaml.BaseLoader)  # every value stays text: "no", "007"
    except yaml.YAMLError as error:
        raise TempuraError(f"The tests are not valid YAML: {' '.join(str(error).split())}") from error
    return given if isinstance(given, list) and given else [given]


def alternatives(pattern: Pattern) -> list[Pattern]:
    """The templates that a pattern's groups stand for. A repeat is taken once."""
    templates = list(islice(_expanded(pattern), MAX_ALTERNATIVES + 1))
    if len(templates) > MAX_ALTERNATIVES:
        raise TempuraError(f"`{show(pattern)[:80]}` stands for over {MAX_ALTERNATIVES} templates. Use fewer groups.")
    return templates


def _expanded(pattern: Pattern) -> Iterator[Pattern]:
    at = next((at for at, term in enumerate(pattern) if isinstance(term, Group)), None)
    if at is None or not isinstance(group := pattern[at], Group):
        yield pattern
        return
    for branch in (*group.branches, *[()] * (group.repeat in ("?", "*"))):
        yield from _expanded((*pattern[:at], *branch, *pattern[at + 1 :]))
