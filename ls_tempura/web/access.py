"""Who may do what: basic auth for the backend, the token for the site, and guards against other sites."""

import secrets
from urllib.parse import urlencode, urlsplit

from flask import abort, redirect, request, session
from werkzeug import Response
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from ls_tempura.web.config import is_loopback
from ls_tempura.web.context import config

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def require_backend_access() -> None:
    """Ask for the backend's credentials; with none set, admit only this machine."""
    credentials = config().credentials
    if credentials is None:
        _check_host()
        if not is_loopback(request.remote_addr or ""):
            abort(403, "The ML backend has no credentials. Set BASIC_AUTH_USER and BASIC_AUTH_PASS on ls-tempura.")
        return
    given = request.authorization
    if not (given and given.type == "basic" and _same(f"{given.username}:{given.password}", ":".join(credentials))):
        raise Unauthorized(
            "The user or password is wrong. Give the model Basic Authentication in Label Studio's settings.",
            www_authenticate=WWWAuthenticate("basic", {"realm": "ls-tempura"}),
        )


def require_site_access() -> Response | None:
    """Admit the token as Bearer, or a browser that has opened the link with the token."""
    _check_host()
    given = request.authorization
    if given and given.type == "bearer" and _same(given.token or "", config().token):
        return None
    reading = request.method in ("GET", "HEAD")
    if reading and _same(request.args.get("token", ""), config().token):
        return _sign_in()
    if "csrf" not in session:
        raise Unauthorized("The token is missing or wrong. Open the link that ls-tempura printed when it started.")
    if _is_from_elsewhere() or not (reading or _same(request.headers.get("X-CSRF-Token", ""), session["csrf"])):
        abort(403, "This request did not come from a page of this site. Reload the page.")
    return None


def add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _sign_in() -> Response:
    """Trade the token for a cookie, and take it out of the address."""
    session.setdefault("csrf", secrets.token_urlsafe(24))
    rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
    return redirect(request.script_root + request.path + (f"?{rest}" if rest else ""))


def _is_from_elsewhere() -> bool:
    """Whether this is a cross-site request other than a link. Browsers send our cookie from other ports too."""
    opens_page = request.headers.get("Sec-Fetch-Dest") == "document" and request.blueprint == "pages"
    return request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site") and not opens_page


def _check_host() -> None:
    if not config().answers_to(urlsplit(f"//{request.host}").hostname or ""):
        abort(400, "This server does not answer to that host name. Add the name to TEMPURA_ALLOWED_HOSTS.")


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
