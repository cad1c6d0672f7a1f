"""The user's own model behind HTTP."""

import functools
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from urllib.parse import parse_qsl, urlencode

import httpx

from ls_tempura.progress import Progress, silent
from ls_tempura.retries import HttpError, retry_after, retrying

TIMEOUT, RETRIES = 60.0, 3  # judgements that allow for a model that loads on its first call
AUTHORIZATION = "TEMPURA_MODEL_AUTHORIZATION"
_TRANSIENT = (500, 502, 503, 504)
_NAMING = re.compile(
    r"(model|version|variant|revision|stage|name|lang|language)([_-]?(id|name|version))?|v", re.IGNORECASE
)
"""The parameters of an address that say which model it is. Any other may hold a key."""
_ssl_context = functools.cache(httpx.create_ssl_context)  # loading certificates takes longer than most calls


@dataclass(frozen=True, repr=False)
class Endpoint:
    """A model that answers `{"texts": [...]}` with a list of labels, bare or under "labels" or "predictions"."""

    url: str
    timeout: float = TIMEOUT
    retries: int = RETRIES
    progress: Progress = field(default=silent, compare=False)
    """Is told of each call that is tried again. It may raise, to stop the tries."""

    def __call__(self, texts: list[str]) -> Any:
        answer = self._post(self.url, {"texts": texts})
        return answer.get("labels", answer.get("predictions", answer)) if isinstance(answer, dict) else answer

    def __repr__(self) -> str:
        """The address without the parts that may hold a key."""
        address, _, query = self.url.partition("?")
        naming = urlencode([pair for pair in parse_qsl(query) if _NAMING.fullmatch(pair[0])])
        return re.sub(r"[^/]*@", "", address) + f"?{naming}" * bool(naming)

    def _post(self, url: str, body: object) -> Any:
        tries = count(1)

        def call() -> Any:
            if (number := next(tries)) > 1:
                self.progress(f"The model gave no answer. Asking again, try {number}", 0, 0)
            return self._post_once(url, body)

        return retrying(call, retries=self.retries)

    def _post_once(self, url: str, body: object) -> Any:
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": os.environ[AUTHORIZATION]} if os.environ.get(AUTHORIZATION) else {}
        try:
            content = json.dumps(body)  # unlike httpx's own, this escapes broken surrogates
            response = httpx.post(url, content=content, headers=headers, timeout=self.timeout, verify=_ssl_context())
            if response.status_code == 200:
                return response.json()
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            cause = type(error).__name__  # its message may repeat the whole address
            transient = isinstance(error, httpx.TimeoutException | httpx.NetworkError | httpx.RemoteProtocolError)
            message = f"No JSON answer came from {self} ({cause}). Check that it runs, and in time."
            raise HttpError(message, transient=transient) from None
        status = response.status_code
        remedy = f"Set {AUTHORIZATION}." if status in (401, 403) else "Check the address and its log."
        asks_to_wait = status == 429 or (status == 503 and "Retry-After" in response.headers)
        wait = retry_after(response.headers) if asks_to_wait and self.retries else None
        raise HttpError(
            f"{self} answered {status} {response.reason_phrase}. {remedy}", status, status in _TRANSIENT, wait
        )


def names_of(urls: Iterable[str]) -> list[str]:
    """A name for each model's address. Those that would be the same are numbered."""
    names = [repr(Endpoint(url)) for url in urls]
    return [
        f"{name} ({names[: at + 1].count(name)})" if names.count(name) > 1 else name for at, name in enumerate(names)
    ]
