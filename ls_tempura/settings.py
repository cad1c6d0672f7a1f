"""How a source is read and analysed."""

from dataclasses import dataclass, field

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.language.models import Language


@dataclass(frozen=True)
class Settings:
    read: ReadOptions = field(default_factory=ReadOptions)
    language: Language = field(default_factory=Language)
    slots: dict[str, list[str]] = field(default_factory=dict)
    """The user's own entity types, each with its words."""
    patterns: dict[str, str] = field(default_factory=dict)
    """Named patterns, beside those that are saved for the source."""
