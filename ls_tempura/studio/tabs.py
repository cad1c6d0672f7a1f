"""Our tabs in the Data Manager."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ls_tempura.retries import retrying
from ls_tempura.studio import layouts
from ls_tempura.studio.client import GoneError, Json
from ls_tempura.studio.control import Control
from ls_tempura.studio.default_tabs import TEMPLATE_TABS, Candidate, look_alike
from ls_tempura.studio.project import Project, where
from ls_tempura.studio.tasks import GROUPS, RANK, SCORE, Task

CONFLICTS = "Label conflicts"
LABEL_NEXT = "Label next"
MOST_NEXT = 500
"""Tasks in that tab. It has a filter for each, and SQLite refuses more than about 1,000."""
_ANNOTATED = where("total_annotations", "greater", 0)
_NOT_AMONG = where("annotations_ids", "not_contains", "", "String")


@dataclass
class Tab:
    kind: str
    """all, conflicts, template (one that we picked), pattern, cluster, chosen, next, or shared (another's template)"""
    title: str
    members: list[str] = field(default_factory=list)
    """Its pattern as the only item, its cluster's path, or the ids of its chosen tasks."""
    tasks: list[str] = field(default_factory=list)
    """The ids of those to label next, in order."""
    without: list[str] = field(default_factory=list)
    """The ids of chosen tasks' duplicates that were not chosen. They hold its group too, so its filters name them."""
    group: int = 0
    """The number that its tasks hold in the groups column."""
    view: int | None = None
    """Label Studio's id for it, once it is there."""
    deleted: bool = False
    """Whether a user deleted it, in which case it is not made again."""
    caption: str = ""
    """What Label Studio shows in place of its title, where that would not tell it from the others."""
    layout: int = 0
    """The `LAYOUT` that its view has."""

    def __str__(self) -> str:
        return self.caption or self.title


@dataclass
class Tabs:
    """Our tabs, checked against the project's."""

    ours: list[Tab]
    last_group: int
    views: list[Json]
    retired: list[Tab] = field(default_factory=list)
    hiding: list[Json] = field(default_factory=list)
    """The filters that keep flagged tasks' unflagged duplicates out of the conflicts tab."""

    def __post_init__(self) -> None:
        present = {view["id"] for view in self.views}
        for tab in self.ours:
            tab.deleted = tab.view is not None and tab.view not in present
            if tab.view is None:
                self._adopt(tab)
        # One that was cut short may lack its ranks, so it is made only when it is asked for again.
        self.ours = [tab for tab in self.ours if tab.view or tab.kind != "next"]

    @property
    def live(self) -> list[Tab]:
        return [tab for tab in self.ours if not tab.deleted]

    @property
    def outdated(self) -> list[Tab]:
        """Our own tabs that an earlier release laid out."""
        return [tab for tab in self.live if tab.view and tab.layout < layouts.LAYOUT and tab.kind != "shared"]

    @property
    def other_groups(self) -> set[int]:
        """The groups that tabs of another installation, or copies of ours, filter on."""
        known = {tab.view for tab in self.ours + self.retired}
        return {group for view in self.views if view["id"] not in known for group in _groups(view)}

    @property
    def guest(self) -> bool:
        """Whether another installation was here first. It chooses the tabs, and knows which the user deleted."""
        kinds = {tab.kind for tab in self.ours}
        foreign = self.other_groups - {tab.group for tab in self.ours}
        return "template" not in kinds and bool(foreign or "shared" in kinds)

    def share(self, templates: Iterable[str]) -> None:
        """Help to keep current those of another installation's tabs that we would have made."""
        known = {tab.title for tab in self.ours}
        for tab in [Tab("conflicts", CONFLICTS), *(Tab("shared", template, [template]) for template in templates)]:
            if tab.title not in known and self._adopt(tab):
                self.ours.append(tab)
                self.last_group = max(self.last_group, tab.group)

    def ensure(self, kind: str, title: str, members: Iterable[str] = ()) -> Tab:
        """The tab with these members, which is added if we never had it."""
        if not self.views and not self.ours:  # else the project would open on a filtered tab
            self.ours.append(Tab("all", "All tasks"))
        tab = Tab(kind, title, list(members))
        for known in self.ours:
            if (known.title, known.members) == (tab.title, tab.members):
                return known
        if not self._adopt(tab) and tab.members:
            tab.group = max(self.last_group, *self.other_groups, 0) + 1
        self.last_group = max(self.last_group, tab.group)
        self.ours.append(tab)
        return tab

    def label_next(self, ids: list[str]) -> Tab:
        """The tab of these tasks, in place of an earlier one."""
        self.retired += [tab for tab in self.live if tab.kind == "next"]
        self.ours = [tab for tab in self.ours if tab.kind != "next"]
        tab = self.ensure("next", LABEL_NEXT)
        tab.tasks = ids
        return tab

    def follow(self, candidates: list[Candidate], size: Callable[[str], int], rebuild: bool) -> None:
        """Keep tabs for the best templates. One stays until it is under half the size that would earn a tab.

        Those of an older layout were picked by another rule, so they stay only if they are among the best.
        """
        best = {one.template: one for one in candidates[:TEMPLATE_TABS]}
        least = min((len(one.rows) for one in best.values()), default=0)
        for tab in self.ours:
            tab.kind = "template" if rebuild and tab.kind == "shared" else tab.kind
        for tab in [tab for tab in self.live if tab.kind == "template"]:
            if tab.title in best:
                tab.caption = best[tab.title].title if tab in self.outdated else tab.caption
            elif rebuild or tab in self.outdated or 2 * size(tab.title) < least:
                self.ours.remove(tab)
                self.retired.append(tab)
        for template, title, _ in candidates:
            is_new = all(tab.title != template and not look_alike(str(tab), title) for tab in self.ours)
            if is_new and sum(tab.kind == "template" for tab in self.ours) < TEMPLATE_TABS:
                self.ensure("template", template, [template]).caption = title

    def hide(self, tasks: Collection[Task]) -> list[Tab]:
        """Keep these tasks out of the conflicts tab. Returns that tab if its filters have to change.

        They are named by their annotations, since the Data Manager takes a list of those, but not of tasks.
        """
        ids = ",".join(map(str, sorted(task.answers[0].id for task in tasks if task.answers)))
        self.hiding = [_ANNOTATED] * any(not task.answers for task in tasks) + [_NOT_AMONG | {"value": ids}] * bool(ids)
        wanted = [str(item["value"]) for item in self.hiding]
        outdated = {
            view["id"]
            for view in self.views
            if (view["data"].get("filters") or {}).get("conjunction") == "and"
            and [str(item.get("value")) for item in _filters(view) if _is_hiding(item)] != wanted
        }
        return [tab for tab in self.live if tab.kind == "conflicts" and tab.view in outdated]

    def _adopt(self, tab: Tab) -> bool:
        """Take over the same tab from a push that was cut short, or from another installation."""
        taken = {known.view for known in self.ours + self.retired}
        if tab.kind == "next" and not tab.tasks:  # a user's own tab may have its title and no filter
            return False
        for view in self.views:
            columns = [item.get("filter") for item in _filters(view) if not _is_hiding(item)]
            title = str(view["data"].get("title"))
            is_named = title == tab.title or (bool(tab.members) and title.partition(": ")[2] == tab.title)
            if is_named and columns == [f["filter"] for f in _filters_for(tab)] and view["id"] not in taken:
                tab.view, tab.group = view["id"], next(iter(_groups(view)), 0)
                tab.layout = layouts.LAYOUT * layouts.is_current(view["data"])
                return True
        return False


def create(project: Project, tab: Tab, control: Control, hiding: list[Json]) -> int:
    data = {
        "title": str(tab),
        "type": "list",
        "target": "tasks",
        "filters": {
            "conjunction": "or" if tab.tasks else "and",
            "items": _filters_for(tab) + hiding * (tab.kind == "conflicts"),
        },
        "ordering": {"conflicts": [f"-tasks:data.{SCORE}"], "next": [f"tasks:data.{RANK}"]}.get(tab.kind, []),
        **layouts.layout(tab.kind, control, project.columns()),
    }
    return int(project.studio.post("dm/views/", {"project": project.id, "data": data})["id"])


def refilter(project: Project, tab: Tab, hiding: list[Json]) -> None:
    """Replace the filters that hide duplicates, and keep all else that users have set in the tab."""

    def refiltered(data: Json) -> Json:
        items = [item for item in _filters({"data": data}) if not _is_hiding(item)] + hiding
        return data | {"filters": {"conjunction": "and", "items": items}}

    _edit(project, tab, refiltered)


def restyle(project: Project, tab: Tab, control: Control) -> None:
    """Give an older tab today's columns and title. Users' filters stay, and so does a title of their own."""
    new = layouts.layout(tab.kind, control, project.columns())

    def restyled(data: Json) -> Json:
        title = {"title": str(tab)} if data.get("title") == tab.title else {}
        return layouts.updated(data, new, tab.kind, control) | title

    _edit(project, tab, restyled)


def removable(tabs: Tabs) -> list[int]:
    """The views to delete when we leave: ours, and the originals among those of any other installation.

    The unfiltered tab has become the user's if they put filters on it.
    """
    tabs.share(())
    views = {view["id"]: view for view in tabs.views}
    ours = [tab.view for tab in tabs.live if tab.view and not (tab.kind == "all" and _filters(views[tab.view]))]
    alone = (view for _, view in sorted(views.items(), reverse=True) if len(_filters(view)) == 1)
    oldest = {group: view["id"] for view in alone for group in _groups(view)}
    return [*ours, *(oldest[group] for group in oldest.keys() - {tab.group for tab in tabs.ours})]


def read_groups(value: str) -> set[int]:
    return {int(number) for number in re.findall(r"[0-9]+", value)}


def write_groups(groups: Collection[int]) -> str:
    return f"|{'|'.join(map(str, sorted(groups)))}|" if groups else ""


def _edit(project: Project, tab: Tab, change: Callable[[Json], Json]) -> None:
    def read_and_write() -> None:
        data = change(project.studio.get(f"dm/views/{tab.view}/")["data"])
        project.studio.patch(f"dm/views/{tab.view}/", {"project": project.id, "data": data})

    with suppress(GoneError):
        retrying(read_and_write, idempotent=False)


def _filters_for(tab: Tab) -> list[Json]:
    if tab.kind == "next":  # by id, since their duplicates hold the same ranks, and tied rows would page wrongly
        return [where("id", "equal", int(id)) for id in tab.tasks]
    if tab.kind == "conflicts":
        return [where(f"data.{SCORE}", "contains", ".", "String")]
    others = [where("id", "not_equal", int(id)) for id in tab.without]
    return [where(f"data.{GROUPS}", "contains", write_groups([tab.group]), "String"), *others] if tab.members else []


def _is_hiding(item: Json) -> bool:
    kind = item.get("filter"), item.get("operator")
    is_annotated = kind == (_ANNOTATED["filter"], _ANNOTATED["operator"]) and str(item.get("value")) == "0"
    return is_annotated or kind == (_NOT_AMONG["filter"], _NOT_AMONG["operator"])


def _filters(view: Json) -> list[Json]:
    return list((view["data"].get("filters") or {}).get("items") or ())


def _groups(view: Json) -> set[int]:
    ours = (item for item in _filters(view) if item.get("filter") == f"filter:tasks:data.{GROUPS}")
    return {group for item in ours for group in read_groups(str(item.get("value")))}
