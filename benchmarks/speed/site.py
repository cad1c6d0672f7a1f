"""The requests that the site's pages make, on 100,000 queries."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import httpx
import numpy as np

from benchmarks.speed.measure import LARGE, Bench, Cost, Row, watching
from benchmarks.speed.servers import eventually, served
from ls_tempura.web.pages import PAGES

ROUNDS, SEED = 40, 1
WORDS = ["card", "film", "be", "alarm", "the"]
SEARCHES = ["card", "how (do|can)", "^what", r"\d+", "refund|money back"]


def rows(bench: Bench) -> Iterator[Row]:
    visitor, whole = visit(bench, ROUNDS)
    yield from visitor.rows(LARGE, whole.gigabytes)


def visit(bench: Bench, rounds: int) -> tuple["Visitor", Cost]:
    """Use every page of a large source. The cost covers the server's whole life, from an empty cache."""
    with served(bench.file(bench.real()), home=bench.folder()) as (server, site), watching(server.pid) as whole:
        visitor = Visitor(site)
        visitor.wait_for_findings()
        for _ in range(rounds):
            visitor.summary(), visitor.templates(), visitor.clusters(), visitor.findings(), visitor.review()
        visitor.overviews({"cover": 0.5}, {"cover": 0.9}, {"objective": "errors"}, {"objective": "labels"})
        visitor.call("the inbox, the first time", "inbox/batches", limit=25)
        for _ in range(rounds):
            visitor.verdicts()
        eventually(lambda: site.get(visitor.api).json()["state"] != "refreshing")
    return visitor, whole


class Visitor:
    """Makes the requests that the pages make, each round about another template, cluster, cell and flag."""

    def __init__(self, client: httpx.Client) -> None:
        """Waits for the first analysis."""
        self.client, self.pick = client, random.Random(SEED).choice
        self.api = f"/api/sources/{client.get('/api/sources').json()['sources'][0]['id']}"
        self.times: dict[str, list[float]] = defaultdict(list)
        eventually(lambda: client.get(self.api).json()["state"] != "loading", pause=0.1)
        if error := client.get(self.api).json()["error"]:
            raise RuntimeError(error)

    def wait_for_findings(self) -> None:
        """They are worked out after the first analysis."""
        self.client.get(f"{self.api}/findings")

    def rows(self, queries: int, gigabytes: float | None) -> Iterator[Row]:
        for name, seconds in self.times.items():
            yield Row(f"{name}, p95 of {len(seconds)}", "HTTP", queries, Cost(np.quantile(seconds, 0.95)))
        every = np.concatenate(list(self.times.values()))
        for name, share in (("median", 0.5), ("p95", 0.95), ("slowest", 1)):
            yield Row(f"every request, {name}", "HTTP", queries, Cost(np.quantile(every, share), gigabytes))

    def call(self, name: str, path: str, body: Any = None, /, **params: Any) -> Any:
        address = path if path.startswith("/") else f"{self.api}/{path}"
        started = time.perf_counter()
        response = self.client.request("GET" if body is None else "POST", address, params=params, json=body)
        self.times[name].append(time.perf_counter() - started)
        return response.raise_for_status().json() if "json" in response.headers["content-type"] else None

    def summary(self) -> None:
        self.call("a page's HTML", f"{self.api.removeprefix('/api')}/{self.pick(list(PAGES)[1:])}")
        self.call("status", self.api)
        self.call("labels", "labels/counts", limit=12)
        self.call("top findings", "findings", limit=4)

    def templates(self) -> None:
        template = self.pick(self.call("overview", "templates")["rows"])["template"]
        self.call("overview, sorted", "templates", sort="-error_rate", min_coverage=5, search="what")
        self.call("overview, by a search of all queries", "templates", regex=self.pick(SEARCHES))
        self.call("all queries", "match", pattern="...", limit=25)
        self.call("all queries, searched", "match", pattern="...", limit=25, regex=self.pick(SEARCHES))
        self.call("all queries, sorted", "match", pattern="...", limit=25, sort=self.pick(["text", "label"]))
        query = self.pick(self.call("a template's queries", "match", pattern=template, limit=25)["rows"])
        self.call("a query's units", "forms", query=query["id"])
        self.call("saved patterns", "patterns")
        self.call("slot completion", "slots", prefix=self.pick(["$", "$N", "$ca"]), limit=8)
        self.call("a template's figures", "stats", pattern=template)
        positions = self.call("a template's arrows", "positions", pattern=template)["rows"]
        position, move = self.pick([(row["position"], move) for row in positions for move in row["moves"]])
        direction = "child" if move["way"] == "down" else ["parent", "sibling"]
        chosen = {"position": position, "direction": direction, "move": move["move"]}
        self.call("neighbours", "traverse", template=template, stats="true", limit=6, **chosen)

    def clusters(self) -> None:
        roots = [row["node"] for row in self.call("top clusters", "clusters")["rows"][:10]]
        root = self.pick(roots)
        self.call("top cluster's queries", "clusters/queries", limit=25)
        self.call("top cluster's queries, searched", "clusters/queries", limit=25, q=self.pick(WORDS))
        self.call("top clusters, filtered", "clusters", min_words=self.pick([5, 8, 12]))
        self.call("top cluster's histograms", "clusters/stats")
        self.call("sub-clusters", "clusters", path=root)
        self.call("a cluster's histograms", "clusters/stats", path=root)
        query = self.pick(self.call("a cluster's queries", "clusters/queries", path=root, limit=25)["rows"])
        self.call("dependency tree", "clusters/tree", id=query["id"])
        self.call("find a word", "clusters/find", word=self.pick(WORDS))
        self.call("two clusters compared", "clusters/compare", path=root, other=self.pick(roots), limit=25)

    def findings(self) -> None:
        finding = self.pick(self.call("findings", "findings", limit=25)["rows"])
        self.call("a finding's queries", "findings/queries", finding=finding["id"], limit=25)
        cell = self.pick(self.call("confusions", "confusions", limit=15)["rows"])
        self.call("templates behind a cell", "confusions/templates", label=cell["label"], prediction=cell["prediction"])

    def review(self) -> dict[str, Any]:
        self.call("flag filters", "flags/facets")
        flags = self.call("flags", "flags", grouped="true", items="true", limit=100)["rows"]
        flag: dict[str, Any] = self.pick([flag for flag in flags if flag["suggestion"]])
        self.call("evidence", "evidence", id=flag["id"], limit=5)
        return flag

    def verdicts(self) -> None:
        """These start a new analysis, which runs meanwhile."""
        flag = self.review()
        choice = {name: flag[name] for name in ("id", "text", "label")} | {"new_label": flag["suggestion"]}
        self.call("verdict", self.pick(["accept", "dismiss", "defer"]), {"choices": [choice]})
        self.call("undo", "undo", {})
        self.call("history", "history")

    def overviews(self, *choices: dict[str, Any]) -> None:
        for choice in choices:
            self.call("another overview, the first time", "templates", **choice)
