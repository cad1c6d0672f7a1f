"""Creating an annotation, or changing its label and the answers that depend on it, and taking either back."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ls_tempura.errors import TempuraError
from ls_tempura.review.actions import Edit
from ls_tempura.studio import new_labels
from ls_tempura.studio.client import Json
from ls_tempura.studio.control import CONTROL_TYPES, Control, Path, picked
from ls_tempura.studio.project import Project, where
from ls_tempura.studio.tasks import annotator, submitted

MARK = "ls-tempura-"
"""Starts the region's id in each annotation that we create, which tells it from an annotator's own."""


def plan(task: Json, control: Control, labels: Mapping[str, str]) -> list[Edit]:
    """An edit for each annotation whose label is mapped to another. It also removes the answers that this hides."""
    edits = []
    for annotation in submitted(task):
        result = annotation["result"]
        if (old := control.label(result)) and (label := labels.get(old, old)) != old:
            after = _relabelled([region for region in result if control.owns(region)], control, label)
            hidden = control.hidden([*after, *(r for r in result if not control.owns(r))]) - control.hidden(result)
            before = [region for region in result if control.owns(region) or region.get("from_name") in hidden]
            edits.append(Edit(str(task["id"]), annotation["id"], annotator(annotation), before, after))
    return edits


def plan_first(task: Json, control: Control, label: str) -> Edit:
    """The edit that gives a task its first annotation."""
    regions = [{"id": MARK + secrets.token_hex(4)} | region for region in control.regions(label)]
    return Edit(str(task["id"]), -task["id"], "", [], regions)


def annotation_in(task: Json | None, edit: Edit) -> Json | None:
    """The annotation that an edit is about, if the task has it. One that we created is known by its region's id."""
    for annotation in task["annotations"] if task else ():
        regions = {region.get("id") for region in annotation["result"] or ()}
        if annotation["id"] == edit.annotation or (not edit.before and edit.after[0]["id"] in regions):
            return dict(annotation)
    return None


def next_write(project: Project, control: Control, edit: Edit, undo: bool) -> Callable[[], object] | bool:
    """The call that makes an edit or its undo, from a read just now, since Label Studio has no version check.

    True means that no call is needed, and False that it would overwrite or race with a person's work.
    """
    studio = project.studio
    if not edit.query:
        return new_labels.next_write(project, edit, undo)
    if edit.before:
        annotation, (old, new) = project.annotation(edit.annotation), (edit.before, edit.after)[:: -1 if undo else 1]
        if undo and shows(control, annotation, new):  # a person has put the old label back
            return True
        result = _replaced(control, annotation, old, new)
        return result is not None and partial(studio.patch, f"annotations/{edit.annotation}/", {"result": result})
    no_draft = [] if undo else [where("draft_exists", "equal", False, "Boolean")]
    task = next(project.tasks(where("id", "equal", int(edit.query)), *no_draft), None)
    if not (ours := annotation_in(task, edit)) and undo:
        return True
    if ours:
        is_untouched = shows(control, ours, edit.after) and len(ours["result"]) == len(edit.after)
        return not undo or (is_untouched and partial(studio.delete, f"annotations/{ours['id']}/"))
    body = {"result": edit.after, "ground_truth": False}
    is_free = task is not None and not submitted(task)
    return is_free and partial(studio.post_once, f"tasks/{edit.query}/annotations/", body)


def took_effect(annotation: Json | None, edit: Edit, undo: bool, user: int) -> bool:
    """Whether an annotation shows a write of ours. `user` owns our key. The config may no longer have the control."""
    if not edit.before:
        return (annotation is None) == undo
    return bool(annotation and annotation.get("updated_by") == user) and holds(annotation, edit, undo)


def holds(annotation: Json | None, edit: Edit, undo: bool) -> bool:
    """Whether an annotation has the choices that an edit, or its undo, writes."""
    tags = {region["from_name"] for region in (*edit.before, *edit.after) if region.get("type") in CONTROL_TYPES}

    def choices(regions: list[Json]) -> set[tuple[str, Path]]:
        return {(r["from_name"], pick) for r in regions if r.get("from_name") in tags for pick in picked(r)}

    return annotation is not None and choices(annotation["result"]) == choices(edit.before if undo else edit.after)


def shows(control: Control, annotation: Json | None, regions: list[Json]) -> bool:
    """Whether an annotation exists, and gives the same label as these regions."""
    return bool(annotation and control.label(annotation["result"]) == control.label(regions))


def _replaced(control: Control, annotation: Json | None, old: list[Json], new: list[Json]) -> list[Json] | None:
    """The annotation's result with `new` in the place of `old`, or None if that would lose or hide a person's work."""
    if not annotation or annotation["was_cancelled"] or not shows(control, annotation, old):
        return None
    result, dependent = annotation["result"], {r["from_name"] for r in (*old, *new) if not control.owns(r)}
    if [r for r in result if r.get("from_name") in dependent] != [r for r in old if not control.owns(r)]:
        return None
    touched = [control.owns(region) or region.get("from_name") in dependent for region in result]
    others, place = [r for r, gone in zip(result, touched, strict=True) if not gone], touched.index(True)
    changed = [*others[:place], *new, *others[place:]]
    return None if control.hidden(changed) - control.hidden(result) - dependent - set(control.tags) else changed


def renamed(edit: Edit, control: Control, rename: Callable[[str], str]) -> Edit:
    """The edit with the names that its labels have now."""

    def follow(regions: list[Json]) -> list[Json]:
        label = control.label(regions)
        return regions if not regions or rename(label) == label else _relabelled(regions, control, rename(label))

    return edit._replace(before=follow(edit.before), after=follow(edit.after)) if edit.query else edit


def check_revertible(control: Control, edits: Sequence[Edit]) -> None:
    """A label that has left the config is never written back."""
    for edit in edits:
        label = control.label(edit.before)
        if edit.before and not control.is_dynamic and not control.options.keys() >= set(control.split(label)):
            raise TempuraError(
                f"Undoing would give task {edit.query} the label {label!r}, which the config does not allow. "
                "Put it back in the config, or undo another action from the history."
            )


def drafts_on(project: Project, edits: Sequence[Edit]) -> dict[str, Json]:
    """By task, a draft that one of these edits would lose: Label Studio deletes an annotation's drafts on saving it."""
    annotations, created = {edit.annotation for edit in edits}, {edit.query for edit in edits if not edit.before}
    drafts = project.drafts({edit.query for edit in edits})
    return {
        str(d["task"]): d
        for d in drafts
        if d["annotation"] in annotations or (d["annotation"] and str(d["task"]) in created)
    }


def refuse_drafts(project: Project, edits: Sequence[Edit]) -> None:
    for task, draft in drafts_on(project, edits).items():
        raise TempuraError(
            f"Task {task} has an unsaved draft by {draft['user']}, which would be lost. "
            "Have it submitted or discarded first."
        )


def _relabelled(regions: list[Json], control: Control, label: str) -> list[Json]:
    """The control's regions with another label, then the other controls' regions."""
    return [*control.relabelled(regions, label), *(r for r in regions if not control.owns(r))]
