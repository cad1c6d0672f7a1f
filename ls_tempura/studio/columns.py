"""What our data columns should hold, as the difference from what they do hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count
from typing import TYPE_CHECKING

from ls_tempura.errors import TempuraError
from ls_tempura.studio.duplicates import Duplicates
from ls_tempura.studio.predictions import Flag, Predictor, score_moved
from ls_tempura.studio.tabs import Tabs, read_groups, write_groups
from ls_tempura.studio.tasks import (
    FLAG,
    FLAG_COLUMNS,
    GROUPS,
    LABEL,
    RANK,
    REASON,
    SCORE,
    SUGGESTION,
    TEMPLATE,
    TEXT,
    Task,
)
from ls_tempura.studio.writer import Cell

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis

REASONS_SHOWN = 3
"""Of duplicates that are flagged for different reasons. No more fit in a cell of the Data Manager."""
TEXT_SHOWN = 300
"""Characters of a flagged dialogue or page, whose own column shows JSON or markup. A cell has room for fewer."""
TIE = "(annotators are tied)"
_CAUSES = {
    "conflict": "Similar queries agree.",
    "duplicate": "A repeat has another label.",
    "disagreement": "Annotators disagree.",
    "misfit": "It fits no label.",
}
"""Short enough for the three lines beside an open task."""


def flag_cells(groups: Sequence[Duplicates], predictor: Predictor) -> list[Cell]:
    flagged = [(group, flags) for group in groups if (flags := _flags(group, predictor))]
    place = {id: place for place, id in enumerate(predictor.flags)}
    flagged.sort(key=lambda pair: min(place[id] for id in pair[1]))
    scores = unique_scores([(group.held(SCORE), max(f.score for f in flags.values())) for group, flags in flagged])
    wanted = {
        group.tasks[0].id: {
            TEXT: "" if predictor.control.text_tag.is_plain else group.tasks[0].text[:TEXT_SHOWN],
            LABEL: _said(group, LABEL, {id: flag.label or TIE for id, flag in flags.items()}),
            SUGGESTION: _said(group, SUGGESTION, {id: flag.suggestion for id, flag in flags.items()}),
            REASON: _said(group, REASON, {id: flag.summary for id, flag in flags.items()}),
            SCORE: score,
            FLAG: _said(group, FLAG, {id: _in_brief(flag) for id, flag in flags.items()}),
        }
        for (group, flags), score in zip(flagged, scores, strict=True)
    }
    values = [(group, wanted.get(group.tasks[0].id, {})) for group in groups]
    return [cell for c in FLAG_COLUMNS for cell in _difference(c, ((group, own.get(c, "")) for group, own in values))]


def unique_scores(scores: Sequence[tuple[str, float]]) -> list[str]:
    """A different text for each pair of a held and a true score. A held one stays while it is near enough.

    A tab sorts by one column alone, and PostgreSQL skips and repeats tied rows from page to page. So scores that
    round to the same hundredth count down from it in millionths, in the order given.
    """
    kept = {held: n for n, (held, score) in reversed(list(enumerate(scores))) if not score_moved(_number(held), score)}

    @cache
    def free(hundredths: int) -> Iterator[str]:
        texts = (f"{millionths / 1e6:.6f}" for millionths in count(hundredths * 10_000, -1))
        return (short for text in texts if (short := text.rstrip("0").ljust(4, "0")) not in kept)

    for n, (held, score) in enumerate(scores):
        if kept.get(held) != n:
            kept[next(free(max(round(score * 100), 1)))] = n
    return sorted(kept, key=kept.__getitem__)


def unflagged_duplicates(groups: Iterable[Duplicates], predictor: Predictor) -> list[Task]:
    """The tasks that hold a score only because a duplicate of theirs is flagged."""
    several = ((group, _flags(group, predictor)) for group in groups if len(group.tasks) > 1)
    return [task for group, flags in several if flags for task in group.tasks if task.id not in flags]


def template_cells(groups: Iterable[Duplicates], analysis: "Analysis", rebuild: bool) -> list[Cell]:
    """A task keeps its template while it matches, so that users' own filters keep working."""
    own, members = analysis.own_templates().tolist(), matcher(analysis)

    def template(held: str, row: int) -> str:
        return held if held == own[row] or (held and not rebuild and row in members(held)) else own[row]

    return _difference(TEMPLATE, ((g, template(g.held(TEMPLATE), rows[0])) for g, rows in _analysed(groups, analysis)))


