"""The `demo` command."""

import os
from contextlib import ExitStack, closing
from pathlib import Path

import click

from ls_tempura.cli.output import progress_bars
from ls_tempura.cli.serve import (
    await_first_round,
    finishing_verdicts,
    port_option,
    site_link,
    until_interrupted,
    wait_forever,
)
from ls_tempura.corpus.saving import write_file
from ls_tempura.demo.sample import sample_file, sample_project
from ls_tempura.live.follower import LiveSource
from ls_tempura.live.registry import LiveSources
from ls_tempura.paths import home
from ls_tempura.settings import Settings
from ls_tempura.sources.file import FileOrigin
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.studio.local import LocalStudio
from ls_tempura.studio.project import Project
from ls_tempura.web.config import ServerConfig, start_logging
from ls_tempura.web.server import listen, serving


@click.command()
@port_option
@click.option(
    "--studio-port", type=click.IntRange(1, 65535), metavar="N", help="By default, the last run's or a free one."
)
@click.option("--no-studio", is_flag=True, help="Serve the sample as a file, with no Label Studio.")
def demo(port: int, studio_port: int | None, no_studio: bool) -> None:
    """Run a local Label Studio with a sample project, connected to ls-tempura.

    The first run installs Label Studio into an environment of its own. Later runs keep your changes.
    """
    for name in "LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY":  # the user's own server is never called
        os.environ.pop(name, None)
    start_logging()
    config = ServerConfig.from_environment(port=port)
    folder = home() / "demo"
    folder.mkdir(exist_ok=True)
    with until_interrupted(), listen(config.host, port) as listener, ExitStack() as running:
        studio = None if no_studio else _start_studio(folder, studio_port, running)
        sources = running.enter_context(closing(LiveSources()))
        address = running.enter_context(serving(sources, config, listener))
        running.enter_context(finishing_verdicts(sources))
        lines = [f"ls-tempura:    {site_link(address, config)}"]
        if studio:
            with progress_bars() as progress:
                progress("Loading the sample", 0, 0)
                project = ProjectOrigin(Project(studio.client(), sample_project(studio.client())), Settings())
                project.publisher.connect(address, config.credentials, alongside=True)
            live: LiveSource = sources.adopt(project.project.id)
            lines += [f"Label Studio:  {project.url}", f"Log in as:     {studio.username}  {studio.password}"]
        else:
            live = sources.follow(FileOrigin(sample_file(folder), Settings()))
        sources.recall()
        await_first_round([live])
        click.echo("\n".join(["", *lines, "", "Ctrl-C stops the demo."]))
        wait_forever()


def _start_studio(folder: Path, port: int | None, running: ExitStack) -> LocalStudio:
    """The port is kept between runs, since links and the registered backend hold it."""
    last_port = folder / "port"
    studio = LocalStudio(folder / "label-studio", port or (int(last_port.read_text()) if last_port.exists() else 0))
    with progress_bars() as progress:
        running.enter_context(studio.running(progress))
    write_file(last_port, str(studio.port))
    os.environ.update(studio.environment)
    return studio
