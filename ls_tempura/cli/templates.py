"""Commands about templates and patterns."""

import click

from ls_tempura.analysis.analysis import DEFAULT_COVER
from ls_tempura.analysis.results import OBJECTIVES
from ls_tempura.cli.analysing import analysed, opened
from ls_tempura.cli.options import source_options
from ls_tempura.cli.output import format_option, note, print_statistics, print_table
from ls_tempura.settings import Settings
from ls_tempura.templates.tables import NEIGHBOURS_SHOWN

_ILLUSTRATION = ["example", "slot_words"]


@click.command()
@click.argument("source")
@click.option("--cover", default=DEFAULT_COVER, show_default=True, help="The share of the queries to cover.")
@click.option("--objective", type=click.Choice(OBJECTIVES), default="readable", help="Which templates come first.")
@click.option("--scores/--no-scores", default=None, help="Count flags and held-out errors. csv and json do by default.")
@format_option
@source_options
def templates(source: str, cover: float, objective: str, scores: bool | None, format: str, settings: Settings) -> None:
    """List the templates that sum up SOURCE.

    Example: ls-tempura templates queries.csv --objective errors
    """
    by_default = format != "table" or objective == "errors"
    with analysed(source, settings) as analysis:
        table = analysis.templates(cover, objective, by_default if scores is None else scores)
    brief = ["template", "coverage", "new", *_ILLUSTRATION, "majority", "purity", "error_rate", "flags"]
    print_table(table, format, brief=[column for column in brief if column in table])
    reached = table.attrs
    note(
        f"{len(table):,} templates cover {reached['cover']:.1%} of {len(analysis.corpus):,} queries: "
        f"{reached['whole_cover']:.1%} whole, and {reached['partial_cover']:.1%} more in part."
    )
    if round(reached["cover"], 9) < cover:
        note(f"A cover of {cover:.0%} cannot be reached: the other queries share no template under this objective.")
    if "error_rate" in table and table["error_rate"].notna().any():
        note(f"Error rates count: {analysis.model}.")
    if "majority" in table and "flags" not in table and scores is None:
        note("Add --scores to judge the labels too, and count each template's flags and errors.")


@click.command()
@click.argument("source")
@click.argument("pattern")
@format_option
@source_options
def match(source: str, pattern: str, format: str, settings: Settings) -> None:
    """List the queries that match PATTERN, or all of them for `...`.

    Example: ls-tempura match queries.csv 'how ($VERB $PRON|to)+ $VERB $NOUN'
    """
    with analysed(source, settings) as analysis:
        table = analysis.match(pattern)
    print_table(table, format)
    if table.empty:
        note(analysis.why_none(pattern))


@click.command()
@click.argument("source")
@click.argument("pattern")
@format_option
@source_options
def stats(source: str, pattern: str, format: str, settings: Settings) -> None:
    """Show the coverage, traffic, labels, predictions, error rate and commonest slot words of PATTERN.

    Example: ls-tempura stats queries.csv 'play $NOUN'
    """
    with analysed(source, settings) as analysis:
        statistics = analysis.statistics(pattern)
    print_statistics(statistics, format)


@click.command()
@click.argument("source")
@click.argument("template")
@format_option
@source_options
def traverse(source: str, template: str, format: str, settings: Settings) -> None:
    """List the parents, children and siblings of TEMPLATE. A higher score marks a more even split.

    Example: ls-tempura traverse queries.csv 'how $ADJ $be $PERSON'
    """
    with analysed(source, settings) as analysis:
        table = analysis.traverse(template)
    if not len(analysis.rows(template)):
        note(analysis.why_none(template))
    elif format == "table":
        table = table.groupby(["position", "direction", "move"]).head(NEIGHBOURS_SHOWN)
        note(f"The {NEIGHBOURS_SHOWN} largest of each move. --format csv gives them all.")
    print_table(table, format, brief=["position", "direction", "move", "score", "template", "coverage", *_ILLUSTRATION])


@click.command()
@click.argument("source")
@click.argument("query")
@format_option
@source_options
def forms(source: str, query: str, format: str, settings: Settings) -> None:
    """Show every form of each unit of QUERY, an id or any text. One form from each row makes a template.

    Example: ls-tempura forms queries.csv 'how rich is bill gates'
    """
    with analysed(source, settings) as analysis:
        table = analysis.forms(query)
    print_table(table, format)


@click.command()
@click.argument("source")
@format_option
@source_options
def families(source: str, format: str, settings: Settings) -> None:
    """Propose patterns that join templates of one meaning. Save one with `patterns --save`.

    Example: ls-tempura families queries.csv
    """
    with analysed(source, settings) as analysis:
        table = analysis.families()
    print_table(table, format, brief=["pattern", "coverage", *_ILLUSTRATION])


@click.command()
@click.argument("source")
@click.option("--save", nargs=2, metavar="NAME PATTERN", help="Save a pattern, to be used as @NAME.")
@click.option("--forget", metavar="NAME", help="Delete a saved pattern.")
@format_option
@source_options
def patterns(source: str, save: tuple[str, str] | None, forget: str | None, format: str, settings: Settings) -> None:
    """List the patterns saved for SOURCE.

    Example: ls-tempura patterns queries.csv --save how-to 'how (to|$do i) $VERB $NOUN'
    """
    with opened(source, settings) as named:
        if save:
            earlier = dict(named.patterns().to_numpy()).get(save[0].removeprefix("@"))
            named.save_pattern(*save)
            note(*[f"It replaces the pattern {earlier}"] * bool(earlier))
        if forget:
            named.forget_pattern(forget)
    print_table(named.patterns(), format)
