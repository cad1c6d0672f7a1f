"""Finding the column that holds each role, such as the text or the label."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ls_tempura.errors import TempuraError

USUAL_NAMES = {
    "text": ("text", "query", "utterance", "question", "sentence", "querytext", "searchquery", "message", "phrase"),
    "id": ("id", "taskid", "queryid", "qid"),
    "label": ("label", "labels", "intent", "intents", "category", "class", "truelabel", "goldlabel", "gold"),
    "prediction": ("prediction", "predictions", "predicted", "pred", "predictedlabel", "predictedintent"),
    "frequency": ("frequency", "freq", "count", "traffic"),
    "date": ("date", "timestamp", "datetime", "createdat"),
    "annotator": ("annotator", "labeler", "labeller", "completedby"),
}
"""For each role, the names that find its column, best first, as `plain_name` spells them."""

OUR_PREFIX = "tempura_"


@dataclass(frozen=True)
class ReadOptions:
    """The columns that the user named. Those left empty are found by their usual names."""

    text_column: str = ""
    label_column: str = ""
    id_column: str = ""
    prediction_column: str = ""
    frequency_column: str = ""
    date_column: str = ""
    annotator_column: str = ""
    label_sep: str = ""

    def column(self, role: str) -> str:
        return str(getattr(self, f"{role}_column"))

    def names(self, role: str) -> tuple[str, ...]:
        return (plain_name(self.column(role)),) if self.column(role) else USUAL_NAMES[role]


def plain_name(name: object) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name)).lower() or str(name).strip()


def names_text(name: object) -> bool:
    return plain_name(name) in USUAL_NAMES["text"]


def find_columns(header: Iterable[object], options: ReadOptions) -> dict[str, int]:
    """The place in the header of each role that has a column."""
    names = [str(name) for name in header]
    found: dict[str, int] = {}
    for role in sorted(USUAL_NAMES, key=lambda role: not options.column(role)):
        free = {place: name for place, name in enumerate(names) if options.column(role) or place not in found.values()}
        places = [place for place, name in free.items() if name and name == options.column(role)]
        for wanted in options.names(role):
            places = places or [place for place, name in free.items() if plain_name(name) == wanted]
        if len(places) > 1:
            raise TempuraError(f"{len(places)} columns are named {names[places[0]]!r}. Rename all but the {role}'s.")
        if places:
            found[role] = places[0]
        elif options.column(role) or role == "text":
            missing = f"is named {options.column(role)!r}" if options.column(role) else "looks like the text"
            raise TempuraError(f"No column {missing}; there are {listed(names)}. Name one with --{role}-column.")
    return found


def find_column(header: Iterable[object], wanted: str) -> int:
    names = [plain_name(name) for name in header]
    if plain_name(wanted) not in names:
        raise TempuraError(f"No column is named {wanted!r}. Choose from {listed(header)}.")
    return names.index(plain_name(wanted))


def listed(names: Iterable[object]) -> str:
    """Column names for an error message, without those that we added."""
    return ", ".join([repr(str(name)[:40]) for name in names if not str(name).startswith(OUR_PREFIX)][:20])
