"""The JSON API. Its views only choose, page and serialise what an analysis or a source gives."""

from flask import Blueprint

from ls_tempura.web.access import require_site_access
from ls_tempura.web.api import clusters, diagnostics, findings, inbox, review, sources, templates

bp = Blueprint("api", __name__, url_prefix="/api")
bp.before_request(require_site_access)
bp.register_blueprint(sources.bp)
for _area in review, inbox, templates, clusters, findings, diagnostics:
    bp.register_blueprint(_area.bp, url_prefix="/sources/<slug>")
