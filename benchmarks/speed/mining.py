"""Mining, against listing every template of every query as the Tempura paper does. Parsing is not timed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.speed.measure import Bench, Row, timed
from ls_tempura.analysis.analysis import analysis_of, results_of
from ls_tempura.arrays import row_of
from ls_tempura.corpus.table import Corpus
from ls_tempura.language.units import SLOT_FORMS, Form, Units
from ls_tempura.templates.miner import mine

NAMES = ("nq", "clinc150", "banking77")
SIZES = (1000, 10_000)
MOST_UNITS = 8

Query = list[list[int]]
"""For each unit, a number for each of its forms."""


def rows(bench: Bench) -> Iterator[Row]:
    texts = pd.concat(pd.read_csv(bench.data / f"{name}.csv", keep_default_na=False)["text"] for name in NAMES)
    units = units_of(texts.sample(2 * max(SIZES), random_state=bench.seed).tolist())
    short = pd.Series(units.words.texts)[np.bincount(units.text_of, units.begins) <= MOST_UNITS]
    for size in SIZES:
        yield compared(units_of(short.sample(size, random_state=bench.seed).tolist()))


def compared(units: Units) -> Row:
    """Our time includes the partial templates, which the paper lacks. Both must find the same whole groups."""
    queries, listed = forms_of(units), set()
    peer_cost = timed(lambda: listed.update(enumerated(queries)))
    mining = partial(mine, units, np.ones(len(units), int))
    cost, mined = timed(mining), mining()
    if listed != {tuple(row_of(mined.members, number).tolist()) for number in np.flatnonzero(~mined.is_partial)}:
        raise RuntimeError("Mining and enumerating found different groups.")
    return Row(f"mining, up to {MOST_UNITS} units", "Python", len(units), cost, "enumerating", peer_cost)


def enumerated(queries: list[Query]) -> Iterator[tuple[int, ...]]:
    """The members of each template that two queries have. One length at a time, to spare the memory."""
    for length in range(1, MOST_UNITS + 1):
        alike = {number: query for number, query in enumerate(queries) if len(query) == length}
        counts: Counter[tuple[int, ...]] = Counter()
        for query in alike.values():
            counts.update(product(*query))
        members: dict[tuple[int, ...], list[int]] = {template: [] for template, count in counts.items() if count > 1}
        for number, query in alike.items():
            for template in filter(members.__contains__, product(*query)):
                members[template].append(number)
        yield from map(tuple, members.values())


def forms_of(units: Units) -> list[Query]:
    numbers: dict[object, int] = defaultdict(lambda: len(numbers))
    queries: list[Query] = [[] for _ in range(len(units))]
    for start in np.flatnonzero(units.begins):
        words = tuple(units.forms[Form.TEXT][start : units.end[start]])
        slots = [(form, value) for form in SLOT_FORMS if (value := units.forms[form][start])]
        queries[units.text_of[start]].append([numbers[form] for form in (words, *slots)])
    return queries


def units_of(texts: list[str]) -> Units:
    return results_of(analysis_of(Corpus.of({"text": texts}))).text_index.grouping.units
