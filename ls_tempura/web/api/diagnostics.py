"""Diagnostic sets, their runs, and comparisons. Only the operator names a model's address, never a request."""

from functools import partial
from typing import Any

import pandas as pd
from flask import Blueprint, Response, abort, request
from werkzeug.exceptions import BadRequest

from ls_tempura.analysis.analysis import Analysis, reanalysed
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.writers import to_json_lines
from ls_tempura.datasets import comparison
from ls_tempura.diagnostics import building, reports
from ls_tempura.diagnostics.cases import KINDS, labels_of, to_cases
from ls_tempura.diagnostics.coverage import caveats
from ls_tempura.diagnostics.recipes import parse_tests
from ls_tempura.diagnostics.runs import Model, Run, run_set
from ls_tempura.endpoint import Endpoint, names_of
from ls_tempura.live import uploads
from ls_tempura.live.follower import LiveSource
from ls_tempura.live.watched import WatchedJobs
from ls_tempura.progress import Progress
from ls_tempura.sources import sets
from ls_tempura.sources.predictions import read_predictions
from ls_tempura.sources.subsets import part_of
from ls_tempura.web.api.tables import download, listing
from ls_tempura.web.context import config, source_named, sources
from ls_tempura.web.requests import field, optional, required, upload

bp = Blueprint("diagnostics", __name__)

LARGEST_SET = 20_000  # a judgement that bounds the time of one request
_jobs = WatchedJobs()


@bp.get("/sets")
def index(slug: str) -> Response:
    stored = _stored(slug)
    table = pd.DataFrame([stored.describe(name) for name in stored.names()], columns=["name", "queries", "pass_rate"])
    backends = [] if _like(source_named(slug)) else [*range(len(config().endpoints), len(config().models))]
    return listing(table, beside={"models": names_of(config().models), "need_project": backends})


@bp.post("/sets")
def build(slug: str) -> dict[str, Any]:
    name, written = _new_name(slug, field("name", str)), field("yaml", str, "")
    tests = [*field("tests", list, []), *(parse_tests(written) if written.strip() else ())]
    sizes = field("size", int, building.SIZE), field("per_template", int, building.PER_TEMPLATE)
    if max(sizes) > LARGEST_SET:
        abort(400, f"A set made here holds at most {LARGEST_SET:,} queries. For more, use `ls-tempura diagnose build`.")
    with _jobs.running(optional("job", "")) as job:
        work = partial(building.build_set, source_named(slug).ready().analysis, tests, *sizes, field("seed", int, 0))
        cases = _jobs.in_process(job, "Building the set", work)
        job.progress("Saving")
    return _save(slug, _new_name(slug, name), cases) | {"notes": caveats(cases)}


@bp.get("/sets/job")
def watch(slug: str) -> dict[str, Any]:
    return _jobs.status(required("job"))


@bp.delete("/sets/job")
def cancel(slug: str) -> dict[str, Any]:
    _jobs.cancel(required("job"))
    return {}


@bp.post("/sets/upload")
def upload_set(slug: str) -> dict[str, Any]:
    with uploads.passing(*upload()) as path:
        return _save(slug, _new_name(slug, path.stem), sets.read_set(path).drop(columns="prediction", errors="ignore"))


@bp.post("/sets/send")
def send(slug: str) -> dict[str, Any]:
    name, live = field("name", str), source_named(slug)
    control = live.origin.control
    return {"url": sets.send_set(_stored(slug).load(name), _like(live), f"Diagnostic set: {name}"[:50], control)}


@bp.post("/sets/fetch")
def fetch(slug: str) -> dict[str, Any]:
    name, control = _new_name(slug, field("name", str)), source_named(slug).origin.control
    return _save(slug, name, sets.read_set(f"project:{field('project', int)}", control))


@bp.delete("/sets")
def forget(slug: str) -> Response:
    _stored(slug).forget(required("name"))
    return index(slug)


@bp.get("/sets/queries")
def queries(slug: str) -> Response:
    cases, snapshot = _stored(slug).load(required("name")), source_named(slug).snapshot
    notes, gone = (
        caveats(cases),
        sorted({*labels_of(cases)} - {"", *snapshot.labels}) if snapshot and snapshot.labels else [],
    )
    if gone:
        notes.insert(0, f"The set expects labels that the source does not have: {', '.join(gone)}. Build it again.")
    return listing(cases, "kind", "template", "expected", beside={"notes": notes})


@bp.post("/sets/runs")
def run(slug: str) -> dict[str, Any]:
    """Run a set against an uploaded file of predictions, or against one of the server's models, by its number."""
    name = request.form.get("name", "") if request.files else field("name", str)
    stored = _stored(slug)
    cases = stored.load(name)
    with _jobs.running(optional("job", "")) as job:
        model, title = _uploaded_model() if request.files else _served_model(slug, cases, job.progress)
        result = run_set(cases, model, title, progress=job.progress)
    stored.record(name, result)
    return {"summary": result.headline, "pass_rate": result.pass_rate, "notes": caveats(cases)}


