"""The user's own model behind Label Studio's ML backend protocol."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ls_tempura.endpoint import Endpoint
from ls_tempura.errors import TempuraError
from ls_tempura.studio.config import read_config
from ls_tempura.studio.control import CONTROL_TYPES, Control
from ls_tempura.studio.sets import task_data

NO_PROJECT = "0.0"


@dataclass(frozen=True, repr=False, kw_only=True)
class Backend(Endpoint):
    """A Label Studio ML backend, asked as a project with this labelling config would ask it."""

    config: str
    label_column: str = ""
    project: str = NO_PROJECT
    """The project's id and time of creation, under which a backend keeps what it has learnt."""

    @property
    def asked_for(self) -> str:
        """Part of its name, since a backend may have learnt nothing for another project."""
        return "for no project" if self.project == NO_PROJECT else f"for project {self.project.partition('.')[0]}"

    def __repr__(self) -> str:
        return f"{super().__repr__()} ({self.asked_for})"

    def __call__(self, texts: list[str]) -> list[str]:
        control = read_config(self.config, self.label_column)
        tasks = [{"id": id, "data": task_data(self.config, control, text)} for id, text in enumerate(texts, 1)]
        address, mark, query = self.url.partition("?")
        base, project = address.rstrip("/").removesuffix("/predict"), {"project": self.project}
        with suppress(TempuraError):  # only older backends need it, and /predict reports any real fault
            replace(self, retries=0)._post(f"{base}/setup{mark}{query}", project | {"schema": self.config})
        body = project | {"tasks": tasks, "label_config": self.config, "params": {"context": None}}
        answer = self._post(f"{base}/predict{mark}{query}", body)
        try:
            firsts = (one[0] if one and isinstance(one, list) else one or {} for one in answer["results"])
            return [_label(control, first.get("result") or []) for first in firsts]
        except (AttributeError, KeyError, TypeError):
            raise TempuraError(f"{self} does not answer as an ML backend does. Try it with --endpoint.") from None


def _label(control: Control, regions: list[Any]) -> str:
    """The label for our control. A backend that ignores the config names its own control, which is tried next."""
    named = (replace(control, name=r.get("from_name"), type=r["type"]) for r in regions if r["type"] in CONTROL_TYPES)
    return control.label(regions) or next(named, control).label(regions)
