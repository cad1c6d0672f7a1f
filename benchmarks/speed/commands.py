"""Whole commands on 10,000 queries, beside what a user would run instead.

    python benchmarks/commands.py LABELLED.csv

Each is a fresh process, and models are already downloaded. The peers are this script with a second argument: `cleanlab`
embeds with MiniLM in full precision and runs cleanlab's recipe for text, and `spacy` only runs `nlp.pipe`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

ROWS = 10_000
ENCODER = "Xenova/all-MiniLM-L6-v2"


def cleanlab(data: pd.DataFrame) -> None:
    import numpy as np
    import onnxruntime
    from cleanlab.filter import find_label_issues
    from huggingface_hub import hf_hub_download
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.preprocessing import normalize
    from threadpoolctl import threadpool_limits
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json")).compile()
    session = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))
    tokens = pd.Series([list(tokenizer.encode(text, padding=None).ids) for text in data["text"]])
    vectors = np.empty((len(data), 384), np.float32)
    for _, batch in tokens.groupby([tokens.map(len), tokens.groupby(tokens.map(len)).cumcount() // 64]):
        ids = np.array(batch.tolist(), np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors[batch.index] = session.run(None, inputs)[0].mean(axis=1)
    labels, model = pd.factorize(data["label"])[0], LogisticRegression(C=10, max_iter=400)
    with threadpool_limits(1):
        find_label_issues(
            labels, cross_val_predict(model, normalize(vectors), labels, method="predict_proba"), n_jobs=1
        )


def spacy(data: pd.DataFrame) -> None:
    from spacy import load

    from ls_tempura.language.models import Language
    from ls_tempura.language.pipelines import find_pipeline
    from ls_tempura.progress import silent

    list(load(find_pipeline(Language.model, silent).folder).pipe(data["text"]))


def main(path: Path) -> None:
    data = pd.read_csv(path).drop_duplicates("text").sample(ROWS, random_state=4)
    ours = str(Path(sys.executable).with_name("ls-tempura"))
    with tempfile.TemporaryDirectory() as folder:
        labelled, texts = Path(folder, "labelled.csv"), Path(folder, "texts.csv")
        data.to_csv(labelled, index=False)
        data[["text"]].to_csv(texts, index=False)
        runs = [
            ("cleanlab", "none", [sys.executable, __file__, labelled, "cleanlab"]),
            ("flags, empty cache", "first", [ours, "flags", labelled]),
            ("flags, cached texts", "first", [ours, "flags", labelled]),
            ("nlp.pipe", "none", [sys.executable, __file__, texts, "spacy"]),
            ("templates, no labels, empty cache", "second", [ours, "templates", texts]),
            ("match, cached texts", "second", [ours, "match", texts, "how do i $VERB my $NOUN"]),
            ("--help", "none", [ours, "--help"]),
        ]
        for name, home, command in runs:
            start = time.perf_counter()
            subprocess.run(
                command, env=os.environ | {"TEMPURA_HOME": f"{folder}/{home}"}, capture_output=True, check=True
            )
            print(f"{name:36}{time.perf_counter() - start:6.2f} s")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        {"cleanlab": cleanlab, "spacy": spacy}[sys.argv[2]](pd.read_csv(sys.argv[1]))
    else:
        main(Path(sys.argv[1]))