@bp.get("/sets/runs")
def runs(slug: str) -> Response:
    rows = [(at, run.model, run.pass_rate) for at, run in _stored(slug).runs(required("name")).items()]
    return listing(pd.DataFrame(rows, columns=["at", "model", "pass_rate"]))


@bp.get("/sets/results")
def results(slug: str) -> Response:
    result, earlier = _chosen_runs(slug)
    beside = {"summary": result.headline, "since": earlier and result.since(earlier), "notes": caveats(result.cases)}
    if not (by := optional("by", "")):
        return listing(result.templates(earlier), "kind", beside=beside)
    totals = result.tests(["kind"]).set_index("kind")
    kinds = [{"kind": kind, "meaning": KINDS[kind], "pass_rate": totals["pass_rate"][kind]} for kind in result.kinds]
    return listing(result.matrix(by, earlier), beside=beside | {"by": by, "kinds": kinds})


@bp.get("/sets/changes")
def changes(slug: str) -> Response:
    result, earlier = _chosen_runs(slug)
    return listing(result.changes(earlier or abort(400, "Name the earlier run with `against`.")), "change")


@bp.get("/sets/download")
def download_set(slug: str) -> Response:
    match optional("type", "jsonl"):
        case "jsonl":
            name, content = "set.jsonl", to_json_lines(to_cases(_stored(slug).load(required("name"))))
        case "html":
            name, content = "run.html", reports.to_html(*_chosen_runs(slug))
        case "junit":
            name, content = "run.xml", reports.to_junit(_chosen_runs(slug)[0], by=optional("by", "template"))
        case _:
            raise BadRequest("The parameter `type` must be jsonl, html or junit.")
    return download(name, content.encode(errors="replace"))


@bp.get("/compare")
def compare(slug: str) -> Response:
    sides = (source_named(slug), optional("first", "")), (source_named(optional("other", slug)), optional("second", ""))
    if sides[0] == sides[1]:
        abort(400, "Both sides are the same. Choose another source, or give each side a filter.")
    outdated = " ".join(dict.fromkeys(live.why_outdated() for live, _ in sides)).strip()
    snapshots = [live.ready() for live, _ in sides]
    key, analyses = (sides, *(one.version for one in snapshots)), [one.analysis for one in snapshots]
    subsets = [part_of(one.corpus, live.origin, filter) for one, (live, filter) in zip(analyses, sides, strict=True)]
    table = sources().jobs.run(partial(_compared, analyses, subsets), key)
    beside = {"sizes": list(map(len, subsets)), "kinds": table["kind"].value_counts().to_dict()}
    return listing(table.drop(columns="text"), "kind", beside=beside | {"outdated": outdated, "current": not outdated})


def _stored(slug: str) -> sets.StoredSets:
    return sets.StoredSets(source_named(slug).origin)


def _new_name(slug: str, name: str) -> str:
    _stored(slug).check_unused(name)
    return name


def _save(slug: str, name: str, cases: pd.DataFrame) -> dict[str, Any]:
    _stored(slug).save(name, cases)
    return _stored(slug).describe(name)


def _like(live: LiveSource) -> str:
    return live.origin.name if live.origin.url else ""


def _uploaded_model() -> tuple[Model, str]:
    with uploads.passing(*upload()) as path:
        return read_predictions(path, request.form.get("prediction_column", "").strip()), path.name


def _served_model(slug: str, cases: pd.DataFrame, progress: Progress) -> tuple[Model, str]:
    number, live = field("model", int), source_named(slug)
    if number not in range(len(config().models)):
        abort(400, "There is no such model. Name one with --endpoint or --backend when you start the server.")
    url, name = config().models[number], names_of(config().models)[number]
    if number < len(config().endpoints):
        return Endpoint(url, progress=progress), name
    project = field("project", int, None)
    if not _like(live) and project is None:
        abort(400, "A backend keeps a model for each project. Give the `project` that it learnt from, or 0 for none.")
    like = f"project:{project}" if project else _like(live)
    backend = sets.backend_for(url, cases, like, live.origin.control, progress=progress)
    return backend, f"{name} ({backend.asked_for})"


def _chosen_runs(slug: str) -> tuple[Run, Run | None]:
    """The `run`, by default the latest, and the one that it is compared `against`."""
    kept = _stored(slug).runs(required("name"))
    at, against = optional("run", next(iter(kept), "")), optional("against", "")
    if at not in kept or (against and against not in kept):
        abort(400, "The set has no such run. Run it, or choose from its runs.")
    return kept[at], kept.get(against)


def _compared(analyses: list[Analysis], subsets: list[Corpus]) -> pd.DataFrame:
    first, second = map(reanalysed, analyses, subsets)
    return comparison.compare(first, second)
