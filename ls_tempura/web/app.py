"""The application factory."""

from flask import Flask, jsonify, render_template, request
from flask.json.provider import DefaultJSONProvider
from werkzeug import Response
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable

from ls_tempura.errors import TempuraError
from ls_tempura.live.follower import NotReadyError
from ls_tempura.live.registry import LiveSources
from ls_tempura.templates.syntax import PatternError
from ls_tempura.web import access, api, backend, pages
from ls_tempura.web.config import ServerConfig

MAX_REQUEST_BYTES = 64 * 2**20


class _OrderedJSON(DefaultJSONProvider):
    sort_keys = False


def create_app(sources: LiveSources, config: ServerConfig) -> Flask:
    app = Flask(__name__)
    app.json = _OrderedJSON(app)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.policies["json.dumps_kwargs"] = {}  # keys stay in the API's order, as pages compare the two
    app.extensions["tempura"] = sources
    app.config.update(
        TEMPURA=config,
        SECRET_KEY=config.token,
        SESSION_COOKIE_NAME=f"tempura-{config.port}",  # browsers share cookies between ports
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
    )
    for blueprint in backend.bp, api.bp, pages.bp:
        app.register_blueprint(blueprint)
    app.after_request(access.add_headers)
    app.register_error_handler(HTTPException, _explain)
    app.register_error_handler(TempuraError, lambda error: _explain(BadRequest(str(error))))
    app.register_error_handler(PatternError, lambda error: (jsonify(error=str(error), at=error.at), 400))
    app.register_error_handler(NotReadyError, lambda error: _explain(ServiceUnavailable(str(error), retry_after=1)))
    return app


def _explain(error: HTTPException) -> Response:
    """One sentence: as a page for a browser, and as JSON for a program."""
    wants_page = "text/html" in request.accept_mimetypes.values() and not request.path.startswith("/api/")
    body = render_template("error.html", error=error) if wants_page else jsonify(error=error.description).get_data()
    response = Response(body, error.code, error.get_headers())
    response.mimetype = "text/html" if wants_page else "application/json"
    return response
