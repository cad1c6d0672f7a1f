"""Which flag each open review page shows, so that reviewers can keep out of each other's way."""

import time
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

LASTS = 5
"""Seconds for which a cursor counts. A page renews its own every second, so this allows for a few slow requests."""


class Cursor(NamedTuple):
    query: str
    reviewer: str
    at: float


class Cursors:
    def __init__(self) -> None:
        self._by_browser: dict[tuple[str, str], Cursor] = {}
        self._lock = Lock()

    def move(self, slug: str, browser: str, reviewer: str, wanted: Sequence[str]) -> tuple[str, dict[str, str]]:
        """Put a cursor on the first wanted query that is free, or else on the first. With none wanted, remove it.

        Returns that query, and who is on each other one.
        """
        with self._lock:
            now = time.monotonic()
            self._by_browser.pop((slug, browser), None)
            self._by_browser = {key: cursor for key, cursor in self._by_browser.items() if now < cursor.at + LASTS}
            others = {cursor.query: cursor.reviewer for (of, _), cursor in self._by_browser.items() if of == slug}
            if query := min(wanted, key=others.__contains__, default=""):
                self._by_browser[slug, browser] = Cursor(query, reviewer, now)
            return query, others
