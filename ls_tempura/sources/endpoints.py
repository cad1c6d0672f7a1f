"""The user's own model behind HTTP."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import requests
from requests.adapters import HTTPAdapter, Retry

from ls_tempura.errors import TempuraError
from ls_tempura.studio.config import CONTROL_TYPES, Control, read_config
from ls_tempura.studio.sets import task_data

TIMEOUT, RETRIES = 60.0, 3
AUTHORIZATION = "TEMPURA_MODEL_AUTHORIZATION"
_PASSING = (429, 500, 502, 503, 504)


@dataclass(frozen=True, repr=False)
class Endpoint:
    """A model that answers `{"texts": [...]}` with a list of labels, bare or under "labels" or "predictions"."""

    url: str
    timeout: float = TIMEOUT
    retries: int = RETRIES

    def __call__(self, texts: list[str]) -> Any:
        answer = self._post(self.url, {"texts": texts})
        return answer.get("labels", answer.get("predictions", answer)) if isinstance(answer, dict) else answer

    def __repr__(self) -> str:
        """The address without the parts that may hold a key."""
        return re.sub(r"[^/]*@|\?.*", "", self.url)

    def _post(self, url: str, body: object) -> Any:
        retry = Retry(
            self.retries, status_forcelist=_PASSING, allowed_methods=None, backoff_factor=0.5, raise_on_status=False
        )
        headers = {"Authorization": os.environ[AUTHORIZATION]} if os.environ.get(AUTHORIZATION) else {}
        try:
            with requests.Session() as session:
                for scheme in ("http://", "https://"):
                    session.mount(scheme, HTTPAdapter(max_retries=retry))
                response = session.post(url, json=body, headers=headers, timeout=self.timeout, allow_redirects=False)
            if response.status_code == 200:
                return response.json()
        except (requests.RequestException, ValueError) as error:
            cause = type(error).__name__  # its message repeats the whole address
            raise TempuraError(f"No JSON answer came from {self} ({cause}). Check that it runs, and in time.") from None
        remedy = f"Set {AUTHORIZATION}." if response.status_code in (401, 403) else "Check the address and its log."
        raise TempuraError(f"{self} answered {response.status_code} {response.reason}. {remedy}")


@dataclass(frozen=True, repr=False, kw_only=True)
class Backend(Endpoint):
    """A Label Studio ML backend, asked as a project with this labelling config would ask it."""

    config: str
    label_column: str = ""
    project: str = "0.0"
    """The project's id and time of creation, under which a backend keeps what it has learnt."""

    def __call__(self, texts: list[str]) -> list[str]:
        control = read_config(self.config, self.label_column)
        tasks = [{"id": id, "data": task_data(self.config, control, text)} for id, text in enumerate(texts, 1)]
        base, project = self.url.rstrip("/").removesuffix("/predict"), {"project": self.project}
        with suppress(TempuraError):  # only older backends need it, and /predict reports any real fault
            replace(self, retries=0)._post(f"{base}/setup", project | {"schema": self.config})
        body = project | {"tasks": tasks, "label_config": self.config, "params": {"context": None}}
        answer = self._post(f"{base}/predict", body)
        try:
            firsts = (one[0] if one and isinstance(one, list) else one or {} for one in answer["results"])
            return [_label(control, first.get("result") or []) for first in firsts]
        except (AttributeError, KeyError, TypeError):
            raise TempuraError(f"{self} does not answer as an ML backend does. Try it with --endpoint.") from None


def _label(control: Control, regions: list[Any]) -> str:
    """What the regions give for our control or, from a backend that ignores the config, for its own."""
    named = (replace(control, name=r.get("from_name"), type=r["type"]) for r in regions if r["type"] in CONTROL_TYPES)
    return control.label(regions) or next(named, control).label(regions)
