"""Finds a spaCy pipeline on this machine, or downloads it from conda-forge."""

import asyncio
import importlib.util
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ls_tempura import paths
from ls_tempura.atomic import replacing
from ls_tempura.cache.keys import fingerprint
from ls_tempura.errors import TempuraError
from ls_tempura.language.catalogue import BLANK
from ls_tempura.progress import Progress

SPACY_SERIES = "3.8"
_PIPELINE_NAME = re.compile(r"[a-z]{2,3}(_[a-z]+){3}")


@dataclass(frozen=True)
class Pipeline:
    """A pipeline's metadata, which is read without loading it."""

    folder: Path
    name: str
    """As in "en_core_web_md-3.8.0"."""
    version: str
    language: str
    entity_types: tuple[str, ...]

    @property
    def files(self) -> list[Path]:
        return [file for file in self.folder.rglob("*") if file.is_file()]


def find_pipeline(name: str, progress: Progress) -> Pipeline:
    """The pipeline at that path, in the installed package of that name, or else from conda-forge."""
    if name.startswith(BLANK):
        return _blank_pipeline(name)
    folder = _find_folder(name, progress)
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
        language = meta["lang"]
    except (ValueError, KeyError) as error:
        raise TempuraError(f"{folder / 'meta.json'} is damaged. Restore it, or set --model to another.") from error
    labels = meta.get("labels", {})
    entity_types = tuple(sorted({*labels.get("ner", ()), *labels.get("entity_ruler", ())}))
    full_name = f"{language}_{meta.get('name')}-{meta.get('version')}"
    return Pipeline(folder, full_name, fingerprint(folder.rglob("*")), language, entity_types)


def _blank_pipeline(name: str) -> Pipeline:
    """It has no files of its own. Its words come from ICU and its stop words from spaCy, so their releases count."""
    if not re.fullmatch("[a-z]{2,3}", code := name.removeprefix(BLANK)):
        raise _unknown_pipeline(name)
    [icu], [spacy] = _package_folders("icu4py"), _package_folders("spacy")
    return Pipeline(icu, name, f"{code}-{fingerprint([icu / '__init__.py', spacy / 'about.py'])}", code, ())


def _find_folder(name: str, progress: Progress) -> Path:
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


def _package_folders(name: str) -> list[Path]:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    return [Path(folder) for folder in spec.submodule_search_locations or []] if spec else []


def _pipeline_in(place: Path) -> Path | None:
    """The folder that holds the pipeline: `place` itself or, in a package, its subfolder NAME-VERSION."""
    configs = [place / "config.cfg", *place.glob("*-*/config.cfg")]
    return next((c.parent.absolute() for c in configs if c.is_file() and c.with_name("meta.json").is_file()), None)


def _unknown_pipeline(name: str) -> TempuraError:
    return TempuraError(
        f"There is no spaCy pipeline {name!r} here or on conda-forge. "
        "Set --model to a name such as de_core_news_md, an installed pipeline, a pipeline's folder, or none."
    )


def _fetch_pipeline(name: str, place: Path, progress: Progress) -> None:
    stage = f"Fetching {name}"
    progress(stage, 0, 0)
    with FileLock(f"{place}.lock"):
        if not place.exists():
            # In a thread, since a notebook's own event loop may be running in this one.
            with replacing(place) as draft, ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _download_package(name, draft.parent)).result().rename(draft)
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
            f"or install it with `python -m spacy download {name}`. {paths.how_to_fetch()}"
        ) from error
    raise _unknown_pipeline(name)
