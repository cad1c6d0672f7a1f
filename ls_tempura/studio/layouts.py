"""The columns that each kind of our tabs shows, in its list and beside an open task."""

from ls_tempura.studio.client import Json
from ls_tempura.studio.control import Control
from ls_tempura.studio.tasks import FLAG, LABEL, OUR_COLUMNS, RANK, REASON, SCORE, SUGGESTION, TEMPLATE, TEXT

LAYOUT = 1
"""Raise it when a layout changes, and the next push updates the tabs that were made before."""
_WIDTHS = {"id": 70, LABEL: 180, SUGGESTION: 200, REASON: 360, SCORE: 150, TEMPLATE: 240, FLAG: 175}
"""Pixels, so that a row fits a laptop's screen. Beside an open task there is room for one column of 175.

A column has one width in both views, which is why the flag has a column of its own.
"""
_RAW_LABELS = "tasks:annotations_results"


def layout(kind: str, control: Control, columns: list[Json]) -> Json:
    """The `hiddenColumns` and `columnsWidth` of a new tab. `columns` are those that the project lists."""
    theirs = [c["id"] for c in columns if c.get("parent") and c["id"] not in OUR_COLUMNS]
    texts = [TEXT] if kind == "conflicts" and not control.text_tag.is_plain else list(control.text_tag.keys)
    shown = {
        "all": ["id", "completed_at", "total_annotations", "annotators", *_data(*theirs, TEMPLATE)],
        "next": ["id", "total_annotations", *_data(*texts, RANK)],
    }.get(kind, ["id", *_data(*texts, LABEL, SUGGESTION, REASON, SCORE)])
    beside_task = _data(FLAG if kind == "conflicts" else texts[0])
    every = sorted({*(c["id"] for c in columns if not c.get("parent")), *_data(*theirs, *OUR_COLUMNS)} - {"data"})
    widths = {f"data.{key}" if key in OUR_COLUMNS else key: width for key, width in _WIDTHS.items()}
    return {
        "hiddenColumns": {
            "explore": [f"tasks:{column}" for column in every if column not in shown],
            "labeling": [f"tasks:{column}" for column in every if column not in beside_task],
        },
        "columnsWidth": {
            f"tasks:{c}": width
            for c, width in (dict.fromkeys(_data(*texts), 600 if kind in ("all", "next") else 300) | widths).items()
        },
    }


def is_current(data: Json) -> bool:
    """Whether a view, which another installation may have made, has this layout."""
    return f"tasks:data.{SUGGESTION}" in (data.get("columnsWidth") or {})


def updated(data: Json, new: Json, kind: str, control: Control) -> Json:
    """An older tab's data with a `new` layout. The columns that the new one did not change stay as users set them."""
    changed = {f"tasks:{column}" for column in _data(TEXT, LABEL, SUGGESTION, FLAG)}
    if kind not in ("all", "next"):
        changed |= {_RAW_LABELS, *(f"tasks:{c}" for c in _data(*control.text_tag.keys, REASON, SCORE, TEMPLATE))}
    old = data.get("hiddenColumns") or {}
    hidden = {
        view: sorted(set(old.get(view) or ()) - changed | changed.intersection(columns))
        for view, columns in new["hiddenColumns"].items()
    }
    widths = {column: width for column, width in new["columnsWidth"].items() if column in changed}
    return data | {"hiddenColumns": hidden, "columnsWidth": (data.get("columnsWidth") or {}) | widths}


def _data(*keys: str) -> list[str]:
    return [f"data.{key}" for key in keys]
