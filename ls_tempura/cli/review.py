"""Commands that give verdicts."""

import click
import pandas as pd

from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import format_option, note, print_table, progress_bars
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import Action, Choice, GoldSet, Source, open_source

source_argument = click.argument("name", metavar="SOURCE")
ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
reviewer_option = click.option(
    "--reviewer", default="", envvar="TEMPURA_REVIEWER", metavar="NAME", help="Who decides.  [default: your login]"
)
remove_option = click.option("--remove", is_flag=True, help="Lift it again.")


@click.command()
@source_argument
@ids_argument
@click.option("--label", help="The right label, if it is not the suggestion.")
@reviewer_option
@source_options
def accept(name: str, ids: tuple[str, ...], label: str | None, reviewer: str, settings: Settings) -> None:
    """Give queries their suggested label. In a project, this changes the annotations.

    Example: ls-tempura accept project:7 1042 --label card_arrival
    """
    source = open_source(name, settings)
    if label is not None:
        choices = [choice._replace(new_label=label) for choice in _choices(_read(source), ids)]
    else:
        with progress_bars() as progress:
            analysis = source.analysis(progress)
            choices = _choices(analysis.corpus, ids)
            suggestions = analysis.flags().set_index("id")["suggestion"]
        if missing := [id for id in ids if not suggestions.get(id)]:
            raise TempuraError(f"Query {missing[0]} has no suggestion. Name its label with --label.")
        choices = [choice._replace(new_label=suggestions[choice.id]) for choice in choices]
    _report(source.accept(choices, reviewer))


@click.command()
@source_argument
@ids_argument
@reviewer_option
@source_options
def dismiss(name: str, ids: tuple[str, ...], reviewer: str, settings: Settings) -> None:
    """Keep queries' labels. They are not flagged again until their text or label changes.

    Example: ls-tempura dismiss queries.csv 17 18
    """
    source = open_source(name, settings)
    _report(source.dismiss(_choices(_read(source), ids), reviewer))


@click.command()
@source_argument
@ids_argument
@click.option("--note", "remark", default="", help="Why, or what to check.")
@reviewer_option
@source_options
def defer(name: str, ids: tuple[str, ...], remark: str, reviewer: str, settings: Settings) -> None:
    """Put flags off for later.

    Example: ls-tempura defer project:7 1042 --note 'ask the cards team'
    """
    source = open_source(name, settings)
    _report(source.defer(_choices(_read(source), ids), remark, reviewer))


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
    source = open_source(name, settings)
    _report(source.unmute(*labels) if remove else source.mute(*labels, reviewer))


@click.command()
@source_argument
@click.option("--pattern", help="The queries that match it.")
@click.option("--where", metavar="COLUMN=VALUE", help="The queries with this value in a data column.")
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
    if sum(map(bool, (pattern, where, ground_truth))) != 1:
        raise TempuraError("A gold set has one filter. Give --pattern, --where or --ground-truth.")
    if where:
        column, equals, value = where.partition("=")
        if not (column and equals):
            raise TempuraError(f"{where!r} is not a filter. Write --where COLUMN=VALUE.")
        gold = GoldSet("column", value, column)
    else:
        gold = GoldSet("pattern", pattern) if pattern else GoldSet("ground_truth")
    source = open_source(name, settings)
    _report(source.unprotect(gold) if remove else source.protect(gold, reviewer))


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
    _report(open_source(name, settings).rename(old, new, reviewer))


@click.command()
@source_argument
@click.option("--action", type=int, metavar="N", help="This action of `history`, in place of the last.")
@click.option("--reviewer", metavar="NAME", help="The last action of this reviewer.")
@source_options
def undo(name: str, action: int | None, reviewer: str | None, settings: Settings) -> None:
    """Revert the last action: a verdict, a mute, a protection or a rename.

    Example: ls-tempura undo project:7
    """
    _report(open_source(name, settings).undo(reviewer, action))


@click.command()
@source_argument
@format_option
def history(name: str, format: str) -> None:
    """List what reviewers did, newest first.

    Example: ls-tempura history project:7
    """
    rows = [(a.id, a.at, a.reviewer, a.kind, a.summary, a.undone) for a in open_source(name).history()]
    print_table(pd.DataFrame(rows, columns=["action", "at", "reviewer", "kind", "summary", "undone"]), format)


def _read(source: Source) -> Corpus:
    """All of it, since a project's reading also stores what lets the verdict follow a later rename."""
    with progress_bars() as progress:
        return source.read(progress)


def _choices(corpus: Corpus, ids: tuple[str, ...]) -> list[Choice]:
    rows = corpus.table.loc[corpus.table["id"].isin(ids), ["id", "text", "label"]]
    found = {row[0]: Choice(*row) for row in rows.itertuples(index=False, name=None)}
    if missing := [id for id in ids if id not in found]:
        raise TempuraError(f"There is no query with the id {missing[0]!r}. `ls-tempura flags` lists the ids.")
    return [found[id] for id in ids]


def _report(action: Action) -> None:
    note(f"{'Undone: ' if action.undone else ''}{action.summary}.")
