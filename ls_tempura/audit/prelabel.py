"""Labels for new queries, given only where such guesses are nearly always right."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus

ACCURACY = 0.95
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Prelabeller:
    """A classifier that abstains below a confidence."""

    model: Any = None
    threshold: float = np.inf

    def guess(self, texts: list[str], vectors: Floats) -> list[tuple[str, float] | None]:
        """For each text, a label and its probability, or None."""
        if self.model is None or not texts:
            return [None] * len(texts)
        return [
            (str(self.model.classes_[row.argmax()]), float(row.max())) if row.max() >= self.threshold else None
            for row in self.model.predict_proba(vectors)
        ]


def fit_prelabeller(corpus: Corpus, vectors: Floats, judgement: Judgement) -> Prelabeller:
    """Learn from the labels that are not flagged."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    rows = corpus.table.assign(place=corpus.distinct.of_row)[(corpus.table["label"] != "") & (judgement.kind == "")]
    rows = rows.drop_duplicates("place").sort_values("place")
    rows = rows[rows.groupby("label")["place"].transform("size") >= FOLDS]
    if rows["label"].nunique() < 2:
        return Prelabeller()
    inputs, labels = vectors[rows["place"]], rows["label"].to_numpy(object)
    model = LogisticRegression(C=10, max_iter=200).fit(inputs, labels)
    held_out = cross_val_predict(model, inputs, labels, cv=FOLDS, method="predict_proba")
    order = np.argsort(-held_out.max(1))
    right = (model.classes_[held_out.argmax(1)] == labels)[order]
    enough = np.cumsum(right) / np.arange(2, len(right) + 2) >= ACCURACY
    return Prelabeller(model, held_out.max(1)[order][enough].min(initial=np.inf))
