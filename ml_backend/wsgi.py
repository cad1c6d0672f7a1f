"""The WSGI entry, for any server that runs one process: `waitress-serve --port 9090 wsgi:app`."""

import atexit
import os

from ls_tempura.live.registry import LiveSources
from ls_tempura.web.app import create_app
from ls_tempura.web.config import ServerConfig, start_logging

start_logging()
if not os.environ.get("TEMPURA_TOKEN"):
    raise SystemExit("TEMPURA_TOKEN is not set. Set it to a secret that will open the site.")
config = ServerConfig.from_environment()
sources = LiveSources()
atexit.register(sources.close)
sources.recall()
app = create_app(sources, config)
