"""A Label Studio in memory, and an analysis whose answers the test chooses."""

import copy
import itertools
import json
import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from operator import eq, gt, lt, ne

import httpx
import numpy as np
import pandas as pd

from ls_tempura.settings import Settings
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.sources.source import Source
from ls_tempura.studio.client import Studio
from ls_tempura.studio.project import Project

KEY_OWNER = 3
CONFIG = """<View><Text name="query" value="$text"/><Choices name="intent" toName="query">
<Choice value="music"/><Choice value="timer"/><Choice value="weather"/></Choices></View>"""


def region(*labels, name="intent"):
    return {"from_name": name, "to_name": "query", "type": "choices", "value": {"choices": list(labels)}}


def trimmed(item, include, prefix=""):
    kept = {name: value for name, value in item.items() if prefix + name in include}
    if "annotations" in kept:
        kept["annotations"] = [trimmed(annotation, include, "annotations.") for annotation in kept["annotations"]]
    return kept


class FakeStudio:
    """One project, whose id is 1."""

    def __init__(self, url="http://studio.test"):
        self.url, self.now, self.ids = url, datetime(2026, 1, 1, tzinfo=UTC), itertools.count(1000)
        self.details = {"title": "Queries", "label_config": CONFIG, "model_version": "", "created_at": "2026"}
        self.tasks, self.views, self.backends, self.webhooks = {}, [], [], []
        self.writes, self.tasks_read, self.unlisted = [], 0, set()
        self.intercept = lambda request: None
        self.storages = []

    def source(self, settings=None):
        return Source(self.origin(settings))

    def origin(self, settings=None):
        return ProjectOrigin(Project(Studio(self.url, "key", httpx.MockTransport(self)), 1), settings or Settings())

    def add(self, text, *labels, finished=True, **data):
        id = max(self.tasks, default=0) + 1
        self.tasks[id] = {"id": id, "data": {"text": text, **data}, "annotations": [], "predictions": []}
        self.tasks[id] |= {"is_labeled": finished and bool(labels), "created_at": self.touch(id), "draft_exists": False}
        for user, label in enumerate(labels, 1):
            self.annotate(id, label, user)

    def annotate(self, id, label, user=1):
        annotation = {"id": next(self.ids), "completed_by": user, "was_cancelled": False, "result": [region(label)]}
        self.tasks[id]["annotations"].append(annotation | dict.fromkeys(["created_at", "updated_at"], self.touch(id)))

    def rename(self, old, new):
        """In bulk, so no timestamp moves. The old label stays in the config."""
        config = self.details["label_config"]
        self.details["label_config"] = (
            config if new in config else config.replace("<Choice ", f'<Choice value="{new}"/><Choice ', 1)
        )
        for annotation in self.every("annotations"):
            annotation["result"] = [region(new) if given == region(old) else given for given in annotation["result"]]

    def predict(self, id, label, version):
        prediction = {"id": next(self.ids), "task": id, "model_version": version, "result": [region(label)]}
        self.tasks[id]["predictions"].append(prediction)

    def touch(self, id):
        self.now += timedelta(minutes=0.5)
        self.tasks[id]["updated_at"] = self.now.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        self.now += timedelta(seconds=15)
        return self.tasks[id]["updated_at"]

    def labels(self, id):
        return [annotation["result"][0]["value"]["choices"][0] for annotation in self.tasks[id]["annotations"]]

    def column(self, name):
        return {id: task["data"][name] for id, task in self.tasks.items() if task["data"].get(name)}

    def suggestions(self):
        ours = [p for p in self.every("predictions") if p["model_version"] == "ls-tempura"]
        return [(p["task"], p["result"][0]["value"]["choices"][0]) for p in ours]

    def tabs(self):
        """Each tab's tasks, by title."""
        filters = {view["data"]["title"]: view["data"]["filters"] for view in self.views}
        return {title: [task["id"] for task in self.filtered(filters[title])] for title in filters}

    def every(self, part):
        return [item for task in self.tasks.values() for item in task[part]]

    def filtered(self, filters):
        def passes(task, item):
            column = item["filter"].removeprefix("filter:tasks:")
            if item["operator"] == "contains":
                return item["value"] in (task["data"].get(column.removeprefix("data.")) or "")
            if column == "annotations_ids":
                return all(str(a["id"]) not in item["value"].split(",") for a in task["annotations"])
            value = len(task["annotations"]) if column == "total_annotations" else task[column]
            return {"equal": eq, "not_equal": ne, "greater": gt, "less": lt}[item["operator"]](value, item["value"])

        combine = all if filters["conjunction"] == "and" else any
        return [task for task in self.tasks.values() if combine(passes(task, item) for item in filters["items"])]

    def __call__(self, request):
        if answer := self.intercept(request):
            return answer
        route = re.sub("[/-]", "_", re.sub(r"/\d+", "", request.url.path.removeprefix("/api/").rstrip("/")))
        id = int((re.findall(r"\d+", request.url.path) or [0])[-1])
        if not (handler := getattr(self, f"{request.method.lower()}_{route}", None)):
            return httpx.Response(404, text="<html>")
        if request.method != "GET":
            self.writes.append(f"{request.method} {route}")
        body = json.loads(request.content) if request.content else dict(request.url.params)
        answer = handler(id, body)
        return httpx.Response(200, json=copy.deepcopy(answer), headers={"date": format_datetime(self.now, True)})

    def get_projects(self, id, body):
        return {name: value for name, value in self.details.items() if name in body["include"].split(",")}

    def patch_projects(self, id, body):
        self.details |= body

    def get_current_user_whoami(self, id, body):
        return {"id": KEY_OWNER}

    def get_users(self, id, body):
        return [{"id": user, "email": f"{user}@example.com"} for user in (1, 2, 3)]

    def get_tasks(self, id, body):
        found = self.filtered(json.loads(body["query"])["filters"])
        page = [trimmed(task, body["include"].split(",")) for task in found[: int(body["page_size"])]]
        self.tasks_read += sum("annotations" in task for task in page)
        return {"total": len(found), "total_predictions": len(self.every("predictions")), "tasks": page}

    def patch_tasks(self, id, body):
        self.tasks[id] |= body
        self.touch(id)

    def get_annotations(self, id, body):
        return next(annotation for annotation in self.every("annotations") if annotation["id"] == id)

    def post_tasks_annotations(self, id, body):
        annotation = {"id": next(self.ids), "completed_by": KEY_OWNER, "was_cancelled": False, **body}
        self.tasks[id]["annotations"].append(annotation | dict.fromkeys(["created_at", "updated_at"], self.touch(id)))

    def delete_annotations(self, id, body):
        for task in self.tasks.values():
            if any(annotation["id"] == id for annotation in task["annotations"]):
                task["annotations"] = [annotation for annotation in task["annotations"] if annotation["id"] != id]
                self.touch(task["id"])

    def patch_annotations(self, id, body):
        annotation = self.get_annotations(id, body)
        task = next(task["id"] for task in self.tasks.values() if annotation in task["annotations"])
        annotation.update(body, updated_by=KEY_OWNER, updated_at=self.touch(task))

    def get_predictions(self, id, body):
        return self.every("predictions")

    def post_predictions(self, id, body):
        self.tasks[body["task"]]["predictions"].append(body | {"id": next(self.ids)})
        self.touch(body["task"])

    def delete_predictions(self, id, body):
        prediction = next(p for p in self.every("predictions") if p["id"] == id)
        self.tasks[prediction["task"]]["predictions"].remove(prediction)
        self.touch(prediction["task"])

    def post_dm_actions(self, id, body):
        assert 0 < len(body["selectedItems"]["included"]) <= 500
        for id in body["selectedItems"]["included"]:
            self.tasks[id]["data"][body["value_name"]] = body["value"]

    def get_dm_columns(self, id, body):
        keys = {key for task in self.tasks.values() for key in task["data"]} - self.unlisted
        return {"columns": [{"id": "id"}, {"id": "inner_id"}, *({"id": key, "parent": "data"} for key in keys)]}

    def post_projects_summary_reset(self, id, body):
        self.unlisted = set()

    def get_dm_views(self, id, body):
        return next(view for view in self.views if view["id"] == id) if id else self.views

    def patch_dm_views(self, id, body):
        self.get_dm_views(id, body).update(body)

    def post_dm_views(self, id, body):
        self.views.append(body | {"id": next(self.ids)})
        return self.views[-1]

    def delete_dm_views(self, id, body):
        self.views = [view for view in self.views if view["id"] != id]

    def get_storages_export(self, id, body):
        return self.storages

    def get_ml(self, id, body):
        return self.backends

    def post_ml(self, id, body):
        self.backends.append(body | {"id": next(self.ids), "state": "CO"})
        self.webhooks.append({"id": next(self.ids), "url": body["url"] + "/webhook"})
        self.details["model_version"] = self.details["model_version"] or body["title"]

    def delete_ml(self, id, body):
        self.backends = [backend for backend in self.backends if backend["id"] != id]

    def get_webhooks(self, id, body):
        return self.webhooks

    def delete_webhooks(self, id, body):
        self.webhooks = [webhook for webhook in self.webhooks if webhook["id"] != id]


