"""Where ls-tempura keeps its files."""

import os
from pathlib import Path

import platformdirs

from ls_tempura.errors import TempuraError


def home() -> Path:
    """The private folder for verdicts, saved patterns and the cache of parses and vectors."""
    chosen = os.environ.get("TEMPURA_HOME")
    return _created(Path(chosen).expanduser() if chosen else platformdirs.user_data_path("ls-tempura"), "TEMPURA_HOME")


def model_cache() -> Path:
    """The folder for fetched models, shared by every home."""
    return _created(platformdirs.user_cache_path("ls-tempura") / "models", "XDG_CACHE_HOME")


def how_to_fetch() -> str:
    """The remedy for a model that cannot be downloaded."""
    return (
        "Or run `ls-tempura fetch`, with the queries' languages (as in `fetch en de`) and the same --model and "
        f"--encoder, on a machine that has a network, and copy the folder that it prints to {model_cache()}."
    )


def _created(folder: Path, setting: str) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise TempuraError(f"Cannot create {folder} ({error.strerror}). Set {setting} to a writable folder.") from error
    return folder.absolute()
