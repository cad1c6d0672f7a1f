"""The application under waitress."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Thread
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from ls_tempura.errors import TempuraError
from ls_tempura.live.registry import LiveSources
from ls_tempura.processes import share_one_heap
from ls_tempura.web.app import MAX_REQUEST_BYTES, create_app
from ls_tempura.web.config import ServerConfig

THREADS = 16


def listen(host: str, port: int) -> socket.socket:
    """Take the port. Port 0 is any free one."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise TempuraError(
                f"Port {port} is in use. Stop what listens there, or pick another with --port."
            ) from error
        raise TempuraError(f"Cannot listen on {host}:{port} ({error.strerror}). Check --host and --port.") from error


@contextmanager
def serving(sources: LiveSources, config: ServerConfig, listener: socket.socket) -> Iterator[str]:
    """Answer requests in the background, and yield the address at which this machine reaches the server."""
    config = replace(config, port=listener.getsockname()[1])
    share_one_heap()
    channels: dict[int, Any] = {}
    server: Any = create_server(
        create_app(sources, config),
        map=channels,
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=MAX_REQUEST_BYTES,
        asyncore_use_poll=True,
    )
    thread = Thread(target=server.run, name="server", daemon=True)
    thread.start()
    host = "localhost" if config.host in ("0.0.0.0", "::") else config.host
    try:
        yield f"http://[{host}]:{config.port}" if ":" in host else f"http://{host}:{config.port}"
    finally:
        sources.submissions.close()  # pages still get their receipts meanwhile
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join()
