"""Calls to one Label Studio server: authenticated, paced, retried, and failing with one line."""

import base64
import ipaddress
import json
import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Self

import httpx

from ls_tempura.errors import TempuraError
from ls_tempura.retries import HttpError, retry_after, retrying

Json = dict[str, Any]

TIMEOUT = httpx.Timeout(120, connect=10)
SLOW_WRITE = 1.0
"""Seconds. After a slower write we wait as long again, so that annotators' saves get the database."""
UNKNOWN_ACTION = "in registered actions"
"""Part of the 500 that a server gives for a Data Manager action that it lacks."""
_TRUST = "Set SSL_CERT_FILE to a PEM file with the certificate of the authority that signed the server's."


class StudioError(HttpError):
    """A call to Label Studio that failed."""


class GoneError(StudioError):
    """Label Studio itself answered 404, so what was asked for is deleted or never existed."""


class Studio:
    """The API of the server at `url`, with any kind of key."""

    def __init__(self, url: str, api_key: str, transport: httpx.BaseTransport | None = None) -> None:
        self.url = url.rstrip("/")
        self.clock = datetime.now(UTC)
        """The server's time at its last answer."""
        self._api_key, self._authorization = api_key, ""
        # Label Studio's own server answers a reused connection several times slower. HTTPS means a proxy is in front.
        headers = {"Connection": "close"} if url.startswith("http:") else {}
        try:
            if not transport and is_loopback(url):
                # Given a transport, the client ignores HTTP_PROXY. Plain HTTP is spared loading the certificates.
                transport = httpx.HTTPTransport(verify=not url.startswith("http:"))
            self._http = httpx.Client(transport=transport, timeout=TIMEOUT, headers=headers)
        except OSError as error:
            raise TempuraError(f"The trusted certificates cannot be read ({error.strerror}). {_TRUST}") from None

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
        return retrying(lambda: self._call("GET", path, None, params))

    def post(self, path: str, body: Any, idempotent: bool = False, **params: Any) -> Any:
        return retrying(lambda: self._call("POST", path, body, params), idempotent)

    def post_once(self, path: str, body: Any) -> Any:
        """Sent once, for the same reason as `patch`."""
        return self._call("POST", path, body, {})

    def patch(self, path: str, body: Any) -> Any:
        """Sent once, since a person may change what `body` was built from while we wait.

        Pass the read and this write together to `retrying`, so that both are repeated after a rate limit.
        """
        return self._call("PATCH", path, body, {})

    def delete(self, path: str) -> None:
        """Deleting what is already gone succeeds."""
        with suppress(GoneError):
            retrying(lambda: self._call("DELETE", path, None, {}))

    def not_label_studio(self, status: int = 0) -> StudioError:
        message = f"{self.url} does not answer as Label Studio does. Check LABEL_STUDIO_URL, and the server."
        return StudioError(message, status)

    def _call(self, method: str, path: str, body: Any, params: Json) -> Any:
        started = time.monotonic()
        response = self._send(method, path, body, params, self._authorization or self._authorize())
        if response.status_code == 401:  # an access token lasts five minutes
            response = self._send(method, path, body, params, self._authorize())
        if method != "GET":
            took = time.monotonic() - started
            time.sleep(took if took > SLOW_WRITE else took / 10)
        return self._read(response)

    def _authorize(self) -> str:
        """A personal token is exchanged for an access token. Legacy and service accounts' tokens go as they are."""
        claims = _jwt_claims(self._api_key)
        if claims.get("token_type") != "refresh":
            self._authorization = f"{'Bearer' if claims else 'Token'} {self._api_key}"
        else:
            response = self._send("POST", "token/refresh/", {"refresh": self._api_key}, {})
            if response.status_code in (400, 403):
                raise self._refused_key()
            try:
                self._authorization = f"Bearer {self._read(response)['access']}"
            except (GoneError, KeyError, TypeError):
                raise self.not_label_studio() from None
        return self._authorization

    def _send(self, method: str, path: str, body: Any, params: Json, authorization: str = "") -> httpx.Response:
        headers = {"Authorization": authorization} if authorization else {}
        try:
            return self._http.request(method, f"{self.url}/api/{path}", json=body, params=params, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                cause = str(error).partition("verify failed: ")[2].partition(" (_ssl")[0].rstrip(".")
                raise StudioError(f"The certificate of {self.url} is not trusted ({cause}). {_TRUST}") from None
            raise StudioError(
                f"Label Studio does not answer at {self.url} ({type(error).__name__}). "
                "Start it, or correct LABEL_STUDIO_URL.",
                transient=isinstance(error, httpx.ReadError | httpx.RemoteProtocolError),
            ) from None

    def _read(self, response: httpx.Response) -> Any:
        if not response.is_success:
            raise self._failure(response)
        try:
            if "date" in response.headers:
                self.clock = parsedate_to_datetime(response.headers["date"])
            return response.json() if response.content else None
        except ValueError:
            raise self.not_label_studio() from None

    def _failure(self, response: httpx.Response) -> StudioError:
        status, request = response.status_code, response.request
        if status == 401:
            return self._refused_key(legacy_is_off="legacy token authentication" in response.text)
        if status == 429:
            return StudioError("Label Studio limits the rate of calls (429).", 429, wait=retry_after(response.headers))
        # Label Studio answers in JSON. Any other 404 may be a proxy's, and does not show that something was deleted.
        if response.is_redirect or (status == 404 and "json" not in response.headers.get("content-type", "")):
            return self.not_label_studio(status)
        remedy = "Try again; its log has the cause." if status >= 500 else "Check the project in Label Studio."
        call = f"{request.method} {request.url.path}"
        message = f"Label Studio answered {status} to {call} ({_detail(response)}). {remedy}"
        kind = GoneError if status == 404 else StudioError
        return kind(message, status, transient=status >= 500 and UNKNOWN_ACTION not in message)

    def _refused_key(self, legacy_is_off: bool = False) -> StudioError:
        cause = "has legacy tokens turned off" if legacy_is_off else "refused the key"
        return StudioError(
            f"Label Studio at {self.url} {cause}. "
            "Set LABEL_STUDIO_API_KEY to a personal access token from its Account & Settings page.",
            401,
        )


def is_loopback(url: str) -> bool:
    """Whether an address names this machine, which a proxy could not reach."""
    try:
        host = httpx.URL(url).host
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except (httpx.InvalidURL, ValueError):
        return False


def _jwt_claims(key: str) -> Json:
    """Empty for a key that is not a JSON Web Token."""
    try:
        return dict(json.loads(base64.urlsafe_b64decode(key.split(".")[1] + "==")))
    except (IndexError, TypeError, ValueError):
        return {}


def _detail(response: httpx.Response) -> str:
    try:
        body = response.json()
        detail = body.get("validation_errors") or body["detail"]
    except (ValueError, KeyError, AttributeError):
        return response.reason_phrase
    return " ".join(str(detail).split())[:200]
