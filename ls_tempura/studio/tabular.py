"""Label Studio's tasks as a table with a row for each, and what such a table cannot hold."""

from collections import defaultdict

import pandas as pd

from ls_tempura.corpus.table import Corpus
from ls_tempura.exports.formats import note_on
from ls_tempura.studio.client import Json
from ls_tempura.studio.control import Control
from ls_tempura.studio.tasks import OUR_COLUMNS, VERSION, read_task, submitted
from ls_tempura.studio.texts import SPAN_TYPES


def without_ours(task: Json) -> Json:
    """A task without our columns and predictions."""
    theirs = [p for p in task.get("predictions") or () if isinstance(p, dict) and p.get("model_version") != VERSION]
    data = {key: value for key, value in task["data"].items() if key not in OUR_COLUMNS}
    return task | {"data": data, "predictions": theirs}


def as_table(tasks: list[Json], control: Control, corpus: Corpus) -> pd.DataFrame:
    """Each task's id, text, label, prediction and other data. Tasks that the corpus skipped are there too."""
    data = pd.DataFrame([task["data"] for task in tasks], [str(task["id"]) for task in tasks], dtype=object)
    queries = corpus.table.set_index("id")[["text", "label", *["prediction"] * bool(corpus.model)]]
    data = data.drop(
        columns=[control.text_key] * control.text_tag.is_plain + [control.name] * control.in_data, errors="ignore"
    )
    data = data.rename(columns={name: f"{name}_data" for name in ("id", *queries)})
    skipped = [read_task(task, control) for task in tasks if str(task["id"]) not in queries.index]
    unread = {name: {task.id: getattr(task, name) for task in skipped} for name in ("text", "label")}
    return queries.join(data, how="right").fillna(unread).reset_index(names="id")


def left_out(tasks: list[Json], control: Control, corpus: Corpus, keeps_spans: bool) -> list[str]:
    """A note for each kind of thing in the tasks that their table does not have."""
    ids: dict[str, dict[str, None]] = defaultdict(dict)
    for task in tasks:
        regions = (region for annotation in submitted(task) for region in annotation.get("result") or ())
        others = (r for r in regions if not (control.owns(r) or (keeps_spans and r.get("type") in SPAN_TYPES)))
        kinds = [f"{'spans' if 'start' in (r.get('value') or ()) else 'answers'} of {_name(r)!r}" for r in others]
        kinds += ["skips"] * (len(submitted(task)) < len(task.get("annotations") or ()))
        kinds += [key for key in ("drafts", "comments", "meta") if task.get(key)]
        for kind in kinds:
            ids[kind][str(task["id"])] = None
    versions = {prediction.get("model_version") or "unnamed version" for t in tasks for prediction in t["predictions"]}
    return [
        *(note_on(f"Left out the {kind} in ids", ids[kind]) for kind in ids),
        note_on("Left out the predictions of", sorted(versions - {corpus.model})),
        "Left out who made each annotation and when, and the scores of predictions." * any(map(submitted, tasks)),
    ]


def _name(region: Json) -> str:
    """A relation belongs to no control."""
    return str(region.get("from_name") or region.get("type"))
