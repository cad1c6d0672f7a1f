"""New queries made by replacing a filler of one real query with that of another.

Two fillers are swapped only if their queries have the same label, and they have the same *role*: the same function
words on either side, and the same place in the parse. So articles and verbs still agree, in any language.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from random import Random

import numpy as np
import pandas as pd

from ls_tempura.arrays import Ints, ranges, scramble
from ls_tempura.diagnostics.seeds import Draft, SeedQueries, round_robin
from ls_tempura.language.units import Form, Units

# These two constants are judgements. `benchmarks/diagnostics.py` measures the sets that they give.
DONORS = 15  # the replacements that are tried for each filler
RELATED = 0.35  # the least cosine between a query and the one that its new filler comes from
_CONTEXT = ["word_before", "word_after", "governor", "object"]
"""The content words around a filler. They must be the same too, unless a template's slots then give no new query."""
_PLAIN_WORDS = re.compile(r"(?<!\S)[\w$][\w$%&'’/.: -]*")


class _Pools:
    """The places of the fillers that share each role."""

    def __init__(self, roles: pd.DataFrame) -> None:
        self._pool_of: dict[int, list[int]] = {}
        pools = defaultdict(list)
        for at, role in zip(roles.index.tolist(), roles.groupby(list(roles)).ngroup().tolist(), strict=True):
            pools[role].append(at)
            self._pool_of[at] = pools[role]

    def sample(self, at: int, rng: Random) -> list[int]:
        pool = self._pool_of.get(at, [])
        return rng.sample(pool, min(len(pool), DONORS))


class Swaps:
    def __init__(self, seeds: SeedQueries) -> None:
        self.seeds, self.units = seeds, seeds.grouping.units
        roles = _roles(self.units)
        roles["label"] = seeds.undisputed_labels.to_numpy()[self.units.text_of[roles.index]]
        roles = roles[roles["label"] != ""]
        self._strict, self._loose = _Pools(roles), _Pools(roles.drop(columns=_CONTEXT))

    def drafts(self, template: str, texts: Ints, count: int, each: int = 1) -> list[Draft]:
        """Up to `count` new queries from these members of a template, taking `each` from one before the next."""
        origins = self.seeds.random(template).sample(texts.tolist(), min(len(texts), 5 * count))
        slots, others = self._open_places(template, np.array(sorted(origins), int))

        def drawn_from(pools: _Pools, places: set[int]) -> list[Draft]:
            variants = (self._variants(text, template, places, pools) for text in origins)
            return list(islice(round_robin(variants, each), count))

        return drawn_from(self._strict, slots | others) or drawn_from(self._loose, slots)

    def _open_places(self, template: str, texts: Ints) -> tuple[set[int], set[int]]:
        """Where a filler may start: in a slot, and at any word but a verb that the template does not spell out."""
        units, slots, fixed = self.units, set[int](), set[int]()
        for term, _, starts, ends in self.seeds.grouping.matcher.captures(self.seeds.results.parse(template), texts):
            places = units.head[starts] if term.form == Form.LEMMA else ranges(starts, ends)[0]
            (fixed if term.form in (Form.TEXT, Form.LEMMA) else slots).update(places.tolist())
        places = ranges(units.first[texts], units.last[texts])[0]
        others = places[units.forms[Form.POS][places] != units.numbers["VERB"]].tolist()
        return slots, {at for at in others if fixed.isdisjoint(self._filler(at))}

    def _variants(self, text: int, template: str, places: set[int], pools: _Pools) -> Iterator[Draft]:
        units, written, vectors = (
            self.units,
            self.units.words.texts[text],
            self.seeds.index.vectors,
        )
        rng, whole = self.seeds.random(written), range(units.first[text], units.last[text])
        starts = [at for at in whole if at in places and self._is_plain(at)]
        swaps = [(at, donor) for at in starts for donor in pools.sample(at, rng)]
        for at, donor in rng.sample(swaps, len(swaps)):
            is_related = vectors[units.text_of[donor]] @ vectors[text] >= RELATED
            repeated = self._content(self._filler(donor)) & self._content(whole) - self._content(self._filler(at))
            if is_related and not repeated and self._is_plain(donor):
                start, end = units.characters(at, units.end[at])
                swapped = written[:start] + units.quote(donor, units.end[donor]) + written[end:]
                if self.seeds.claim(swapped):
                    yield Draft(swapped, self.seeds.undisputed_labels.iat[text], template, text)

    def _filler(self, at: int) -> range:
        return range(at, self.units.end[at])

    def _content(self, places: range) -> set[int]:
        return {self.units.words.rows["lemma"][at] for at in places if self.units.is_content[at]}

    def _is_plain(self, at: int) -> bool:
        """Whether a filler is whole words, and holds no bracket, quote or comma that its query may pair."""
        written = self.units.words.texts[self.units.text_of[at]]
        start, end = self.units.characters(at, self.units.end[at])
        return bool(_PLAIN_WORDS.fullmatch(written, start, end)) and not re.match(r"-?\w", written[end:])


def _roles(units: Units) -> pd.DataFrame:
    """The features that a replacement must share, for each place where a filler starts with or after a determiner."""
    rows, words = units.words.rows, units.forms[Form.TEXT]
    is_number, is_verb = (units.word_pos == units.numbers[part] for part in ("NUM", "VERB"))
    starts = (units.begins | np.roll(units.begins & units.is_determiner, 1)) & (units.forms[Form.POS] != 0)
    at = np.flatnonzero(starts & (units.is_content | is_number)[units.head])
    head, end, governors = units.head[at], units.end[at], np.arange(len(rows)) + rows["head"]
    later = np.flatnonzero(units.is_word & (rows["head"] < 0) & is_verb[governors])
    complements = np.zeros(len(rows), np.uint64)  # a verb takes only the objects and particles that it is known to take
    np.add.at(complements, governors[later], scramble(np.where(rows["stop"], words, rows["dep"])[later]))
    negated = units.text_of[np.isin(rows["dep"], [units.numbers.get(dep, -1) for dep in ("neg", "ng")])]
    small_word_or_tag = np.where(units.is_content, rows["tag"], words)
    role = {
        "before": small_word_or_tag[at - 1],
        "after": small_word_or_tag[end],
        "tag": rows["tag"][head],
        "is_one": np.isin(words[head], [units.numbers.get(one, -1) for one in ("1", "one")]),
        "entity": units.forms[Form.ENTITY][at],
        "dep": rows["dep"][head],
        "complements": complements[head],
        "negated": np.isin(units.text_of[at], negated),
        "word_before": words[at - 1],
        "word_after": words[end],
        "governor": rows["lemma"][governors[head]] * (governors[head] != head),
        "object": units.forms[Form.LEMMA][end] * is_verb[head],
    }
    return pd.DataFrame(role, index=at)
