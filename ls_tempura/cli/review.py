"""Commands that give verdicts."""

import sys
from pathlib import Path

import click

from ls_tempura.cli.analysing import opened
from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import format_option, note, print_table
from ls_tempura.corpus.text import quoted
from ls_tempura.review.actions import Action
from ls_tempura.settings import Settings

source_argument = click.argument("name", metavar="SOURCE")
ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
reviewer_option = click.option(
    "--reviewer", default="", metavar="NAME", help="Who decides.  [default: TEMPURA_REVIEWER, or your login]"
)
together_option = click.option(
    "--together", is_flag=True, help="Answer for all the queries that `flags` lists as one item with each."
)
remove_option = click.option("--remove", is_flag=True, help="Lift it again.")


@click.command()
@source_argument
@ids_argument
@together_option
@click.option("--label", help="The right label, if it is not the suggestion.")
@reviewer_option
@source_options
def accept(
    name: str, ids: tuple[str, ...], together: bool, label: str | None, reviewer: str, settings: Settings
) -> None:
    """Give queries their suggested label. In a project, this changes the annotations.

    Example: ls-tempura accept project:7 1042 --label card_arrival
    """
    with opened(name, settings) as source:
        action = source.accept(source.together(ids) if together else ids, label, reviewer)
    _report(action)


@click.command()
@source_argument
@ids_argument
@together_option
@click.option("--finding", is_flag=True, help="The id is that of a finding, which is then never listed again.")
@reviewer_option
@source_options
def dismiss(name: str, ids: tuple[str, ...], together: bool, finding: bool, reviewer: str, settings: Settings) -> None:
    """Keep queries' labels. They are not flagged again until their text or label changes.

    Example: ls-tempura dismiss queries.csv 17 18
    """
    if finding and (together or len(ids) > 1):
        raise click.UsageError("--finding takes one id, and no --together.")
    with opened(name, settings) as source:
        if finding:
            action = source.dismiss_finding(ids[0], reviewer)
        else:
            action = source.dismiss(source.together(ids) if together else ids, reviewer)
    _report(action)


@click.command()
@source_argument
@ids_argument
@together_option
@click.option("--note", "remark", default="", help="Why, or what to check.")
@reviewer_option
@source_options
def defer(name: str, ids: tuple[str, ...], together: bool, remark: str, reviewer: str, settings: Settings) -> None:
    """Put flags off for later.

    Example: ls-tempura defer project:7 1042 --note 'ask the cards team'
    """
    with opened(name, settings) as source:
        action = source.defer(source.together(ids) if together else ids, remark, reviewer)
    _report(action)


@click.command()
@source_argument
@click.argument("labels", metavar="LABEL LABEL", nargs=2)
@remove_option
@reviewer_option
@source_options
def mute(name: str, labels: tuple[str, str], remove: bool, reviewer: str, settings: Settings) -> None:
    """Stop flags between two labels that are known to overlap.

    Example: ls-tempura mute project:7 card_arrival card_delivery_estimate
    """
    with opened(name, settings) as source:
        action = (source.unmute if remove else source.mute)(*labels, reviewer)
    _report(action)


@click.command()
@source_argument
@click.option("--pattern", default="", help="The queries that match it.")
@click.option("--where", default="", metavar="COLUMN=VALUE", help="The queries with this value in a data column.")
@click.option("--ground-truth", is_flag=True, help="The tasks with an annotation marked as ground truth.")
@remove_option
@reviewer_option
@source_options
def protect(
    name: str, pattern: str, where: str, ground_truth: bool, remove: bool, reviewer: str, settings: Settings
) -> None:
    """Trust the labels of a gold set, and never flag them.

    Example: ls-tempura protect project:7 --where split=test
    """
    with opened(name, settings) as source:
        action = (source.unprotect if remove else source.protect)(pattern, where, ground_truth, reviewer)
    _report(action)


@click.command()
@source_argument
@click.argument("old")
@click.argument("new")
@reviewer_option
@source_options
def rename(name: str, old: str, new: str, reviewer: str, settings: Settings) -> None:
    """Make verdicts and diagnostic sets follow a label that you renamed. No annotation is changed.

    Example: ls-tempura rename queries.csv card_arrival card_delivery
    """
    with opened(name, settings) as source:
        action = source.rename(old, new, reviewer)
    _report(action)


@click.command()
@source_argument
@click.option("--action", type=int, metavar="N", help="This action of `history`, in place of the last.")
@click.option("--reviewer", metavar="NAME", help="The last action of this reviewer.")
@source_options
def undo(name: str, action: int | None, reviewer: str | None, settings: Settings) -> None:
    """Revert the last action: a verdict, a mute, a protection or a rename. At a terminal, another's is asked about.

    Example: ls-tempura undo project:7
    """

    def confirm(last: Action) -> bool:
        question = f"Action {last.id} is by {quoted(last.reviewer)}: {quoted(last.summary)}. Undo it?"
        return not sys.stdin.isatty() or click.confirm(question, err=True)

    with opened(name, settings) as source:
        undone = source.undo(action, reviewer, confirm=confirm)
    _report(undone)


@click.command()
@source_argument
@click.option("--take-over", type=Path, metavar="FILE", help="First move here the verdicts of a file's earlier path.")
@format_option
@source_options
def history(name: str, take_over: Path | None, format: str, settings: Settings) -> None:
    """List what reviewers did and what became of it, newest first.

    Example: ls-tempura history project:7
    """
    with opened(name, settings) as source:
        if take_over:
            note(f"Actions taken over from {take_over}: {source.take_over(take_over):,}.")
        table = source.history()
    print_table(table, format, brief=["action", "at", "reviewer", "summary", "state", "undone_by"])


def _report(action: Action) -> None:
    note(f"{'Undone: ' if action.undone else ''}{action.summary}.")
