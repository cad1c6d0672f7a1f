"""Label Studio's tasks, reduced to what we use, and the corpus that they make."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import pandas as pd

from ls_tempura.corpus.columns import plain_name
from ls_tempura.corpus.limits import why_skipped
from ls_tempura.corpus.table import Corpus, Span, Vote, majority
from ls_tempura.review.verdicts import GoldSet
from ls_tempura.studio.client import Json
from ls_tempura.studio.config import choose
from ls_tempura.studio.control import Control
from ls_tempura.studio.texts import cell

VERSION = "ls-tempura"
"""The model version of our predictions, and the title of our backend."""

FLAG_COLUMNS = tuple(f"tempura_{name}" for name in ("text", "label", "suggestion", "reason", "score", "flag"))
"""Those of flagged tasks, in the order that they are written, which is their order in the Data Manager."""
OUR_COLUMNS = *FLAG_COLUMNS, "tempura_template", "tempura_groups", "tempura_rank"
TEXT, LABEL, SUGGESTION, REASON, SCORE, FLAG, TEMPLATE, GROUPS, RANK = OUR_COLUMNS
OurColumns = dict[str, str | None]
"""Our keys in a task's data, in their order there. A release after 1.23 may fill them with null."""


class Answer(NamedTuple):
    """An annotation that gives a label."""

    id: int
    annotator: str
    label: str
    updated_at: str


class Prediction(NamedTuple):
    id: int
    version: str
    label: str
    score: float | None


@dataclass(frozen=True, slots=True)
class Task:
    """Two tasks are equal when they differ only in what we wrote."""

    id: str
    text: str
    data: Json
    created_at: str | None
    answers: tuple[Answer, ...]
    """Each annotator's latest."""
    label: str
    """The one that most annotators gave, or "" for a tie."""
    spans: tuple[Span, ...]
    finished: bool
    """Whether it needs no more annotations."""
    ground_truth: bool
    predictions: tuple[Prediction, ...]
    our_predictions: tuple[Prediction, ...] = field(compare=False)
    our_columns: OurColumns = field(compare=False)


def read_task(task: Json, control: Control) -> Task:
    """From the API, an export or a call to /predict."""
    latest = {annotator(annotation): annotation for annotation in submitted(task)}
    given = (
        Answer(a.get("id") or 0, name, control.label(a.get("result") or ()), a.get("updated_at") or "")
        for name, a in latest.items()
    )
    answers = tuple(answer for answer in given if answer.label)
    spans = (control.spans(task["data"], annotation.get("result") or ()) for annotation in reversed(latest.values()))
    theirs, ours = read_predictions(task.get("predictions") or (), control)
    data = task["data"]
    return Task(
        id=str(task["id"]),
        text=control.text_tag.text(data),
        data=own_data(data),
        created_at=task.get("created_at"),
        answers=answers,
        label=majority(votes_of(answers, {})),
        spans=next(filter(None, spans), ()),
        finished=bool(latest and task.get("is_labeled", True)),
        ground_truth=any(annotation.get("ground_truth") for annotation in latest.values()),
        predictions=theirs,
        our_predictions=ours,
        our_columns=our_columns(data),
    )


def members(tasks: Iterable[Task], gold: GoldSet) -> set[str]:
    """The ids in a gold set that is not given by a pattern."""
    if gold.kind == "ground_truth":
        return {task.id for task in tasks if task.ground_truth}

    def value(data: Json) -> str:
        """As in a file, the column's name may be spelled in any case."""
        alike = (key for key in data if plain_name(key) == plain_name(gold.column))
        return cell(data, gold.column) or cell(data, next(alike, gold.column))

    return {task.id for task in tasks if gold.matches(value(task.data))}


def own_data(data: Json) -> Json:
    return {key: value for key, value in data.items() if key not in OUR_COLUMNS}


def our_columns(data: Json) -> OurColumns:
    return {key: None if value is None else str(value) for key, value in data.items() if key in OUR_COLUMNS}


def submitted(task: Json) -> list[Json]:
    """The annotations that are not skips, oldest first. By id, since a fix moves `updated_at`."""
    annotations = (annotation for annotation in task.get("annotations") or () if not annotation.get("was_cancelled"))
    return sorted(annotations, key=lambda annotation: annotation.get("id") or 0)


def annotator(annotation: Json) -> str:
    user = annotation.get("completed_by")
    return str((user.get("email") or user.get("id") if isinstance(user, dict) else user) or "")


def read_predictions(listed: Iterable[Json | int], control: Control) -> tuple[tuple[Prediction, ...], ...]:
    """The user's predictions and ours, oldest first. An export may hold only their ids, which say nothing."""
    whole = sorted((p for p in listed if isinstance(p, dict)), key=lambda p: p.get("id") or 0)
    read = [
        Prediction(p.get("id") or 0, p.get("model_version") or "", control.label(p.get("result") or ()), p.get("score"))
        for p in whole
    ]
    return tuple(p for p in read if p.version != VERSION and p.label), tuple(p for p in read if p.version == VERSION)


def to_corpus(
    tasks: Sequence[Task],
    control: Control,
    version: str = "",
    selected: str = "",
    names: Mapping[str, str] | None = None,
) -> Corpus:
    """The tasks that have a text, with the predictions of `version`, else `selected`, else the newest."""
    control.text_tag.check_speaker(task.data for task in tasks)
    skipped = {task.id: reason for task in tasks if (reason := why_skipped(task.text))}
    readable = [task for task in tasks if task.id not in skipped]
    model = _model(readable, version, selected)
    votes = [votes_of(task.answers, names or {}) for task in readable]
    several = control.multiple and any(control.separator in vote.label for cast in votes for vote in cast)
    return Corpus.of(
        {
            "id": [task.id for task in readable],
            "text": [task.text for task in readable],
            "label": [task.label for task in readable],
            "prediction": [{p.version: p.label for p in task.predictions}.get(model or "", "") for task in readable],
            "date": pd.to_datetime(
                pd.Series([task.created_at for task in readable]), utc=True, format="ISO8601", errors="coerce"
            ).dt.tz_localize(None),
            "votes": votes,
            "spans": [task.spans for task in readable],
        },
        model="" if model is None else model or "unnamed version",
        label_sep=control.separator if several else "",
        skipped=tuple(skipped.items()),
    )


def votes_of(answers: Iterable[Answer], names: Mapping[str, str]) -> tuple[Vote, ...]:
    return _shared_votes(*[(names.get(answer.annotator, answer.annotator), answer.label) for answer in answers])


@lru_cache(maxsize=4096)
def _shared_votes(*pairs: tuple[str, str]) -> tuple[Vote, ...]:
    """Most tasks have the same votes as many others. One copy is quicker to make, to collect and to pickle."""
    return tuple(map(Vote._make, pairs))


def _model(tasks: Sequence[Task], version: str, selected: str) -> str | None:
    oldest_first = sorted((p for task in tasks for p in task.predictions), key=lambda prediction: prediction.id)
    versions = {prediction.version: prediction.version for prediction in oldest_first}
    if version:
        return choose(versions, version, "model version", "--prediction-column")
    if selected and selected in versions:
        return selected
    return oldest_first[-1].version if oldest_first else None
