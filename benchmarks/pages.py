"""How fast the site's pages and actions answer on 100,000 queries.

    python benchmarks/pages.py DATA_FOLDER

The folder holds nq.csv, clinc150.csv, banking77.csv and simplequestions.csv. The first analysis is not timed.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import httpx
import pandas as pd

from ls_tempura.web.pages import PAGES

TOKEN = "for-the-benchmark"
ROWS, ROUNDS, SEED = 100_000, 40, 1
SEARCHES = ["card", "how (do|can)", "^what", r"\d+", "refund|money back"]


class Visitor:
    """Makes the requests that the pages make, each round about another template, cluster, cell and flag."""

    def __init__(self, client: httpx.Client, api: str) -> None:
        self.client, self.api, self.pick = client, api, random.Random(SEED).choice
        self.times: dict[str, list[float]] = defaultdict(list)

    def call(self, name: str, path: str, body: Any = None, /, **params: Any) -> Any:
        address = path if path.startswith("/") else f"{self.api}/{path}"
        started = time.perf_counter()
        response = self.client.request("GET" if body is None else "POST", address, params=params, json=body)
        self.times[name].append(1000 * (time.perf_counter() - started))
        return response.raise_for_status().json() if "json" in response.headers["content-type"] else None

    def summary(self) -> None:
        self.call("a page's HTML", f"{self.api.removeprefix('/api')}/{self.pick(list(PAGES)[1:])}")
        self.call("status", self.api)
        self.call("labels", "labels/counts", limit=12)

    def templates(self) -> None:
        template = self.pick(self.call("overview", "templates")["rows"])["template"]
        self.call("overview, sorted", "templates", sort="-error_rate", min_coverage=5, search="what")
        self.call("overview, by a search of all queries", "templates", regex=self.pick(SEARCHES))
        self.call("all queries", "match", pattern="...", limit=25)
        self.call("all queries, searched", "match", pattern="...", limit=25, regex=self.pick(SEARCHES))
        self.call("all queries, sorted", "match", pattern="...", limit=25, sort=self.pick(["text", "label"]))
        query = self.pick(self.call("a template's queries", "match", pattern=template, limit=25)["rows"])
        self.call("a query's units", "forms", query=query["id"])
        self.call("slot completion", "slots", prefix=self.pick(["$", "$N", "$ca"]), limit=8)
        self.call("a template's figures", "stats", pattern=template)
        positions = self.call("a template's arrows", "positions", pattern=template)["rows"]
        position, move = self.pick([(row["position"], move) for row in positions for move in row["moves"]])
        direction = "child" if move["way"] == "down" else ["parent", "sibling"]
        chosen = {"position": position, "direction": direction, "move": move["move"]}
        self.call("neighbours", "traverse", template=template, stats="true", limit=6, **chosen)

    def clusters(self) -> None:
        root = self.pick(self.call("top clusters", "clusters")["rows"][:10])["node"]
        self.call("top cluster's queries", "clusters/queries", limit=25)
        self.call("top cluster's histograms", "clusters/stats")
        self.call("sub-clusters", "clusters", path=root)
        self.call("a cluster's histograms", "clusters/stats", path=root)
        query = self.pick(self.call("a cluster's queries", "clusters/queries", path=root, limit=25)["rows"])
        self.call("dependency tree", "clusters/tree", id=query["id"])
        self.call("find a word", "clusters/find", word=self.pick(["card", "film", "be", "alarm"]))

    def findings(self) -> None:
        finding = self.pick(self.call("findings", "findings", limit=25)["rows"])
        self.call("a finding's queries", "findings/queries", finding=finding["id"], limit=25)
        cell = self.pick(self.call("confusions", "confusions", limit=15)["rows"])
        self.call("templates behind a cell", "confusions/templates", label=cell["label"], prediction=cell["prediction"])

    def review(self) -> dict[str, Any]:
        self.call("flag filters", "flags/facets")
        flags = self.call("flags", "flags", grouped="true", limit=100)["rows"]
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

    def overviews(self) -> None:
        for choice in {"cover": 0.5}, {"cover": 0.9}, {"objective": "errors"}, {"objective": "labels"}:
            self.call("another overview, the first time", "templates", **choice)


def measure(client: httpx.Client) -> pd.DataFrame:
    (source,) = client.get("/api/sources").json()["sources"]
    visitor = Visitor(client, f"/api/sources/{source['id']}")
    while (status := client.get(visitor.api).json())["state"] == "loading":
        time.sleep(1)
    if status["state"] != "ready":
        raise SystemExit(status["error"])
    client.get(f"{visitor.api}/findings")  # waits for the work that follows the first analysis
    for _ in range(ROUNDS):
        visitor.summary(), visitor.templates(), visitor.clusters(), visitor.findings(), visitor.review()
    visitor.overviews()
    for _ in range(ROUNDS):
        visitor.verdicts()
    times = visitor.times | {"every request": [one for times in visitor.times.values() for one in times]}
    figures = {name: pd.Series(ms).quantile([0.5, 0.95, 1]).tolist() for name, ms in times.items()}
    return pd.DataFrame(figures, ["median ms", "p95 ms", "worst ms"]).T


def main(folder: Path) -> None:
    names = ("nq", "clinc150", "banking77", "simplequestions")
    data = pd.concat(pd.read_csv(folder / f"{name}.csv", keep_default_na=False) for name in names)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "mixture.csv"
        data.drop_duplicates("text").sample(ROWS, random_state=SEED)[["text", "label"]].to_csv(path, index=False)
        command = [Path(sys.executable).with_name("ls-tempura"), "serve", path, "--port", "0"]
        environment = {"TEMPURA_HOME": scratch, **os.environ, "TEMPURA_TOKEN": TOKEN}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().split()[1]
                client = httpx.Client(base_url=address, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=600)
                print(measure(client).round().astype(int).to_string())
            finally:
                server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
