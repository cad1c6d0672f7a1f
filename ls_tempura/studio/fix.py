"""Changing and restoring the label in annotations, and nothing else in them."""

from collections.abc import Sequence
from typing import NamedTuple

from ls_tempura.errors import TempuraError
from ls_tempura.studio.client import Json, Studio, StudioError
from ls_tempura.studio.config import Control
from ls_tempura.studio.tasks import annotator, submitted


class Edit(NamedTuple):
    """One annotation's regions for our control, before and after a fix."""

    task: str
    annotation: int
    annotator: str
    before: list[Json]
    after: list[Json]

    @property
    def control(self) -> str:
        return str(self.after[0]["from_name"])


def plan_fix(task: Json, control: Control, label: str) -> list[Edit]:
    """An edit for each annotation that gives another label."""
    edits = []
    for annotation in submitted(task):
        before = [region for region in annotation["result"] if control.owns(region)]
        if control.label(before) not in ("", label):
            after = before[0] | {"value": before[0]["value"] | control.region(label)["value"]}
            edits.append(Edit(str(task["id"]), annotation["id"], annotator(annotation), before, [after]))
    return edits


def apply(studio: Studio, control: Control, edit: Edit) -> bool:
    """Make the edit, unless the annotation has changed since it was planned."""
    return _swap(studio, control, edit.annotation, edit.before, edit.after)


def revert(studio: Studio, control: Control, edit: Edit) -> bool:
    """Take the edit back if it took effect, unless the annotation has changed since."""
    return _swap(studio, control, edit.annotation, edit.after, edit.before)


def check_revertible(control: Control, edits: Sequence[Edit]) -> None:
    """A label that has left the config is never written back."""
    for edit in edits:
        label = control.label(edit.before)
        try:
            control.checked(label)
        except TempuraError:
            raise TempuraError(
                f"Undoing would give task {edit.task} the label {label!r}, which the config does not allow. "
                "Put it back in the config, or undo another action with --action."
            ) from None


def _swap(studio: Studio, control: Control, id: int, old: list[Json], new: list[Json]) -> bool:
    """Label Studio has no version check, so the annotation is read again just before it is written."""
    try:
        annotation = studio.get(f"annotations/{id}/")
    except StudioError as error:
        if error.status != 404:
            raise
        return False
    result = annotation["result"]
    if control.label(result) == control.label(new):
        return True
    if annotation["was_cancelled"] or control.label(result) != control.label(old):
        return False
    place = next(place for place, region in enumerate(result) if control.owns(region))
    others = [region for region in result if not control.owns(region)]
    studio.patch(f"annotations/{id}/", {"result": [*others[:place], *new, *others[place:]]})
    return True
