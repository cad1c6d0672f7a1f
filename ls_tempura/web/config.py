"""The server's settings, and the rules that keep a careless one from opening it to others."""

import ipaddress
import logging
import os
import re
import secrets
from dataclasses import dataclass, field
from typing import Self

from ls_tempura.corpus.text import printable
from ls_tempura.errors import TempuraError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 9090


@dataclass(frozen=True)
class ServerConfig:
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    """Opens the site and the JSON API."""
    credentials: tuple[str, str] | None = field(default=None, repr=False)
    """The user and password that guard the backend routes."""
    names: tuple[str, ...] = ()
    """Host names that the site answers to, beside localhost and IP addresses."""
    endpoints: tuple[str, ...] = field(default=(), repr=False)
    backends: tuple[str, ...] = field(default=(), repr=False)
    """The addresses of the user's models. A page can run a diagnostic set against these, and no others."""

    def __post_init__(self) -> None:
        if not self.credentials and not is_loopback(self.host):
            raise TempuraError(
                f"Listening on {self.host!r} would open the ML backend to other machines. "
                "Set BASIC_AUTH_USER and BASIC_AUTH_PASS, or listen on 127.0.0.1."
            )
        if not re.fullmatch(r"[!-~]{8,}", self.token):
            raise TempuraError("TEMPURA_TOKEN is too weak. Use 8 or more ASCII characters with no space, or unset it.")

    @classmethod
    def from_environment(cls, host: str = DEFAULT_HOST, port: int = DEFAULT_PORT) -> Self:
        return cls(
            host,
            port,
            os.environ.get("TEMPURA_TOKEN") or secrets.token_urlsafe(24),
            backend_credentials(),
            tuple(os.environ.get("TEMPURA_ALLOWED_HOSTS", "").lower().replace(",", " ").split()),
        )

    @property
    def models(self) -> tuple[str, ...]:
        return *self.endpoints, *self.backends

    def answers_to(self, name: str) -> bool:
        """Guards against DNS rebinding: only listed host names and IP addresses are answered."""
        return name in ("localhost", "host.docker.internal", self.host.lower(), *self.names) or bool(_address(name))


def backend_credentials() -> tuple[str, str] | None:
    user, password = os.environ.get("BASIC_AUTH_USER", ""), os.environ.get("BASIC_AUTH_PASS", "")
    if bool(user) != bool(password):
        raise TempuraError("Only one of BASIC_AUTH_USER and BASIC_AUTH_PASS is set. Set both, or neither.")
    return (user, password) if user else None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class _OneLineFormatter(logging.Formatter):
    """Messages quote templates and labels, which must not steer a terminal or pass for lines of the log."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def start_logging() -> None:
    """Log to stderr. LOG_LEVEL governs our own lines only, since libraries log whole requests when debugging."""
    level = (os.environ.get("LOG_LEVEL") or "INFO").upper()
    if level not in logging.getLevelNamesMapping():
        raise TempuraError(f"LOG_LEVEL is {level!r}. Use DEBUG, INFO, WARNING or ERROR.")
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLineFormatter("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("ls_tempura").setLevel(level)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits for a thread
