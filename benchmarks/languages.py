"""How well the language is detected, and how good the flags are in German with its pipeline and with none.

    python -m benchmarks.languages DATA_FOLDER [--seed N]

The folder holds massive-de.csv and massive-errors.csv, the German and English MASSIVE, each with `text,label`. Every
other CSV file in it or under it has English queries in `text`.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd
from spacy.util import get_lang_class
from threadpoolctl import threadpool_limits

import ls_tempura
from benchmarks.flags import Cases, figures
from ls_tempura.corpus.text import text_key
from ls_tempura.language.detection import Detected, detect
from ls_tempura.language.encoders import ENGLISH

SIZES, DRAWS = (3, 10, 30, 100, 1000), 20
ROWS = 3000


def styles(texts: pd.Series, code: str) -> Iterator[tuple[str, pd.Series]]:
    """The queries as they are, their last three content words, and their capitalised names."""
    stop_words = get_lang_class(code).Defaults.stop_words
    yield "queries", texts
    words = texts.str.lower().map(re.compile(r"\w+").findall)
    yield "keywords", words.map(lambda found: " ".join([word for word in found if word not in stop_words][-3:]))
    yield "names", texts.str.findall(r"(?<= )[A-Z]\w+(?: [A-Z]\w+)+").explode().dropna()


def detection(folder: Path, random: np.random.Generator) -> pd.DataFrame:
    """The share of samples of each size that get just their own language."""
    trials = []
    for path in sorted(folder.rglob("*.csv")):
        code, data = "de" if path.stem == "massive-de" else "en", pd.read_csv(path, dtype=str, keep_default_na=False)
        for style, texts in styles(data["text"].sample(frac=1, random_state=random).head(ROWS), code):
            keys = np.array(sorted(set(map(text_key, texts)) - {""}), object)
            for size in (size for size in SIZES * DRAWS if size <= len(keys)):
                found = detect(sorted(random.choice(keys, size, replace=False)))
                trials.append((code, style, size, found == Detected(code)))
    table = pd.DataFrame(trials, columns=["language", "style", "size", "right"])
    return table.pivot_table("right", ["language", "style"], "size")


def quality(data: pd.DataFrame, **options: str) -> dict[str, float]:
    analysis = ls_tempura.analyze(data[["text", "label"]], **options)
    queue, templates = analysis.flags(all=True).reindex(data.index), analysis.templates()
    found = queue.assign(flagged=queue["kind"] != "")
    return figures(found, data) | {
        "with a template": (found["template"][found["flagged"]] != "").mean(),
        "templates": len(templates),
        "purity": np.average(templates["purity"], weights=templates["new"]),
    }


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True)
def main(folder: Path, seed: int) -> None:
    cases = Cases(folder, seed)
    print(detection(folder, cases.rng).round(3))
    german, english = cases.read("massive-de"), cases.read("massive-errors")
    alone = cases.spoil(german.head(ROWS))
    mixed = cases.spoil(pd.concat([german.head(ROWS // 3), english.head(ROWS - ROWS // 3)]))
    with threadpool_limits(1):
        rows = {
            "German": quality(alone),
            "German, no pipeline": quality(alone, model="none"),
            "German, English models": quality(alone, model="en_core_web_md"),
            "mixed": quality(mixed),
            "mixed, English encoder": quality(mixed, encoder=ENGLISH),
        }
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
