"""The `ls-tempura` command."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Any

import click

from ls_tempura.errors import TempuraError

COMMANDS = {
    "Start": {
        "demo": ("demo", "Run a local Label Studio with a sample project."),
        "serve": ("serve", "Serve the ML backend and the site, and keep projects in sync."),
        "fetch": ("fetch", "Download the models now, for use with no network."),
    },
    "Explore": {
        "templates": ("templates", "List the templates that sum up a source."),
        "match": ("templates", "List the queries that match a pattern."),
        "stats": ("templates", "Show a pattern's labels, predictions and slot words."),
        "traverse": ("templates", "List a template's parents, children and siblings."),
        "forms": ("templates", "Show every form of each unit of a query."),
        "families": ("templates", "Propose patterns that join templates of one meaning."),
        "patterns": ("templates", "List, save or forget named patterns."),
        "clusters": ("clusters", "Browse, search and compare dependency clusters."),
    },
    "Review": {
        "flags": ("audit", "List the labels that look wrong, likeliest first."),
        "findings": ("audit", "List weak labels, and what is wrong with whole groups."),
        "accept": ("review", "Apply the suggestion, or another label."),
        "inbox": ("label", "List the unlabelled queries in batches, or those to label next."),
        "label": ("label", "Label a batch or a pattern; merge, split or add labels."),
        "dismiss": ("review", "Keep a flagged label, or dismiss a finding."),
        "defer": ("review", "Put a flag off, with a note."),
        "undo": ("review", "Revert the last action."),
        "history": ("review", "List what reviewers did."),
        "mute": ("review", "Stop flags between two labels that overlap."),
        "protect": ("review", "Never flag a gold set."),
        "rename": ("review", "Make verdicts follow a renamed label."),
        "export": ("export", "Write out the corrected data, the fixes, or a guideline."),
        "report": ("report", "Write a page on the data, its fixes and their effect."),
    },
    "Test": {
        "diagnose": ("diagnose", "Build, run and send diagnostic sets."),
        "split": ("datasets", "Split into train and test with no template on both sides."),
        "compare": ("datasets", "List how two sources differ, and what leaks between them."),
        "augment": ("datasets", "Propose queries for missing wordings and thin labels."),
        "check": ("datasets", "Fail when a file has flags that are not in its baseline."),
    },
    "Label Studio": {
        "connect": ("studio", "Register the ML backend in a project."),
        "sync": ("studio", "Pull, analyse and push once."),
        "tab": ("studio", "Add a tab of a pattern, a cluster, or what to label next."),
        "disconnect": ("studio", "Take back what was added to a project."),
        "doctor": ("studio", "Find what keeps ls-tempura from working, and say the remedy."),
    },
}
"""For each command, its module and summary. A module is imported only when its command runs."""

_MODULES = {name: module for section in COMMANDS.values() for name, (module, _) in section.items()}


class BadInput(click.ClickException):
    exit_code = 2


class LazyGroup(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a program. Short commands collect garbage less often, since that only slows their imports."""
        if sys.argv[1:2] not in (["serve"], ["demo"]):
            gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name, summary) for name, (_, summary) in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TempuraError as error:
            raise BadInput(str(error)) from error
        except UnicodeEncodeError as error:
            raise BadInput(f"Cannot encode {error.object[:80]!a}. Type it again, in a UTF-8 terminal.") from error
        except click.UsageError as error:
            command = (error.ctx or ctx).command_path
            raise BadInput(f"{error.format_message()} See `{command} --help`.") from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ls-tempura")
def main() -> None:
    """Group queries by their templates, and find and fix the labels that break them.

    SOURCE is a file, project:ID, or a project's address pasted from the browser.
    """
