"""Changing and restoring the label in annotations, and nothing else in them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ls_tempura.errors import TempuraError
from ls_tempura.studio.client import Json, Studio, StudioError
from ls_tempura.studio.config import Control
from ls_tempura.studio.project import Project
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

    def renamed(self, control: Control, rename: Callable[[str], str]) -> "Edit":
        """The edit with the names that its labels have now."""

        def follow(regions: list[Json]) -> list[Json]:
            label = control.label(regions)
            return regions if rename(label) == label else _relabelled(regions, control, rename(label))

        return self._replace(before=follow(self.before), after=follow(self.after))


def plan_fix(task: Json, control: Control, label: str) -> list[Edit]:
    """An edit for each annotation that gives another label."""
    edits = []
    for annotation in submitted(task):
        before = [region for region in annotation["result"] if control.owns(region)]
        if control.label(before) not in ("", label):
            after = _relabelled(before, control, label)
            edits.append(Edit(str(task["id"]), annotation["id"], annotator(annotation), before, after))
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


def refuse_drafts(project: Project, edits: Sequence[Edit]) -> None:
    """Label Studio deletes an annotation's drafts when the annotation is saved."""
    annotations = {edit.annotation for edit in edits}
    for draft in project.drafts({edit.task for edit in edits}):
        if draft["annotation"] in annotations:
            raise TempuraError(
                f"Task {draft['task']} has an unsaved draft by {draft['user']}, which would be lost, so nothing was "
                "changed. Have it submitted or discarded first."
            )


def _relabelled(regions: list[Json], control: Control, label: str) -> list[Json]:
    return [regions[0] | {"value": regions[0]["value"] | control.region(label)["value"]}]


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
