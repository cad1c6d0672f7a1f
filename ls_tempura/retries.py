"""Trying an HTTP call again after a rate limit or a transient failure."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

from ls_tempura.errors import TempuraError

log = logging.getLogger(__name__)
T = TypeVar("T")

PAUSES: tuple[float, ...] = (0.5, 2.0, 5.0)
"""Seconds between the tries of a call that fails transiently. Together they outlast SQLite's 5 s wait for a lock."""
MAX_WAIT = 150
"""Seconds that one call waits for rate limits in all. Limits are mostly by the minute, so this allows for two."""
LOGGED_WAIT = 3
"""Seconds from which a wait is logged, since a person would wonder about it."""


class HttpError(TempuraError):
    """A call that failed. `status` is 0 when there was no answer.

    `transient` says that the same call may succeed a moment later. `wait` is set for a rate limit alone, to the
    seconds that the server asks for.
    """

    def __init__(self, message: str, status: int = 0, transient: bool = False, wait: float | None = None) -> None:
        super().__init__(message)
        self.status, self.transient, self.wait = status, transient, wait


def retrying(call: Callable[[], T], idempotent: bool = True, retries: int | None = None) -> T:
    """Return the result of `call`, which raises `HttpError` when it fails.

    A rate-limited call was not carried out, so it is always tried again. A transient failure may have taken effect,
    so only an idempotent call is repeated after one. A `call` that reads and then writes is repeated whole.
    `retries` is the most repeats after transient failures, by default one for each of `PAUSES`.
    """
    chosen = PAUSES if retries is None else (PAUSES + PAUSES[-1:] * retries)[:retries]
    pauses, waited = list(chosen) if idempotent else [], 0.0
    while True:
        try:
            return call()
        except HttpError as error:
            if error.wait is not None:
                pause = max(error.wait, waited / 2, 1)  # backs off where the server asks for too little
                waited += pause
                if waited > MAX_WAIT:
                    remedy = f"The wait would be over {MAX_WAIT} s, so try again later."
                    raise type(error)(f"{error} {remedy}", error.status) from None
                log.log(logging.WARNING if pause >= LOGGED_WAIT else logging.DEBUG, "%s Waiting %.0f s.", error, pause)
            elif error.transient and pauses:
                pause = pauses.pop(0)
            else:
                raise
        time.sleep(pause)


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a Retry-After header asks for, or 0. A date is compared with the server's own clock."""
    value = headers.get("Retry-After", "").strip()
    with suppress(ValueError, TypeError):
        if value.replace(".", "", 1).isdecimal():
            return float(value)
        now = parsedate_to_datetime(headers["Date"]) if "Date" in headers else datetime.now(UTC)
        return max((parsedate_to_datetime(value) - now).total_seconds(), 0)
    return 0
