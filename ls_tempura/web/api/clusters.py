"""Dependency clusters. Every view takes a cluster's `path` and the same filters."""

from dataclasses import asdict
from typing import Any

import pandas as pd
from flask import Blueprint, Response

from ls_tempura.analysis import browsing
from ls_tempura.clusters.cluster import EXPORTED, Cluster, Filters
from ls_tempura.web.api.tables import listing, query_listing
from ls_tempura.web.context import source_named
from ls_tempura.web.requests import optional, required

bp = Blueprint("clusters", __name__)


@bp.get("/clusters")
def subclusters(slug: str) -> Response:
    cluster = _cluster(slug)
    return listing(cluster.subclusters(), beside={"path": cluster.path})


@bp.get("/clusters/nodes")
def nodes(slug: str) -> Response:
    return listing(_cluster(slug).nodes())


@bp.get("/clusters/queries")
def queries(slug: str) -> Response:
    snapshot, cluster = source_named(slug).ready(), _cluster(slug)
    rows, frequencies = cluster.unique_rows()

    def with_subclusters(shown: pd.DataFrame) -> pd.DataFrame:
        return shown.assign(subclusters=cluster.subclusters_of(shown.index.to_numpy()))

    return query_listing(snapshot, rows, with_subclusters, {"frequency": frequencies}, cluster.repeats_of)


@bp.get("/clusters/tree")
def tree(slug: str) -> Response:
    return listing(source_named(slug).ready().analysis.tree(required("id")))


@bp.get("/clusters/export")
def export(slug: str) -> Response:
    snapshot, cluster = source_named(slug).ready(), _cluster(slug)
    shown = browsing.queries(snapshot.analysis, cluster.rows)["prediction"]  # held-out ones, where there is no model
    table = cluster.export().reindex(columns=EXPORTED, fill_value="").assign(prediction=shown.array)
    return listing(snapshot.analysis.corpus.without_unused(snapshot.amend(table)))


@bp.get("/clusters/stats")
def stats(slug: str) -> dict[str, Any]:
    return _cluster(slug).statistics() | {"model": source_named(slug).ready().analysis.model}


@bp.get("/clusters/find")
def find(slug: str) -> Response:
    return listing(_cluster(slug).find(required("word")))


@bp.get("/clusters/compare")
def compare(slug: str) -> Response:
    return listing(_cluster(slug).compare(_cluster(slug, "other")), "measure")


def _cluster(slug: str, parameter: str = "path") -> Cluster:
    filters = {name: optional(name, default) for name, default in asdict(Filters()).items()}
    return source_named(slug).ready().analysis.cluster(*optional(parameter, "").split(), **filters)
