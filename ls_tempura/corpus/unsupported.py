"""Formats that we recognise but do not read. Read as a table, each would give wrong queries or wrong labels."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ls_tempura.corpus.cells import as_text, is_scores, tags_words
from ls_tempura.errors import TempuraError

_AS_A_TABLE = "save its examples as a table, with the columns text and label."
_RASA_MARKDOWN = f"Convert it to YAML with Rasa 2's `rasa data convert nlu -f yaml`, or {_AS_A_TABLE}"
_RASA_HEADING = re.compile(r"^## *intent:", re.MULTILINE)


def check_lines(opening: Sequence[str]) -> None:
    if _RASA_HEADING.search("".join(opening)) and opening[0].lstrip()[:2] in ("##", "<!", ""):
        raise TempuraError(f"It is in Rasa's old Markdown format, which is not read. {_RASA_MARKDOWN}")
    if 2 * sum(line.startswith("__label__") for line in opening) > sum(map(bool, map(str.strip, opening))):
        raise TempuraError(
            "It is in fastText's format, which is not read. Make a table of it with "
            r"""`perl -pe 'BEGIN { print "label\ttext\n" } s/\s+__label__/|/g; s/^__label__(\S+)\s+/$1\t/' """
            "FILE > queries.tsv`."
        )


def check_labels(table: pd.DataFrame, name: str, cells: list[Any], labels: list[list[str]]) -> None:
    """Refuse a label column whose cells are not the queries' labels. `labels` are those cells, as they were read."""
    distinct = {tuple(cell) for cell in labels if any(cell)}
    is_binary = {label for cell in distinct for label in cell} <= {"0", "1", "True", "False"}
    if is_binary and len(set(map(len, distinct))) == 1 and len(min(distinct)) > 1:
        raise TempuraError(
            f"Column {name!r} is one-hot, with a 0 or 1 for each label. Replace each list by the names or the numbers "
            "of the labels that have a 1."
        )
    if is_scores(next((cell for cell, read in zip(cells, labels, strict=True) if any(read)), None)):
        raise TempuraError(f"Column {name!r} has a score for each label. Replace them by the name of the right one.")
    if tags_words(cells):
        raise TempuraError(
            f"Column {name!r} labels words, and not whole queries. Name another with --label-column, or rename it."
        )
    if name != "answer" and list(table).count("answer") == 1:
        answers = table["answer"].map(as_text)
        refused = sum(any(cell) for cell, answer in zip(labels, answers, strict=True) if answer in ("reject", "ignore"))
        if refused and set(answers) <= {"accept", "reject", "ignore", ""}:
            raise TempuraError(
                f"Column 'answer' rejects or ignores {refused:,} of the labels, as Prodigy does. Keep only the rows "
                "whose answer is accept, as `prodigy db-out --answer accept` does."
            )


def why_no_rasa_folder(folder: Path, files: Sequence[Path]) -> str:
    """What a folder with these files is, and how to read it."""
    if any("_usersays_" in file.name for file in files):
        return (
            f"{folder} is a Dialogflow agent, which is not read. In its folder of intents, join one language's phrases "
            """with `jq -c '{intent: (input_filename | sub("_usersays.*"; "")), examples: .}' *_usersays_en.json """
            "> intents.jsonl`, and name that file."
        )
    if any(file.name == "Intent.json" for file in files):
        return (
            f"{folder} is a Lex bot with a file for each intent. In a locale's folder, join them with "
            "`jq -c . Intents/*/Intent.json > intents.jsonl`, and name that file."
        )
    if any(map(is_rasa_markdown, files)):
        return f"{folder} is in Rasa's old Markdown format, which is not read. {_RASA_MARKDOWN}"
    return f"{folder} is a folder with no Rasa NLU data in YAML. Name one of its files."


def is_rasa_markdown(file: Path) -> bool:
    is_candidate = file.suffix == ".md" and file.stem.lower() != "readme"
    return is_candidate and bool(_RASA_HEADING.search(file.read_text(errors="replace")))
