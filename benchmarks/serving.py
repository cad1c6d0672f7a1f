"""How fast `serve` answers /health during an analysis with no cache.

python benchmarks/serving.py QUERIES.csv
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np

TOKEN = "for-the-benchmark"


def timed(client: httpx.Client, path: str) -> float:
    """Milliseconds for one answer."""
    started = time.perf_counter()
    client.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def measure(client: httpx.Client) -> None:
    (source,) = client.get("/api/sources").json()["sources"]
    api, health = f"/api/sources/{source['id']}", []
    while (state := client.get(api).json()["state"]) == "loading":
        health.append(timed(client, "/health"))
        time.sleep(0.02)
    if state != "ready":
        raise SystemExit(client.get(api).json()["error"])
    print(f"/health, {len(health)} calls: median {np.median(health):.0f} ms, slowest {max(health):.0f} ms")


def main(path: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        command = [Path(sys.executable).with_name("ls-tempura"), "serve", path, "--port", "0"]
        environment = os.environ | {"TEMPURA_HOME": home, "TEMPURA_TOKEN": TOKEN}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().split()[1]
                measure(httpx.Client(base_url=address, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120))
            finally:
                server.terminate()


if __name__ == "__main__":
    main(sys.argv[1])
