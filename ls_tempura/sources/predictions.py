"""A model's answers in a file. A gold label is never taken for one."""

from os import PathLike
from pathlib import Path

from ls_tempura.corpus.columns import USUAL_NAMES, ReadOptions, listed, plain_name
from ls_tempura.corpus.readers import read_table
from ls_tempura.diagnostics.cases import ABOUT, FIELDS
from ls_tempura.diagnostics.runs import Lookup, Model
from ls_tempura.errors import TempuraError
from ls_tempura.sources.reader import read_file
from ls_tempura.studio.export import is_export

_PREDICTED = (*USUAL_NAMES["prediction"], "ypred", "yhat", "predlabel", "predintent", "predictedclass", "modellabel")
_LABELS = ("label", "labels", "intent", "intents", "category", "class")
"""The names that a model's output has as often as gold labels do."""
_HARMLESS = {*USUAL_NAMES["text"], *USUAL_NAMES["id"], *FIELDS, ABOUT, "score", "confidence", "probability", ""}
"""The columns that cannot hold a model's answers, and do not suggest that the file is labelled data."""


def read_predictions(path: str | PathLike[str], column: str = "") -> Model:
    """The model whose answers are in a file: in `column`, or else in the one that is named like a prediction.

    A column named `label` is taken only if no other could hold the answers, and it does not seem gold when it is run.
    """
    file = Path(path).expanduser()
    cells = read_table(file, ReadOptions(prediction_column=column))
    names = {plain_name(name): str(name) for name in cells.columns}
    column = column or next((names[name] for name in _PREDICTED if name in names and not is_export(cells)), "")
    corpus = read_file(file, ReadOptions(prediction_column=column)).corpus
    if corpus.model:
        return Lookup(zip(corpus.table["text"], corpus.table["prediction"], strict=True))
    others = [name for name in names if name not in _HARMLESS and not name.startswith("unnamed")]
    if column or len(others) != 1 or others[0] not in _LABELS or not corpus.table["label"].any():
        cause = f"Its column {column!r} is empty" if column else f"Its columns are {listed(cells.columns)}"
        raise TempuraError(f"{path} holds no predictions. {cause}. Name their column with --prediction-column.")
    doubt = f"The column {names[others[0]]!r} of {file.name} seems to hold gold labels."
    answers = zip(corpus.table["text"], corpus.table["label"], strict=True)
    return Lookup(answers, f"{doubt} If it does not, rename it 'prediction' or give --prediction-column.")
