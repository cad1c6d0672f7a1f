"""Conditional Choices as one control, whose labels are paths such as "orders > track_parcel"."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ls_tempura.corpus.table import PATH_SEPARATOR
from ls_tempura.studio.control import Control, Path
from ls_tempura.studio.visibility import Condition

PATH = "-path"
"""Ends a path's name, after that of its first tag. Each of its tags can still be named alone."""
STRAY_SHARE = 0.05
"""The share of a branch's answers that may lie outside it, as after a change of the config. It is a judgement."""


def with_paths(controls: Mapping[str, Control], required: Collection[str] = ()) -> dict[str, Control]:
    """The controls, and a path for each whose choices show further ones. `required` tags need an answer."""
    single = [c for c in controls.values() if c.type == "choices" and not (c.multiple or c.nested or c.is_dynamic)]
    paths = {}
    for root in (control for control in single if control.name not in control.conditions):
        levels = list(_levels(root, [other for other in single if other.to_name == root.to_name], {}))
        if len(levels) > 1:
            options = {
                PATH_SEPARATOR.join((*shown, label)): stored + value
                for shown, stored, tag in levels
                for label, value in tag.options.items()
            }
            paths[root.name + PATH] = replace(
                root,
                name=root.name + PATH,
                options=options,
                branches={stored: tag.name for _, stored, tag in levels},
                leaves_only=any(tag.name in required for _, _, tag in levels[1:]),
            )
    return {**paths, **controls}


def only_one(controls: Mapping[str, Control]) -> str:
    """The name of the only control that is no part of a path, or "" if there are several."""
    whole = controls.keys() - {tag for control in controls.values() for tag in control.branches.values()}
    return min(whole) if len(whole) == 1 else ""


def implied_conditions(answers: Sequence[Mapping[str, str]]) -> dict[str, tuple[Condition, ...]]:
    """The conditions that an export's answers imply. Each of `answers` is one annotation's choice in each tag.

    A tag is a branch of another if it is mostly answered after some of that one's choices, and hardly after the rest.
    """
    given = Counter(pick for answer in answers for pick in answer.items())
    after: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for answer in answers:
        for tag in answer:
            for parent in answer.keys() - {tag}:
                after[tag, parent][answer[parent]] += 1
    answered, found = Counter(tag for answer in answers for tag in answer), {}
    for tag, parent in sorted(after, key=lambda pair: (-answered[pair[1]], pair)):  # so the nearest parent wins
        values = {value for value, count in after[tag, parent].items() if 2 * count > given[parent, value]}
        inside = sum(after[tag, parent][value] for value in values)
        has_others = sum(given[parent, value] for value in values) < answered[parent]
        if has_others and inside >= (1 - STRAY_SHARE) * answered[tag] and answered[tag] < answered[parent]:
            found[tag] = (Condition(parent, frozenset(values), True),)
    return {tag: found[tag] for tag in sorted(found)}


def _levels(
    tag: Control, others: list[Control], chosen: dict[str, set[str]], shown: Path = (), stored: Path = ()
) -> Iterator[tuple[Path, Path, Control]]:
    """Each beginning of a path, as shown and as stored, with the tag that continues it.

    Where a choice shows several tags, none is its next level. Nor is a tag that every choice shows.
    """
    yield shown, stored, tag

    def is_shown(other: Control, value: Path) -> bool:
        return all(condition.holds(chosen | {tag.name: set(value)}) for condition in tag.conditions.get(other.name, ()))

    rest = [other for other in others if other is not tag]
    conditional = [o for o in rest if not is_shown(o, ()) and not all(is_shown(o, v) for v in tag.options.values())]
    for label, value in tag.options.items():
        if len(next_tags := [other for other in conditional if is_shown(other, value)]) == 1:
            yield from _levels(next_tags[0], rest, chosen | {tag.name: set(value)}, (*shown, label), stored + value)
