"""Our predictions: what each task should have, and the writes that bring that about."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from ls_tempura.errors import TempuraError
from ls_tempura.inbox.prelabels import Prelabels
from ls_tempura.progress import Progress
from ls_tempura.studio.client import Json, StudioError
from ls_tempura.studio.control import Control
from ls_tempura.studio.project import Project
from ls_tempura.studio.tasks import RANK, VERSION, Task

SCORE_DRIFT = 0.05
"""A pushed score stays until the true one is further away than this."""
SUREST = 0.99
"""The highest score that is pushed, since Label Studio would show a higher one as 100%."""


class Flag(NamedTuple):
    text: str
    label: str
    score: float
    suggestion: str
    summary: str
    kind: str


@dataclass(frozen=True)
class Predictor:
    """What one analysis says about a project's tasks. It makes no request."""

    control: Control
    flags: Mapping[str, Flag]
    prelabels: Prelabels | None = None

    @classmethod
    def of(cls, control: Control, queue: pd.DataFrame, prelabels: Prelabels | None = None) -> "Predictor":
        flags = queue[queue["kind"] != ""]
        rows = (
            flags[list(Flag._fields)].assign(score=flags["score"].clip(upper=SUREST)).itertuples(index=False, name=None)
        )
        return cls(control, dict(zip(flags["id"], map(Flag._make, rows), strict=True)), prelabels)

    def flag(self, task: Task) -> Flag | None:
        """The task's flag, unless it has changed since the analysis, or an annotator has yet to see it."""
        flag = self.flags.get(task.id)
        return flag if flag and task.finished and (flag.text, flag.label) == (task.text, task.label) else None

    def predict(self, task: Task) -> Json | None:
        """A flagged task's suggestion, or an unlabelled one's pre-label."""
        if flag := self.flag(task):
            label, score = flag.suggestion, flag.score
        elif self.prelabels and _takes_prelabel(task) and (guess := self.prelabels.of(task.text)):
            label, score = guess[0], min(guess[1], SUREST)
        else:
            return None
        try:
            regions = self.control.regions(self.control.checked_for(task.data, label))
        except TempuraError:  # no suggestion, or one that the task does not offer
            return None
        return {"result": regions, "score": round(float(score), 2), "model_version": VERSION}


@dataclass
class PredictionChanges:
    add: list[Json] = field(default_factory=list)
    remove: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, tasks: Iterable[Task], predictor: Predictor, prelabel: bool) -> "PredictionChanges":
        changes = cls()
        for task in tasks:
            held = list(task.our_predictions)
            if wanted := predictor.predict(task):
                label = predictor.control.label(wanted["result"])
                right = [p for p in held if p.label == label and not score_moved(p.score, wanted["score"])]
                if right:
                    held.remove(right[0])
                else:
                    changes.add.append(wanted | {"task": int(task.id)})
            elif prelabel and predictor.prelabels is None and _takes_prelabel(task):
                held = held[1:]  # a server pushed it, and only one with a sorted inbox can tell whether it still holds
            changes.remove += [prediction.id for prediction in held]
        return changes

    @classmethod
    def of_doubles(cls, tasks: Iterable[Task]) -> "PredictionChanges":
        return cls(remove=[prediction.id for task in tasks for prediction in task.our_predictions[:-1]])

    def write(self, project: Project, progress: Progress, written: "PredictionChanges") -> int:
        """Make the changes, and list them in `written`. Returns how many Label Studio refused.

        They go one by one, since a bulk import locks annotators out while it recounts the project.
        """
        stage = f"{'Writing' if self.add else 'Removing'} suggestions"
        total, refused = len(self.remove) + len(self.add), 0
        for done, id in enumerate(self.remove, 1):
            project.studio.delete(f"predictions/{id}/")
            written.remove.append(id)
            progress(stage, done, total)
        for done, prediction in enumerate(self.add, len(self.remove) + 1):
            try:
                project.studio.post("predictions/", prediction)
                written.add.append(prediction)
            except StudioError as error:
                if error.status != 400:  # a task deleted meanwhile, or a form that it does not take
                    raise
                refused += 1
            progress(stage, done, total)
        return refused


def _takes_prelabel(task: Task) -> bool:
    """A task under "Label next" was chosen for a person's own answer."""
    return not (task.finished or task.answers or task.our_columns.get(RANK))


def score_moved(pushed: float | None, score: float) -> bool:
    return pushed is None or abs(pushed - score) > SCORE_DRIFT
