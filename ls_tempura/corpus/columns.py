"""Finding the column that holds each role, such as the text or the label."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from ls_tempura.errors import TempuraError

COUNT_NAMES = ("frequency", "freq", "count", "traffic")
USUAL_NAMES = {
    "text": (
        *("text", "query", "utterance", "question", "sentence", "querytext", "searchquery", "message", "phrase"),
        *("searchterm", "searchterms", "customersearchterm", "topqueries", "organicgooglesearchquery", "utt"),
        # as Search Console and Ads call it in German, French, Spanish and Italian
        *("häufigstesuchanfragen", "suchanfrage", "suchbegriff", "requêteslesplusfréquentes", "termederecherche"),
        *("consultasprincipales", "términodebúsqueda", "queryprincipali", "terminediricerca"),
    ),
    "id": ("id", "taskid", "queryid", "qid"),
    "label": ("label", "labels", "intent", "intents", "category", "class", "truelabel", "goldlabel", "gold", "tag"),
    "prediction": ("prediction", "predictions", "predicted", "pred", "predictedlabel", "predictedintent"),
    "frequency": (
        *COUNT_NAMES,
        *("searches", "totaluniquesearches", "uniquesearches", "totalsearches", "searchcount", "querycount"),
        *("searchvolume", "avgmonthlysearches", "eventcount", "impressions", "impr", "impressionen", "impresiones"),
        *("impressioni", "organicgooglesearchimpressions", "clicks", "klicks", "clics"),
    ),
    "date": ("date", "timestamp", "datetime", "createdat", "day", "querytime"),
    "annotator": ("annotator", "labeler", "labeller", "completedby"),
}
"""For each role, the names that find its column, best first, as `plain_name` spells them."""
_COMPOUND_NAMES = {
    "text": re.compile(
        r"(customer|user|client|caller|visitor|input|raw|original|full|sample|example|training|search|sitesearch)?"
        r"(texts?|query|queries|utterances?|questions?|sentences?|messages?|phrases?|keywords?|searchterms?)"
        r"(text|string|body|content)?|(user|customer)(input|request|says)|(review|tweet|ticket|comment|email)(text|body)"
    ),
    "label": re.compile(
        r"(true|gold|correct|expected|actual|final|human|manual|annotated|assigned|target|user|customer|query|search)?"
        r"(label|intent|category|class)(name|text|label|tag)?|groundtruth"
    ),
}
"""Names such as "Customer Message" and "intent_name". One is taken if no other, and no usual name, is there."""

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
    speaker: str = ""

    def column(self, role: str) -> str:
        return str(getattr(self, f"{role}_column"))

    def names(self, role: str) -> tuple[str, ...]:
        return (plain_name(self.column(role)),) if self.column(role) else USUAL_NAMES[role]

    def fits(self, role: str, name: object) -> bool:
        """Whether a column of this name could have the role."""
        return plain_name(name) in self.names(role) or (not self.column(role) and _is_compound(role, name))


class MissingColumnError(TempuraError):
    def __init__(self, message: str, role: str = "text") -> None:
        super().__init__(message)
        self.role = role


def plain_name(name: object) -> str:
    """A column's name without its case, spaces and punctuation."""
    return _plain(str(name))


@lru_cache(maxsize=1024)  # the keys of a JSON file come again with each object
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower() or name.strip()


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
        if len(places := places or [place for place, name in free.items() if options.fits(role, name)]) == 1:
            found[role] = places[0]
        elif options.column(role) or role == "text":
            missing = f"is named {options.column(role)!r}" if options.column(role) else "looks like the text"
            raise MissingColumnError(f"No column {missing}.", role)
    return found


def find_column(header: Iterable[object], wanted: str) -> int:
    names = [plain_name(name) for name in header]
    if plain_name(wanted) not in names:
        raise TempuraError(f"No column is named {wanted!r}. Choose from {listed(header)}.")
    return names.index(plain_name(wanted))


def listed(names: Iterable[object]) -> str:
    """Column names for an error message, without those that we added."""
    return ", ".join([repr(str(name)[:40]) for name in names if not str(name).startswith(OUR_PREFIX)][:20])


def _is_compound(role: str, name: object) -> bool:
    return role in _COMPOUND_NAMES and bool(_COMPOUND_NAMES[role].fullmatch(plain_name(name)))