class RewrittenStudio(FakeStudio):
    """A release after 1.23, whose column action puts null in all other tasks and moves `updated_at`.

    With `job_steps`, a new column is written by a background job, which does one task at every so many requests.
    """

    def __init__(self, enabled=True, job_steps=0):
        super().__init__()
        self.enabled, self.job_steps, self.job = enabled, job_steps, []

    def __call__(self, request):
        if self.job and (write := self.job.pop(0)):
            self.set(*write)
        if not self.enabled and request.url.path.endswith(("/dm/actions/", "/data-column/")):
            return httpx.Response(403, json={"detail": "The feature is not enabled."})
        return super().__call__(request)

    def set(self, id, column, value):
        self.tasks[id]["data"][column] = value
        self.touch(id)

    def post_dm_actions(self, id, body):
        column, selected = body["value_name"], body["selectedItems"]["included"]
        is_new = all(column not in task["data"] for task in self.tasks.values())
        writes = [
            (id, column, body["value"] if id in selected else None) for id in (self.tasks if is_new else selected)
        ]
        if is_new and self.job_steps:
            self.job += [step for write in writes for step in (*[None] * (self.job_steps - 1), write)]
            return {"async": True, "column_operation": "add"}
        for write in writes:
            self.set(*write)
        return {"column_operation": "add" if is_new else "update"}


