"""The site's pages. Each has a `twin` route in the API, which gives its main list as JSON for the same parameters."""

from typing import NamedTuple

from flask import Blueprint, Response, abort, render_template, url_for

from ls_tempura.sources.reporting import report_job
from ls_tempura.web.access import require_site_access
from ls_tempura.web.api.sources import describe
from ls_tempura.web.api.tables import download
from ls_tempura.web.context import source_named, sources
from ls_tempura.web.requests import optional

bp = Blueprint("pages", __name__)
bp.before_request(require_site_access)

_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


class Page(NamedTuple):
    title: str
    twin: str
    section: str
    """The page that stands for it in the top bar."""


PAGES = {
    "summary": Page("Summary", "api.sources.status", "summary"),
    "review": Page("Review", "api.review.flags", "review"),
    "history": Page("History", "api.review.history", "review"),
    "inbox": Page("Inbox", "api.inbox.queries", "inbox"),
    "templates": Page("Templates", "api.templates.overview", "templates"),
    "clusters": Page("Clusters", "api.clusters.subclusters", "clusters"),
    "findings": Page("Findings", "api.findings.findings", "findings"),
    "labels": Page("Labels", "api.findings.health", "findings"),
    "confusions": Page("Confusions", "api.findings.confusions", "findings"),
    "diagnostics": Page("Diagnostics", "api.diagnostics.index", "diagnostics"),
    "compare": Page("Compare", "api.diagnostics.compare", "diagnostics"),
}


@bp.get("/")
def home() -> str:
    return render_template("home.html", name="home", title="Sources", twin=url_for("api.sources.index"))


@bp.get("/sources/<slug>/report")
def report(slug: str) -> Response:
    """The page that `ls-tempura report` writes, with every verdict so far."""
    live = source_named(slug)
    page = sources().jobs.run(report_job(live.origin, live.ready().analysis)).encode(errors="replace")
    if optional("download", False):
        return download("report.html", page)
    return Response(page, headers={"Content-Security-Policy": _REPORT_POLICY})


@bp.get("/sources/<slug>/", defaults={"name": "summary"})
@bp.get("/sources/<slug>/<name>")
def of_source(slug: str, name: str) -> str:
    page = PAGES.get(name) or abort(404, "There is no such page. The top bar lists those of a source.")
    return render_template(
        f"{name}.html",
        name=name,
        title=page.title,
        twin=url_for(page.twin, slug=slug),
        pages=PAGES,
        source=describe(source_named(slug)),
        others=[describe(live) for live in sources().all() if live.slug != slug],
    )
