"""What a view finds on the running application."""

from typing import cast

from flask import abort, current_app

from ls_tempura.live.follower import LiveSource
from ls_tempura.live.registry import LiveSources
from ls_tempura.web.config import ServerConfig


def config() -> ServerConfig:
    return cast(ServerConfig, current_app.config["TEMPURA"])


def sources() -> LiveSources:
    return cast(LiveSources, current_app.extensions["tempura"])


def source_named(slug: str) -> LiveSource:
    """A source that is being served. A request can never open another."""
    return sources().get(slug) or abort(404, "There is no such source. The home page lists them.")
