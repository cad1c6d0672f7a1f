"""The bundled sample, as a file or a project. Both leave out `intended_label`, which reveals the planted mistakes."""

from pathlib import Path

import pandas as pd

from ls_tempura.studio.client import Json, Studio
from ls_tempura.studio.project import create_project

SAMPLE = Path(__file__).with_name("sample.csv")
LOG = SAMPLE.with_name("log.csv")
"""A week of queries with no label. Two of their intents are not among the sample's labels."""
TITLE = "Assistant queries"
MODEL = "naive-bayes"
ANNOTATORS = ["annotator_1", "annotator_2"]


def read_sample(log: bool = False) -> pd.DataFrame:
    """The sample, followed by the `log` on request."""
    files = [SAMPLE, LOG] if log else [SAMPLE]
    return pd.concat([pd.read_csv(file, dtype=str) for file in files], ignore_index=True).fillna("")


def sample_file(folder: Path, log: bool = True) -> Path:
    """A CSV file in `folder`, with a row for each annotation."""
    columns = ["id", "text", "prediction", "date"]
    rows = read_sample(log).drop(columns="label").melt(columns, ANNOTATORS, "annotator", "label")
    path = folder / "assistant-queries.csv"
    rows.to_csv(path, index=False)
    return path


def sample_project(studio: Studio) -> int:
    """The id of the sample's project, which is created unless an earlier run did so."""
    for project in studio.get("projects/", title=TITLE)["results"]:
        if project["title"] == TITLE and project["task_number"]:
            return int(project["id"])
    sample = read_sample(log=True)
    users = {name: _user(studio, name) for name in ANNOTATORS}
    choices = "".join(f'<Choice value="{label}"/>' for label in sorted(set(sample["label"]) - {""}))
    config = f'<View><Text name="query" value="$text"/><Choices name="intent" toName="query">{choices}</Choices></View>'
    tasks = [
        {
            "data": {"text": row["text"], "date": row["date"]},
            "annotations": [
                {"completed_by": user, "ground_truth": False, "result": _result(row[name])}
                for name, user in users.items()
                if row[name]
            ],
            "predictions": [{"model_version": MODEL, "result": _result(row["prediction"])}]
            if row["prediction"]
            else [],
        }
        for row in sample.to_dict("records")
    ]
    return create_project(studio, TITLE, config, tasks, description="A synthetic, model-labelled sample.")


def _user(studio: Studio, name: str) -> int:
    email = f"{name}@example.com"
    known = [user for user in studio.get("users/") if user["email"] == email]
    return int((known[0] if known else studio.post("users/", {"email": email, "username": name}))["id"])


def _result(label: str) -> list[Json]:
    return [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": [label]}}]
