"""Changing and restoring the label in an annotation, with the answers that depend on it, and nothing else."""

from collections.abc import Callable, Sequence

from ls_tempura.errors import TempuraError
from ls_tempura.review.actions import Edit
from ls_tempura.studio.client import Json
from ls_tempura.studio.config import Control
from ls_tempura.studio.project import Project
from ls_tempura.studio.tasks import annotator, submitted


def plan(task: Json, control: Control, label: str) -> list[Edit]:
    """An edit for each annotation that gives another label. It also removes the answers that the new label hides."""
    edits = []
    for annotation in submitted(task):
        result = annotation["result"]
        if control.label(result) not in ("", label):
            after = _relabelled([region for region in result if control.owns(region)], control, label)[:1]
            hidden = control.hidden([*after, *(r for r in result if not control.owns(r))]) - control.hidden(result)
            before = [region for region in result if control.owns(region) or region.get("from_name") in hidden]
            edits.append(Edit(str(task["id"]), annotation["id"], annotator(annotation), before, after))
    return edits


def control_of(edit: Edit) -> Control:
    """The control that an edit is about, as far as its regions tell."""
    region = edit.after[0]
    return Control(region["from_name"], region.get("to_name", ""), "", region["type"])


def shows(control: Control, annotation: Json | None, regions: list[Json]) -> bool:
    """Whether an annotation exists, and gives the same label as these regions."""
    return bool(annotation and control.label(annotation["result"]) == control.label(regions))


def replaced(control: Control, annotation: Json | None, old: list[Json], new: list[Json]) -> list[Json] | None:
    """The annotation's result with `new` in the place of `old`, or None if that would lose or hide a person's work."""
    if not annotation or annotation["was_cancelled"] or not shows(control, annotation, old):
        return None
    result, dependent = annotation["result"], {r["from_name"] for r in (*old, *new) if not control.owns(r)}
    if [r for r in result if r.get("from_name") in dependent] != [r for r in old if not control.owns(r)]:
        return None
    touched = [control.owns(region) or region.get("from_name") in dependent for region in result]
    others, place = [r for r, gone in zip(result, touched, strict=True) if not gone], touched.index(True)
    changed = [*others[:place], *new, *others[place:]]
    return None if control.hidden(changed) - control.hidden(result) - dependent else changed


def renamed(edit: Edit, control: Control, rename: Callable[[str], str]) -> Edit:
    """The edit with the names that its labels have now."""

    def follow(regions: list[Json]) -> list[Json]:
        label = control.label(regions)
        return regions if rename(label) == label else _relabelled(regions, control, rename(label))

    return edit._replace(before=follow(edit.before), after=follow(edit.after))


def check_revertible(control: Control, edits: Sequence[Edit]) -> None:
    """A label that has left the config is never written back."""
    for edit in edits:
        label = control.label(edit.before)
        if not control.is_dynamic and not control.options.keys() >= set(control.split(label)):
            raise TempuraError(
                f"Undoing would give task {edit.query} the label {label!r}, which the config does not allow. "
                "Put it back in the config, or undo another action from the history."
            )


def refuse_drafts(project: Project, edits: Sequence[Edit]) -> None:
    """Label Studio deletes an annotation's drafts when the annotation is saved."""
    annotations = {edit.annotation for edit in edits}
    for draft in project.drafts({edit.query for edit in edits}):
        if draft["annotation"] in annotations:
            raise TempuraError(
                f"Task {draft['task']} has an unsaved draft by {draft['user']}, which would be lost. "
                "Have it submitted or discarded first."
            )


def _relabelled(regions: list[Json], control: Control, label: str) -> list[Json]:
    """The control's first region with another label, then the other controls' regions."""
    own = next(region for region in regions if control.owns(region))
    return [
        own | {"value": own["value"] | control.region(label)["value"]},
        *(r for r in regions if not control.owns(r)),
    ]
