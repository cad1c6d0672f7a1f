"""A Label Studio project as a source."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import islice

import pandas as pd

from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import text_key
from ls_tempura.errors import TempuraError
from ls_tempura.language.detection import Detected, detect
from ls_tempura.language.models import Language
from ls_tempura.progress import Progress, silent
from ls_tempura.review.actions import Action, Edit
from ls_tempura.review.store import Store
from ls_tempura.review.verdicts import Accept, Choice, GoldSet
from ls_tempura.settings import Settings
from ls_tempura.sources.origin import Origin, Query
from ls_tempura.sources.project.fixer import Fixer
from ls_tempura.sources.project.mirror import Mirror
from ls_tempura.sources.project.publisher import Publisher
from ls_tempura.sources.review import settle_if_idle
from ls_tempura.studio.config import read_controls
from ls_tempura.studio.project import PAGE, Project
from ls_tempura.studio.tasks import members, read_task


class ProjectOrigin(Origin):
    """The mirror reads the project, the fixer edits its annotations, and the publisher keeps our footprint in it."""

    by_id = True

    def __init__(self, project: Project, settings: Settings) -> None:
        super().__init__(settings)
        self.project, self.url, self.name = project, project.url, f"project:{project.id}"
        self.mirror = Mirror(project, settings.read)
        self.fixer, self.publisher = Fixer(self.mirror), Publisher(self.mirror)
        self._fitted: tuple[pd.Series, Settings] | None = None

    @property
    def store(self) -> Store:
        return self.mirror.store

    @property
    def title(self) -> str:
        return self.mirror.title or self.name

    @property
    def control(self) -> str:
        return self.mirror.control_name

    def controls(self) -> list[str]:
        return list(read_controls(self.mirror.details()["label_config"] or ""))

    def pick_control(self, name: str) -> None:
        """For every later reading, in any process, that names no control."""
        if self.settings.read.label_column not in ("", name):
            raise TempuraError("The control is fixed by --label-column. Start again without that option.")
        self.store.remember(control=self.mirror.live_control(name).name)

    def notes(self) -> list[str]:
        cache = self.mirror.cache
        return cache.control.text_tag.notes(task.data for task in cache.tasks.values()) if cache.tasks else []

    def settings_for(self, corpus: Corpus) -> Settings:
        """The language is remembered and changes only on clear evidence, since a change rewrites columns and tabs."""
        if not (self._fitted and self._fitted[0].equals(corpus.table["text"])):
            earlier = self.store.fact("language")
            detected = detect(corpus.distinct.keys, earlier and Detected(*earlier))
            if list(detected) != earlier:
                self.store.remember(language=detected)
            language = replace(self.settings.language, detected=detected)
            self._fitted = corpus.table["text"], replace(self.settings, language=language)
        return self._fitted[1]

    def likely_language(self) -> Language:
        """As remembered or, without reading the whole project, that of its first tasks."""
        if earlier := self.store.fact("language"):
            return replace(self.settings.language, detected=Detected(*earlier))
        control = self.mirror.live_control()
        keys = {text_key(read_task(task, control).text) for task in islice(self.project.tasks(), PAGE)}
        return self.settings.language.fitted(sorted(keys))

    def briefly(self, ids: Sequence[str] = ()) -> AbstractContextManager[None]:
        return self.mirror.briefly(ids)

    def suggestion_shown(self, query: Choice, listed: str) -> str:
        """Not if Label Studio shows another, since the user may have seen either."""
        pushed = self.mirror.cache.tasks[query.id].our_predictions
        return listed if all(prediction.label == listed for prediction in pushed) else ""

    def task_url(self, id: str) -> str:
        return f"{self.url}/data?task={id}"

    def check(self) -> None:
        """Several controls are no fault, since one can be picked later."""
        self.controls()
        if self.settings.read.label_column:
            self.mirror.live_control()
        if not self.project.totals()[0]:
            raise self.mirror.no_tasks()

    def catch_up(self, progress: Progress = silent, after: Sequence[Action] = ()) -> object:
        settle_if_idle(self)
        if after:
            return self.mirror.reread({choice.id for action in after for choice in action.verdict.choices})
        return self.mirror.catch_up(progress)

    def corpus(self, actions: Sequence[Action]) -> Corpus:
        return self.mirror.corpus(actions)

    def labels(self) -> list[str]:
        return self.mirror.labels(self.mirror.known_control())

    def members(self, gold: GoldSet) -> set[str]:
        return members(self.mirror.cache.tasks.values(), gold)

    def scope(self) -> dict[str, str]:
        return {"label_column": self.mirror.known_control().name, "server": self.mirror.server}

    def current(self, ids: Sequence[str]) -> dict[str, Query]:
        return self.fixer.current(ids)

    def plan_fix(self, verdict: Accept, current: dict[str, Query]) -> tuple[list[Choice], list[Edit]]:
        return self.fixer.plan(verdict, {id: query.task for id, query in current.items()})

    def carry_out(self, action: Action) -> None:
        self.fixer.carry_out(action)

    def take_back(self, action: Action, by: str) -> None:
        self.fixer.take_back(action, by)

    def settle(self) -> None:
        self.fixer.settle()
