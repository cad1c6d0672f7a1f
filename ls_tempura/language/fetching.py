"""Finds a model on this machine, or downloads it."""

import asyncio
import hashlib
import importlib.util
import re
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from ls_tempura import paths
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress

SPACY_SERIES = "3.8"
_PIPELINE_NAME = re.compile(r"[a-z]{2,3}(_[a-z]+){3}")


def find_pipeline(name: str, progress: Progress) -> Path:
    """The folder of a spaCy pipeline: at that path, in an installed package, or else from conda-forge."""
    for place in [Path(name).expanduser(), *_package_folders(name)]:
        if folder := _pipeline_in(place):
            return folder
    if not _PIPELINE_NAME.fullmatch(name):
        raise _unknown_pipeline(name)
    place = paths.model_cache() / f"{name}-{SPACY_SERIES}"
    if not place.exists():
        _fetch_pipeline(name, place, progress)
    if folder := _pipeline_in(place):
        return folder
    raise TempuraError(f"The pipeline in {place} is damaged. Delete that folder, and it will be fetched again.")


def fingerprint(files: Iterable[Path]) -> str:
    """Changes when a model's files do, as when it is trained again in place."""
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files) if file.is_file()]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()


def _package_folders(name: str) -> list[Path]:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    return [Path(folder) for folder in spec.submodule_search_locations or []] if spec else []


def _pipeline_in(place: Path) -> Path | None:
    """A packaged pipeline lies one folder down, in NAME-VERSION."""
    configs = [place / "config.cfg", *place.glob("*-*/config.cfg")]
    return next((c.parent.absolute() for c in configs if c.is_file() and c.with_name("meta.json").is_file()), None)


def _unknown_pipeline(name: str) -> TempuraError:
    return TempuraError(
        f"There is no spaCy pipeline {name!r} here or on conda-forge. "
        "Set --model to a name such as de_core_news_md, an installed pipeline, or a pipeline's folder."
    )


def _fetch_pipeline(name: str, place: Path, progress: Progress) -> None:
    stage = f"Fetching {name}"
    progress(stage, 0, 0)
    with FileLock(f"{place}.lock"), tempfile.TemporaryDirectory(dir=place.parent) as scratch:
        if not place.exists():
            # In a thread, since a notebook's own event loop may be running in this one.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _download_package(name, Path(scratch))).result().rename(place)
    progress(stage, 1, 1)


async def _download_package(name: str, scratch: Path) -> Path:
    from rattler import Client, Gateway, package_streaming

    spec = f"spacy-model-{name} {SPACY_SERIES}.*"
    try:
        [records] = await Gateway(scratch / "index").query(["conda-forge"], ["noarch"], [spec], recursive=False)
        if records:
            newest = max(records, key=lambda record: (record.version, record.build_number))
            await package_streaming.download_and_extract(Client(), newest.url, scratch / "package", newest.sha256)
            return scratch / "package" / "site-packages" / name
    except Exception as error:  # rattler's errors share no narrower base
        raise TempuraError(
            f"Could not fetch the spaCy pipeline {name} from conda-forge. Check the network, "
            f"or install it with `python -m spacy download {name}`, or set --model to its folder."
        ) from error
    raise _unknown_pipeline(name)


def find_encoder_file(encoder: str, choices: list[str], progress: Progress) -> Path:
    """The first of these files that the encoder has: in its folder, among earlier downloads, or on Hugging Face."""
    given = Path(encoder).expanduser()
    folder = given if given.is_dir() else paths.model_cache() / re.sub(r"[^\w.-]", "--", encoder)
    for file in choices:
        if (folder / file).is_file():
            return folder / file
    for file in [] if given.is_dir() else choices:
        if _download_file(encoder, file, folder, progress):
            return folder / file
    raise TempuraError(f"The encoder {encoder} has no {' or '.join(choices)}. Set --encoder to one that has.")


def _download_file(encoder: str, file: str, folder: Path, progress: Progress) -> bool:
    from huggingface_hub import errors, hf_hub_download

    stage = f"Fetching {encoder}"
    progress(stage, 0, 0)
    try:
        hf_hub_download(encoder, file, local_dir=folder)
    except errors.RemoteEntryNotFoundError:
        return False
    except Exception as error:  # the hub's, its HTTP client's and the disk's
        raise TempuraError(
            f"Could not fetch the encoder {encoder!r} from Hugging Face. Check its name and the network, "
            "or download it elsewhere and set --encoder to its folder."
        ) from error
    progress(stage, 1, 1)
    return True
