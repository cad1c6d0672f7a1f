"""New queries made by giving a real one another's filler.

Two fillers are swapped only if their queries have the same label, and they have the same *role*: the same words on
either side, and the same place in the parse. So articles and verbs still agree, in any language.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd

from ls_tempura.arrays import Ints, ranges, scramble
from ls_tempura.diagnostics.stock import Draft, Stock
from ls_tempura.language.units import Form, Units

_PLAIN_WORDS = re.compile(r"(?<!\S)[\w$][\w$%&'’/.: -]*")


class Swaps:
    def __init__(self, stock: Stock) -> None:
        self.stock, self.units = stock, stock.grouping.units
        roles = _roles(self.units)
        roles["label"] = stock.sure_labels.to_numpy()[self.units.text_of[roles.index]]
        roles = roles[roles["label"] != ""]
        self._role = np.full(len(self.units.is_word), -1)
        self._role[roles.index] = roles.groupby(list(roles)).ngroup()
        self._places = pd.Series(self._role).groupby(self._role).indices

    def drafts(self, template: str, texts: Ints, count: int, each: int = 1) -> list[Draft]:
        """Up to `count` new queries from these members of a template, taking `each` from one before the next."""
        chance, fixed = self.stock.random(template), self._fixed_places(template, texts)
        frames = chance.sample(texts.tolist(), min(len(texts), 5 * count))
        variants = [list(islice(self._variants(text, fixed, template), count)) for text in frames]
        turns = ([found[at : at + each] for at in range(0, len(found), each)] for found in variants)
        in_turn = chain.from_iterable(chain.from_iterable(zip_longest(*turns, fillvalue=[])))
        return list(islice((draft for draft in in_turn if self.stock.claim(draft.text)), count))

    def _fixed_places(self, template: str, texts: Ints) -> set[int]:
        """The words that the template spells out."""
        captures = self.stock.grouping.matcher.captures(self.stock.analysis.parse(template), texts)
        literals = (ranges(taken.starts, taken.ends)[0] for taken in captures if taken.term.form == Form.TEXT)
        lemmas = (self.units.head[taken.starts] for taken in captures if taken.term.form == Form.LEMMA)
        return set(chain(*literals, *lemmas))

    def _variants(self, text: int, fixed: set[int], template: str) -> Iterator[Draft]:
        units, written = self.units, self.units.words.texts[text]
        chance, whole = self.stock.random(written), range(units.first[text], units.last[text])
        places = [at for at in whole if self._role[at] >= 0 and fixed.isdisjoint(range(at, units.end[at]))]
        pools = {at: self._places[self._role[at]] for at in places if self._is_plain(at)}
        swaps = [
            (at, pool[n]) for at, pool in pools.items() for n in chance.sample(range(len(pool)), min(len(pool), 9))
        ]
        for at, donor in chance.sample(swaps, len(swaps)):
            kept = self._content(whole) - self._content(range(at, units.end[at]))
            if self._is_plain(donor) and kept.isdisjoint(self._content(range(donor, units.end[donor]))):
                start, end = units.characters(at, units.end[at])
                swapped = written[:start] + units.quote(donor, units.end[donor]) + written[end:]
                yield Draft(swapped, self.stock.sure_labels.iat[text], template, text)

    def _content(self, places: range) -> set[int]:
        return {self.units.words.rows["lemma"][at] for at in places if self.units.is_content[at]}

    def _is_plain(self, at: int) -> bool:
        """Whether a filler is whole words, and holds no bracket, quote or comma that its query may pair."""
        written = self.units.words.texts[self.units.text_of[at]]
        start, end = self.units.characters(at, self.units.end[at])
        return bool(_PLAIN_WORDS.fullmatch(written, start, end)) and not re.match(r"-?\w", written[end:])


def _roles(units: Units) -> pd.DataFrame:
    """For each place where a filler starts, with or without its determiner, all that another must share with it."""
    rows, words = units.words.rows, units.forms[Form.TEXT]
    is_number = units.word_pos == units.numbers["NUM"]
    starts = (units.begins | np.roll(units.begins & units.is_determiner, 1)) & (units.forms[Form.POS] != 0)
    at = np.flatnonzero(starts & (units.is_content | is_number)[units.head])
    head, end = units.head[at], units.end[at]
    is_verb = units.word_pos == units.numbers["VERB"]
    governors = np.arange(len(rows)) + rows["head"]
    later = np.flatnonzero(units.is_word & (rows["head"] < 0) & is_verb[governors])
    complements = np.zeros(len(rows), np.uint64)  # a verb takes only the objects and particles that it is known to take
    np.add.at(complements, governors[later], scramble(np.where(rows["stop"], words, rows["dep"])[later]))
    role = {
        "before": words[at - 1],
        "after": words[end],
        "tag": rows["tag"][head],
        "entity": units.forms[Form.ENTITY][at],
        "dep": rows["dep"][head],
        "governor": rows["lemma"][governors[head]] * (governors[head] != head),
        "object": units.forms[Form.LEMMA][end] * is_verb[head],
        "complements": complements[head],
    }
    return pd.DataFrame(role, index=at)
