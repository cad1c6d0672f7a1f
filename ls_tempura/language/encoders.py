"""Finds a sentence encoder's files on this machine, or downloads them from Hugging Face."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ls_tempura import paths
from ls_tempura.atomic import replacing
from ls_tempura.cache.keys import fingerprint
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    ENGLISH: "751bff37182d3f1213fa05d7196b954e230abad9",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
"""The default encoders are pinned to these commits, so that a change upstream cannot change our results."""


@dataclass(frozen=True)
class EncoderFiles:
    config: Path
    tokenizer: Path
    weights: Path
    version: str
    takes_batches: bool = False
    """Whether we know its graph, and can keep the texts of a batch from affecting each other."""

    @property
    def files(self) -> list[Path]:
        return [self.config, self.tokenizer, self.weights]

    def onnx(self) -> Path | bytes:
        """The weights as an ONNX model, converted on first use if they are not one."""
        if self.weights.suffix == ".onnx":
            return _by_text(self.weights) if self.takes_batches else self.weights
        converted = paths.model_cache() / f"{self.version}-batched.onnx"
        if not converted.exists():
            from ls_tempura.language import bert

            with replacing(converted) as draft:
                bert.convert(self.weights, json.loads(self.config.read_bytes()), draft)
        return converted


def find_encoder(name: str, progress: Progress) -> EncoderFiles:
    """The files of the encoder in that folder, or of that name."""
    config = _find_file(name, ["config.json"], progress)
    try:
        settings = json.loads(config.read_bytes())
    except ValueError as error:
        raise TempuraError(f"{config} is not JSON. Download the encoder again, or set --encoder to another.") from error
    convertible = (settings.get("model_type"), settings.get("hidden_act")) == ("bert", "gelu")
    fastest_first = ["onnx/model_quantized.onnx", *["model.safetensors"] * convertible, "onnx/model.onnx"]
    files = config, _find_file(name, ["tokenizer.json"], progress), _find_file(name, fastest_first, progress)
    takes_batches = (name, files[-1].name) == (ENGLISH, "model_quantized.onnx") or files[-1].suffix != ".onnx"
    return EncoderFiles(*files, fingerprint(files), takes_batches)


def _by_text(file: Path) -> bytes:
    import onnx

    from ls_tempura.language.graphs import quantised_by_text

    return quantised_by_text(onnx.load(file))


def _find_file(encoder: str, choices: list[str], progress: Progress) -> Path:
    """The first of these files that is here already, or else the first that can be downloaded."""
    given = Path(encoder).expanduser()
    folder = given if given.is_dir() else paths.model_cache() / re.sub(r"[^\w.-]", "--", encoder)
    if not given.is_dir() and not any((folder / file).is_file() for file in choices):
        _download(encoder, choices, folder, progress)
    for file in choices:
        if (folder / file).is_file():
            return folder / file
    raise TempuraError(f"The encoder {encoder!r} has no {' or '.join(choices)}. Set --encoder to one that has.")


def _download(encoder: str, choices: list[str], folder: Path, progress: Progress) -> None:
    from huggingface_hub import hf_hub_download, list_repo_files

    stage = f"Fetching {encoder}"
    progress(stage, 0, 0)
    revision, bar = REVISIONS.get(encoder), _reporting_bar(stage, progress)
    try:
        if offered := set(choices).intersection(list_repo_files(encoder, revision=revision)):
            best = min(offered, key=choices.index)
            hf_hub_download(encoder, best, revision=revision, local_dir=folder, tqdm_class=bar)
    except Exception as error:  # it may come from the hub, its HTTP client or the disk
        raise TempuraError(
            f"Could not fetch the encoder {encoder!r} from Hugging Face. Check its name and the network. "
            f"{paths.how_to_fetch()}"
        ) from error
    progress(stage, 1, 1)


def _reporting_bar(stage: str, progress: Progress) -> type:
    """A stand-in for the hub's own progress bar, which would write over ours."""
    from huggingface_hub.utils import tqdm

    class Bar(tqdm):
        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(stage, int(self.n), int(self.total or 0))

    return Bar
