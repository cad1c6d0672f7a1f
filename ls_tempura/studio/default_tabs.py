"""Which templates get a tab unasked, and under what titles."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

TEMPLATE_TABS = 5
CANDIDATES = 30
"""The tabs are picked among this many of the overview's first templates."""
VISIBLE = 12
"""The characters of a title that Label Studio is sure to show. A tab is 150 pixels wide."""


class Candidate(NamedTuple):
    template: str
    title: str
    rows: set[int]


def candidates(
    templates: Iterable[str], keywords: Callable[[str], list[str]], members: Callable[[str], set[int]], flags: set[int]
) -> list[Candidate]:
    """The templates that name a content word, best first: by the flagged rows that each adds, then by size."""
    named = ((template, words) for template in templates if (words := keywords(template)))
    left = [Candidate(one, _title(one, words), members(one)) for one, words in islice(named, CANDIDATES)]
    ranked, unseen = [], set(flags)
    while left:
        ranked.append(best := max(left, key=lambda one: (len(one.rows & unseen), len(one.rows))))
        left = [one for one in left if not look_alike(one.title, best.title)]
        unseen -= best.rows
    return ranked


def look_alike(title: str, other: str) -> bool:
    return title[:VISIBLE] == other[:VISIBLE]


def _title(template: str, keywords: list[str]) -> str:
    """The template, after its content words unless one of them starts in sight."""
    in_sight = (word[0] for word in re.finditer(r"\w+", template) if word.start() + min(len(word[0]), 4) <= VISIBLE)
    return template if set(keywords).intersection(in_sight) else f"{' '.join(keywords[:3])}: {template}"
