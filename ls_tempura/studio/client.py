"""Calls to one Label Studio server: signed, paced, and failing with one line."""

import os
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Self

import httpx

from ls_tempura.errors import TempuraError

Json = dict[str, Any]

TIMEOUT = httpx.Timeout(120, connect=10)
RETRY_PAUSES = (0.5, 2.0, 5.0)
SLOW_WRITE = 1.0
"""Seconds. After a slower write we wait as long again, so that annotators' saves get the database."""
UNKNOWN_ACTION = "in registered actions"
"""In the 500 that a server gives for a Data Manager action that it lacks."""


class StudioError(TempuraError):
    """A call that failed. `status` is 0 when Label Studio gave no answer."""

    def __init__(self, message: str, status: int = 0, passing: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.passing = passing
        """Whether the same call may succeed a moment later."""


class Studio:
    """The API of the server at `url`, with either kind of key."""

    def __init__(self, url: str, api_key: str, transport: httpx.BaseTransport | None = None) -> None:
        self.url = url.rstrip("/")
        self.clock = datetime.now(UTC)
        """The server's time at its last answer."""
        self._api_key = api_key
        # Label Studio's own server answers a reused connection several times slower. HTTPS means a proxy is in front.
        headers = {"Connection": "close"} if url.startswith("http:") else {}
        hooks = {"response": [self._check_exchange]}
        self._http = httpx.Client(transport=transport, timeout=TIMEOUT, headers=headers, event_hooks=hooks)

    @classmethod
    def from_environment(cls) -> Self:
        url, key = (os.environ.get(name, "").strip() for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"))
        if not url.startswith(("http://", "https://")):
            raise TempuraError("LABEL_STUDIO_URL is not an address. Set it to one such as http://localhost:8080.")
        if "@" in url.split("/")[2]:
            raise TempuraError("LABEL_STUDIO_URL holds a login, which would replace the key. Leave it out.")
        if not key or not (key.isascii() and key.isprintable()):
            raise TempuraError("LABEL_STUDIO_API_KEY holds no key. Copy one from Account & Settings in Label Studio.")
        return cls(url, key)

    def get(self, path: str, **params: Any) -> Any:
        return self._insist("GET", path, None, params)

    def post(self, path: str, body: Any, **params: Any) -> Any:
        """Sent once: a call whose answer was lost may have taken effect."""
        return self._call("POST", path, body, params)

    def patch(self, path: str, body: Any) -> Any:
        """Sent once: by a second try, a person may have changed what `body` was built from."""
        return self._call("PATCH", path, body, {})

    def post_idempotent(self, path: str, body: Any, **params: Any) -> Any:
        return self._insist("POST", path, body, params)

    def delete(self, path: str) -> None:
        """Deleting what is already gone succeeds."""
        try:
            self._insist("DELETE", path, None, {})
        except StudioError as error:
            if error.status != 404:
                raise

    def _insist(self, method: str, path: str, body: Any, params: Json) -> Any:
        for pause in RETRY_PAUSES:
            try:
                return self._call(method, path, body, params)
            except StudioError as error:
                if not error.passing:
                    raise
            time.sleep(pause)
        return self._call(method, path, body, params)

    def _call(self, method: str, path: str, body: Any, params: Json) -> Any:
        started = time.monotonic()
        response = self._send(method, path, body, params)
        if response.status_code == 401:  # the short-lived access token may have run out on the way
            self.__dict__.pop("_signer", None)
            response = self._send(method, path, body, params)
        if method != "GET":
            took = time.monotonic() - started
            time.sleep(took if took > SLOW_WRITE else took / 10)
        if not response.is_success:
            raise self._failure(response)
        if "date" in response.headers:
            self.clock = parsedate_to_datetime(response.headers["date"])
        try:
            return response.json() if response.content else None
        except ValueError:
            raise self.not_label_studio() from None

    def _send(self, method: str, path: str, body: Any, params: Json) -> httpx.Response:
        from label_studio_sdk.core.api_error import ApiError

        try:
            headers = self._signer.get_headers()
            return self._http.request(method, f"{self.url}/api/{path}", json=body, params=params, headers=headers)
        except ApiError as error:
            raise self._refused_key() if error.status_code in (400, 401, 403) else self.not_label_studio() from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise StudioError(
                f"Label Studio does not answer at {self.url} ({type(error).__name__}). "
                "Start it, or correct LABEL_STUDIO_URL.",
                passing=isinstance(error, httpx.ReadError | httpx.RemoteProtocolError),
            ) from None
        except ValueError:  # the token exchange got something other than JSON
            raise self.not_label_studio() from None

    @cached_property
    def _signer(self) -> Any:
        """The SDK's handling of keys, which exchanges a personal access token for short-lived ones."""
        from label_studio_sdk.core.client_wrapper import SyncClientWrapper

        return SyncClientWrapper(api_key=self._api_key, base_url=self.url, httpx_client=self._http)

    def _failure(self, response: httpx.Response) -> StudioError:
        status, request = response.status_code, response.request
        if status == 401:
            return self._refused_key(legacy_is_off="legacy token authentication" in response.text)
        # A 404 means that something was deleted, so it must come from Label Studio and not from a proxy.
        if response.is_redirect or (status == 404 and "json" not in response.headers.get("content-type", "")):
            return self.not_label_studio()
        remedy = "Try again; its log has the cause." if status >= 500 else "Check the project in Label Studio."
        call = f"{request.method} {request.url.path}"
        message = f"Label Studio answered {status} to {call} ({_detail(response)}). {remedy}"
        return StudioError(message, status, passing=(status >= 500 or status == 429) and UNKNOWN_ACTION not in message)

    def _check_exchange(self, response: httpx.Response) -> None:
        """The SDK would take a server's error page for a wrong address."""
        if response.is_server_error and response.request.url.path.endswith("/token/refresh/"):
            response.read()
            raise self._failure(response)

    def _refused_key(self, legacy_is_off: bool = False) -> StudioError:
        cause = "has legacy tokens turned off" if legacy_is_off else "refused the key"
        return StudioError(
            f"Label Studio at {self.url} {cause}. "
            "Set LABEL_STUDIO_API_KEY to a personal access token from its Account & Settings page.",
            401,
        )

    def not_label_studio(self) -> StudioError:
        return StudioError(f"{self.url} does not answer as Label Studio does. Check LABEL_STUDIO_URL, and the server.")


def _detail(response: httpx.Response) -> str:
    try:
        body = response.json()
        detail = body.get("validation_errors") or body["detail"]
    except (ValueError, KeyError, AttributeError):
        return response.reason_phrase
    return " ".join(str(detail).split())[:200]
