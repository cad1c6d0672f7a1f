"""How many names survive lower-casing.

    python benchmarks/names.py QUERIES.csv...

The reference is the plain pipeline on each text as it was written. A name is an entity of any type but dates, times
and numbers, less its leading article, its 's and the punctuation at its edges. A name is matched by one that
overlaps it (`overlap`), that has the same words (`exact`), or that also has the same type (`typed`).

The reference misses many names that the writer left in lower case, and finding those counts against precision. So the
texts in which the writer did capitalise a word after the first are also reported apart (`capitalised`).
"""

import operator
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import click
import pandas as pd
import spacy

from ls_tempura.language.extraction import extract_words
from ls_tempura.language.models import Language
from ls_tempura.language.packing import pack, unpack
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.language.words import BEGINS, INSIDE, Words
from ls_tempura.progress import silent

NUMERIC = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}

Name = tuple[int, int, str]
"""Its first character, the one after its last, and its type."""

MATCHES: dict[str, Callable[[Name, Name], bool]] = {
    "overlap": lambda one, other: one[0] < other[1] and other[0] < one[1],
    "exact": lambda one, other: one[:2] == other[:2],
    "typed": operator.eq,
}


def names_in(words: Words) -> list[list[Name]]:
    found = []
    for first, last in pairwise(words.offsets):
        entities: list[list] = []
        for row in words.rows[first:last][["text", "entity", "start", "end", "entity_edge"]].tolist():
            text, kind, start, end, edge = row
            if edge == BEGINS:
                entities.append([])
            if edge in (BEGINS, INSIDE) and words.strings[kind] not in NUMERIC:
                is_article = edge == BEGINS and words.strings[text] in ("the", "a", "an")
                if not is_article and words.strings[text] != "'s":
                    entities[-1].append((start, end, words.strings[kind]))
        found.append([(parts[0][0], *parts[-1][1:]) for parts in entities if parts])
    return found


def share_matched(these: list[list[Name]], those: list[list[Name]], match: Callable[[Name, Name], bool]) -> float:
    hits = [any(match(a, b) for b in others) for names, others in zip(these, those, strict=True) for a in names]
    return sum(hits) / len(hits) if hits else float("nan")


def scores(reference: list[list[Name]], found: list[list[Name]]) -> dict[str, object]:
    return {"names": sum(map(len, reference))} | {
        f"{kind} R/P": f"{share_matched(reference, found, match):.3f}/{share_matched(found, reference, match):.3f}"
        for kind, match in MATCHES.items()
    }


@click.command(help=__doc__)
@click.argument("files", type=Path, nargs=-1, required=True)
def main(files: list[Path]) -> None:
    nlp = spacy.load(find_pipeline(Language().pipeline, silent).folder)

    def plain(texts: list[str]) -> Words:
        return unpack(texts, [pack(list(extract_words(doc))) for doc in nlp.pipe(texts)], ())

    for file in files:
        written = [text for text in pd.read_csv(file).text.dropna().unique() if len(text.lower()) == len(text)]
        lowered = [text.lower() for text in written]
        reference = names_in(plain(written))
        subsets = {
            "all": range(len(written)),
            "capitalised": [place for place, text in enumerate(written) if re.search(r" [A-Z][a-z]", text)],
        }
        runs = {
            "plain, lower-cased": names_in(plain(lowered)),
            "ours, lower-cased": names_in(Language().parse(lowered)),
            "ours, as written": names_in(Language().parse(written)),
        }
        table = {
            (subset, run): scores([reference[place] for place in places], [found[place] for place in places])
            for subset, places in subsets.items()
            for run, found in runs.items()
        }
        print(f"{file.name}: {len(written):,} distinct texts\n{pd.DataFrame(table).T.to_string()}\n")


if __name__ == "__main__":
    main()
