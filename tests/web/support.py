"""Servers and clients for the tests of the web package."""

import os
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
from axe_playwright_python.sync_playwright import Axe

from ls_tempura.live.follower import Pace
from ls_tempura.live.registry import LiveSources
from ls_tempura.web.config import ServerConfig
from ls_tempura.web.server import listen, serving

TOKEN = "the-token-of-the-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
QUICK = Pace(poll=0.3, settle=0.05, lull=0, rest=0, retry=(0.2,))
NEVER_POLLS = Pace(poll=3600, settle=0.05, lull=0, rest=0)


def eventually(check, seconds=180):
    """The first true value of `check`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return found


def settled(live, after=0):
    """The snapshot, once one newer than version `after` is analysed and pushed."""
    eventually(lambda: live.error or (live.state == "ready" and live.snapshot.version > after))
    assert not live.error
    return live.snapshot


@contextmanager
def server(pace=QUICK, port=0, credentials=None, prelabel=False, settings=None):
    """Yields the live sources, and a client that holds the token."""
    config = ServerConfig(token=TOKEN, credentials=credentials)
    with (
        listen(config.host, port) as listener,
        closing(LiveSources(settings, prelabel, pace)) as sources,
        serving(sources, config, listener) as address,
        httpx.Client(base_url=address, headers=BEARER, timeout=60, trust_env=False) as client,
    ):
        yield sources, client


def choice(flag, new_label=""):
    return {"id": flag["id"], "text": flag["text"], "label": flag["label"], "new_label": new_label}


def press(page, *keys):
    """Press each key as soon as a person could: once the page has been painted."""
    for key in keys:
        page.evaluate("new Promise(requestAnimationFrame)")
        page.keyboard.press(key)


def label_sheet(page):
    """Press the inbox page's main key, once the queries have been on the screen for long enough to count as seen."""
    page.locator("#rows li").first.wait_for()
    page.wait_for_timeout(500)
    page.keyboard.press("a")


def name_label(page, name):
    page.locator("#picker input").fill(name)
    page.keyboard.press("Enter")


def assert_accessible(page):
    """No serious axe-core violation in what the page shows now."""
    page.locator("[aria-busy=true]").first.wait_for(state="detached")
    violations = Axe().run(page).response["violations"]
    serious = [one for one in violations if one["impact"] in ("serious", "critical")]
    assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == []


class Command:
    """`ls-tempura` in a process group of its own."""

    def __init__(self, log: Path, *arguments, **environment):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [Path(sys.executable).with_name("ls-tempura"), *arguments],
                env=os.environ | environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    def printed(self, pattern, seconds=180):
        eventually(lambda: re.search(pattern, self.output) or self.process.poll() is not None, seconds)
        found = re.search(pattern, self.output)
        assert found, self.output
        return found

    def site(self):
        address, token = self.printed(r"(http://\S+)/\?token=(\S+)").groups()
        return httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, trust_env=False)

    def survivors(self):
        """The processes of its group that are still running."""
        table = subprocess.run(["ps", "-A", "-o", "pgid=,stat=,args="], capture_output=True, text=True, check=True)
        rows = (line.split(maxsplit=2) for line in table.stdout.splitlines())
        return [row[2] for row in rows if row[0] == str(self.process.pid) and not row[1].startswith("Z")]

    def close(self):
        self.process.terminate()
        self.process.wait(60)
