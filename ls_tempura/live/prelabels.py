"""Pre-labels for a project's new tasks. Their model is fitted in a process of its own, so no verdict waits for it."""

from collections.abc import Callable

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.audit.prelabel import Prelabeller, fit_prelabeller
from ls_tempura.corpus.text import tidy
from ls_tempura.language.models import Language
from ls_tempura.live.jobs import Derived, background_process


class Prelabels:
    """Answers from the last model that was fitted. `on_fitted` is called when a new one is."""

    def __init__(self, language: Language, on_fitted: Callable[[], None]) -> None:
        self._language, self._process = language, background_process()
        self.model = Derived(self._process, _fit, on_fitted)

    def guess(self, texts: set[str]) -> dict[str, tuple[str, float] | None]:
        """A label for each text where the model is sure enough."""
        tidied, (model, _) = {text: tidy(text) for text in texts if tidy(text)}, self.model.latest()
        if not (tidied and model):
            return {}
        asked = list(tidied.values())
        return dict(zip(tidied, model.guess(asked, self._language.embed(asked)), strict=True))

    def close(self) -> None:
        self._process.close()


def _fit(analysis: Analysis) -> Prelabeller:
    results = results_of(analysis)
    return fit_prelabeller(results.corpus, results.text_index.vectors, results.judgement)
