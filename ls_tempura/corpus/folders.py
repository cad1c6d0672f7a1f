"""Which files of a Rasa project hold its training data."""

import os
import re
from pathlib import Path

from ls_tempura.corpus.unsupported import is_rasa_markdown

_HELD_OUT = {"test", "tests", "train_test_split"}
"""Their examples judge the model, or are copies. A fix must not move a training example there."""
_NOT_DATA = {"models", "results", "node_modules", "site-packages", "__pycache__"}
_NLU = re.compile(rb"""^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?["']?nlu["']? *:""", re.MULTILINE)


def files_in(folder: Path) -> list[Path]:
    """Its files at any depth, in order, but for the hidden ones and those that programs put there."""

    def fail(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if name not in _NOT_DATA and not name.startswith(".")]
        found += [file for name in names if not name.startswith(".") and (file := Path(parent, name)).is_file()]
    return sorted(found)


def yaml_files(folder: Path) -> list[Path]:
    """Those that may hold training data. A file that has several names counts once."""
    files = (file for file in files_in(folder) if _is_yaml(file) and not _is_held_out(file, folder))
    return sorted({file.resolve(): file for file in files}.values())


def holds_nlu(content: bytes) -> bool:
    return bool(_NLU.search(content.replace(b"\0", b"").replace(b"\r", b"\n")))  # UTF-16 pads ASCII with zeros


def left_out(folder: Path) -> list[str]:
    """A note for each kind of file that has examples, but is not read with the folder."""
    files = files_in(folder)
    kinds = {
        "test data": [f for f in files if _is_yaml(f) and _is_held_out(f, folder) and holds_nlu(f.read_bytes())],
        "JSON, which can be read by itself": [
            file for file in files if file.suffix == ".json" and b'"common_examples"' in file.read_bytes()
        ],
        "Markdown, which is not read": list(filter(is_rasa_markdown, files)),
    }
    names = {kind: [file.relative_to(folder).as_posix() for file in kinds[kind]] for kind in kinds}
    return [f"Left out {kind}: {', '.join(names[kind])}." for kind in kinds if kinds[kind]]


def _is_yaml(file: Path) -> bool:
    return file.suffix.lower() in (".yml", ".yaml")


def _is_held_out(file: Path, folder: Path) -> bool:
    return not _HELD_OUT.isdisjoint(file.relative_to(folder).parts[:-1])
