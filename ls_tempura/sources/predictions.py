"""A model's answers in a file. A gold label is never taken for one."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ls_tempura.corpus.columns import USUAL_NAMES, ReadOptions, listed, plain_name
from ls_tempura.corpus.readers import read_table
from ls_tempura.corpus.text import text_key
from ls_tempura.diagnostics.cases import ABOUT, FIELDS
from ls_tempura.diagnostics.runs import Model, looking_up
from ls_tempura.errors import TempuraError
from ls_tempura.sources.reader import read_file
from ls_tempura.studio.export import is_export

_PREDICTED = (*USUAL_NAMES["prediction"], "ypred", "yhat", "predlabel", "predintent", "predictedclass", "modellabel")
_LABELS = ("label", "labels", "intent", "intents", "category", "class")
"""The names that a model's output has as often as gold labels do."""
_HARMLESS = {*USUAL_NAMES["text"], *USUAL_NAMES["id"], *FIELDS, ABOUT, "score", "confidence", "probability", ""}
"""The columns that cannot hold a model's answers, and do not suggest that the file is labelled data."""


def read_predictions(path: str | PathLike[str], column: str = "", cases: pd.DataFrame | None = None) -> Model:
    """The model whose answers are in a file: in `column`, or else in the one that is named like a prediction.

    A column named `label` is taken only if no other could hold the answers, and most of the file is of the set `cases`.
    """
    file = Path(path).expanduser()
    cells = read_table(file, ReadOptions(prediction_column=column))
    names = {plain_name(name): str(name) for name in cells.columns}
    column = column or next((names[name] for name in _PREDICTED if name in names and not is_export(cells)), "")
    corpus = read_file(file, ReadOptions(prediction_column=column)).corpus
    if corpus.model:
        return looking_up(zip(corpus.table["text"], corpus.table["prediction"], strict=True))
    others = [name for name in names if name not in _HARMLESS and not name.startswith("unnamed")]
    if column or len(others) != 1 or others[0] not in _LABELS or not corpus.table["label"].any():
        cause = f"Its column {column!r} is empty" if column else f"Its columns are {listed(cells.columns)}"
        raise TempuraError(f"{path} holds no predictions. {cause}. Name their column with --prediction-column.")
    if cases is not None and corpus.table["text"].map(text_key).isin(cases["text"].map(text_key)).mean() < 0.5:
        raise TempuraError(
            f"Most queries of {path} are not in the set, so its column {names[others[0]]!r} seems to hold gold labels. "
            "If it holds predictions, name it with --prediction-column."
        )
    return looking_up(zip(corpus.table["text"], corpus.table["label"], strict=True))
