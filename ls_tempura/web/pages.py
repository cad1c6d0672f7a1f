"""The site's pages. Each names its `twin`, the address of the same data as JSON."""

from flask import Blueprint, render_template, request, url_for

from ls_tempura.web.access import require_site_access
from ls_tempura.web.api.review import FLAG_FILTERS
from ls_tempura.web.api.sources import describe, index
from ls_tempura.web.context import source_named
from ls_tempura.web.requests import optional

bp = Blueprint("pages", __name__)
bp.before_request(require_site_access)


@bp.get("/")
def home() -> str:
    return render_template("home.html", twin=url_for("api.sources.index"), **index())


@bp.get("/sources/<slug>/review")
def review(slug: str) -> str:
    filters = {name: request.args.getlist(name) for name in (*FLAG_FILTERS, "annotator", "deferred", "q")}
    twin = url_for("api.review.flags", slug=slug, **filters)  # type: ignore[arg-type]
    source = describe(source_named(slug))
    return render_template("review.html", twin=twin, source=source, deferred=optional("deferred", False))
