"""What a user would run instead. Each imports only what it needs, and nothing of ours.

python peers.py cleanlab LABELLED.csv    embeds with MiniLM in full precision, then cleanlab's recipe for text
python peers.py spacy TEXTS.csv PIPELINE only runs `nlp.pipe`
"""

import sys

import pandas as pd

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


def spacy(data: pd.DataFrame, pipeline: str) -> None:
    from spacy import load

    for _ in load(pipeline).pipe(data["text"]):
        pass


if __name__ == "__main__":
    {"cleanlab": cleanlab, "spacy": spacy}[sys.argv[1]](pd.read_csv(sys.argv[2]), *sys.argv[3:])
