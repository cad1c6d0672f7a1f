"""Pre-labels: the suggestions that are sure enough to be shown to annotators."""

import pandas as pd

from ls_tempura.corpus.text import text_key


class Prelabels:
    """An inbox's confident suggestions. A text that it has not sorted yet has none, since it may be of a new intent."""

    def __init__(self, inbox: pd.DataFrame) -> None:
        sure = inbox.loc[inbox["status"] == "confident", ["text", "suggestion", "confidence"]]
        self._by_key = {text_key(text): (label, chance) for text, label, chance in sure.itertuples(index=False)}
        self.note = (
            f"No task is pre-labelled, since none of the {len(inbox):,} unlabelled queries has a confident suggestion. "
            "Label some in the inbox."
            if sure.empty and len(inbox)
            else ""
        )

    def of(self, text: str) -> tuple[str, float] | None:
        """A label cell, and the probability that it is right."""
        return self._by_key.get(text_key(text))