def group_cells(groups: Iterable[Duplicates], analysis: "Analysis", tabs: Tabs) -> list[Cell]:
    def in_cluster(*path: str) -> Iterable[int]:
        return analysis.cluster(*path).rows

    def chosen(*ids: str) -> Iterable[int]:
        return analysis.corpus.table.index[analysis.corpus.table["id"].isin(ids)]

    finders, others = {"cluster": in_cluster, "chosen": chosen}, tabs.other_groups
    members = {tab.group: _rows(finders.get(tab.kind, analysis.rows), *tab.members) for tab in tabs.live if tab.members}

    in_any = set[int]().union(*members.values())

    def numbers(held: str, rows: list[int]) -> str:
        if not held and in_any.isdisjoint(rows):
            return ""
        kept = (read_groups(held) & others) - members.keys()
        return write_groups(kept | {number for number in members if not members[number].isdisjoint(rows)})

    return _difference(GROUPS, ((g, numbers(g.held(GROUPS), rows)) for g, rows in _analysed(groups, analysis)))


def rank_cells(groups: Iterable[Duplicates], ids: Sequence[str]) -> list[Cell]:
    """The place of each of these tasks, with leading zeros, since the column is sorted as text."""
    ranks = {id: f"{rank:03}" for rank, id in enumerate(ids, 1)}
    return _difference(RANK, ((group, max(ranks.get(id, "") for id in group.ids)) for group in groups))


def matcher(analysis: "Analysis") -> Callable[[str], set[int]]:
    return cache(lambda pattern: _rows(analysis.rows, pattern))


def _difference(column: str, wanted: Iterable[tuple[Duplicates, str]]) -> list[Cell]:
    """A task that never had a column does not get an empty one."""
    return [Cell(column, value, group.ids) for group, value in wanted if group.held(column) != value]


def _flags(group: Duplicates, predictor: Predictor) -> dict[str, Flag]:
    return {task.id: flag for task in group.tasks if (flag := predictor.flag(task))}


def _in_brief(flag: Flag) -> str:
    label = f"Labelled {flag.label}." if flag.label else ""
    suggestion = f"Suggested: {flag.suggestion}." if flag.suggestion not in ("", flag.label) else ""
    return " ".join(filter(None, [label, suggestion, _CAUSES[flag.kind]]))


def _said(group: Duplicates, column: str, values: dict[str, str]) -> str:
    """The cell for these values of a group's flagged tasks. Each names its task unless it is true of all."""
    tasks = {value: id for id, value in reversed(values.items()) if value}
    if len(set(values.values())) == 1 and len(values) == len(group.tasks):
        return next(iter(tasks), "")
    named = [f"Task {id}: {value.removesuffix('.')}." for value, id in reversed(tasks.items())]
    return group.shown(column, " ".join(named[:REASONS_SHOWN]))


def _rows(find: Callable[..., Iterable[int]], *arguments: str) -> set[int]:
    """A pattern or path that was pushed earlier has no rows if its slot or cluster is gone."""
    try:
        return set(map(int, find(*arguments)))
    except TempuraError:
        return set()


def _analysed(groups: Iterable[Duplicates], analysis: "Analysis") -> Iterator[tuple[Duplicates, list[int]]]:
    """The groups that were analysed with the text that they have now, each with its rows."""
    table = analysis.corpus.table
    row_of = {query: row for row, query in enumerate(zip(table["id"].tolist(), table["text"].tolist(), strict=True))}
    for group in groups:
        if rows := [row_of[task.id, task.text] for task in group.tasks if (task.id, task.text) in row_of]:
            yield group, rows


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