class EndpointStudio(RewrittenStudio):
    """A still later release, which also sets a value for each task in one call."""

    def post_projects_tasks_data_column(self, id, body):
        assert 0 < len(body["values"]) <= 1000
        for id, value in body["values"].items():
            self.set(int(id), body["column_name"], value)


class ChosenAnalysis:
    """Templates are the texts' beginnings. `flags` gives a task id its suggestion and score."""

    def __init__(self, source, flags=None, templates=("play", "set")):
        self.corpus, self._flags, self._templates = source.read(), flags or {}, templates

    def rows(self, pattern):
        return np.flatnonzero(self.corpus.table["text"].str.startswith(pattern))

    def templates(self):
        return pd.DataFrame({"template": self._templates, "coverage": [len(self.rows(t)) for t in self._templates]})

    def keywords(self, pattern):
        return [word for word in pattern.split() if word not in ("will", "it", "be")]

    def own_templates(self):
        return self.corpus.table["text"].map(lambda text: next(filter(text.startswith, self._templates), ""))

    def flags(self, all):
        rows = [(str(id), label, score, f"Looks like {label}.") for id, (label, score) in self._flags.items()]
        flags = pd.DataFrame(rows, columns=["id", "suggestion", "score", "summary"]).astype({"id": "str"})
        return flags.merge(self.corpus.table, on="id").assign(kind="conflict")
