"""The `serve` command, and the parts of it that `demo` shares."""

import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NoReturn

import click

from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import note, progress_bars
from ls_tempura.errors import TempuraError
from ls_tempura.live.follower import LiveSource
from ls_tempura.live.registry import LiveSources
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import open_origin
from ls_tempura.web.config import DEFAULT_HOST, DEFAULT_PORT, ServerConfig, start_logging
from ls_tempura.web.server import listen, serving

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, envvar="PORT", metavar="N"
)


@click.command()
@click.argument("names", metavar="[SOURCE]...", nargs=-1)
@port_option
@click.option("--host", default=DEFAULT_HOST, show_default=True, help="Other than loopback needs BASIC_AUTH_*.")
@click.option("--prelabel", is_flag=True, envvar="TEMPURA_PRELABEL", help="Also suggest labels for new tasks.")
@click.option("--endpoint", "endpoints", multiple=True, metavar="URL", help="A model to run diagnostic sets against.")
@click.option("--backend", "backends", multiple=True, metavar="URL", help="The same, for a Label Studio ML backend.")
@source_options
def serve(
    names: tuple[str, ...],
    port: int,
    host: str,
    prelabel: bool,
    endpoints: tuple[str, ...],
    backends: tuple[str, ...],
    settings: Settings,
) -> None:
    """Serve the ML backend and the site, and keep projects in sync.

    A project named here is followed by polling. Any other is followed once this server's address is added under its
    Settings > Model.

    Example: ls-tempura serve project:1 queries.csv
    """
    start_logging()
    config = replace(ServerConfig.from_environment(host, port), endpoints=endpoints, backends=backends)
    named = [open_origin(name, settings) for name in names]
    for source in named:
        source.check()  # a wrong path, key or config fails here, before anything starts
    with until_interrupted(), listen(host, port) as listener, closing(LiveSources(settings, prelabel)) as sources:
        followed = [sources.follow(source) for source in named]
        with serving(sources, config, listener) as address, finishing_verdicts(sources):
            sources.recall()
            click.echo(f"Site:        {site_link(address, config)}\nML backend:  {address}")
            await_first_round(followed)
            wait_forever()


def site_link(address: str, config: ServerConfig) -> str:
    """A token that the user chose stays out of logs."""
    return (
        f"{address}/ (opened by TEMPURA_TOKEN)"
        if os.environ.get("TEMPURA_TOKEN")
        else f"{address}/?token={config.token}"
    )


def await_first_round(followed: Sequence[LiveSource]) -> None:
    """Show progress until each source has been analysed and pushed. One that cannot be analysed is bad input."""
    for live in followed:
        with progress_bars() as progress:
            while not live.first_round.wait(0.1):
                if step := live.step:
                    progress(*step)
        if live.needs_control:  # it can be picked on the site
            continue
        if live.snapshot is None:
            raise TempuraError(live.error)
        counts = live.snapshot.counts
        note(f"{live.title}: {counts['queries']:,} queries, {counts['flags']:,} flagged.")


def wait_forever() -> NoReturn:
    """Sleep in short steps, since a signal that another thread receives does not wake this one."""
    while signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        time.sleep(0.2)
    raise KeyboardInterrupt  # `until_interrupted` raised one in a finaliser, which swallowed it


@contextmanager
def finishing_verdicts(sources: LiveSources) -> Iterator[None]:
    """When the block ends, wait for the verdicts that are being saved. Another Ctrl-C cuts that short."""
    try:
        yield
    finally:
        if unfinished := sources.submissions.unfinished:
            handler = signal.signal(signal.SIGINT, signal.default_int_handler)
            try:
                note(f"Waiting for the verdicts that are being saved ({unfinished:,}). Ctrl-C stops without them.")
                sources.submissions.close()
            except KeyboardInterrupt:
                note("Did not wait. History shows what was saved, and the review page sends the rest next time.")
            finally:
                signal.signal(signal.SIGINT, handler)


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Make Ctrl-C, SIGTERM and a closed terminal unwind the block. Further signals do not cut that short."""
    signals = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

    def interrupt(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    before = {number: signal.getsignal(number) for number in signals}
    for number in signals:
        if (number.name, before[number]) != ("SIGHUP", signal.SIG_IGN):  # as under nohup
            signal.signal(number, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        note("Stopped.")
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
