"""Train a toy classifier, build a diagnostic set from the same queries, and see where it fails.

python examples/diagnose.py ls_tempura/demo/sample.csv
"""

import sys

import pandas as pd

from ls_tempura import analyze, build_set, run_set

analysis = analyze(sys.argv[1])
labelled = analysis.corpus.table.query("label != ''")
words = labelled.assign(word=labelled["text"].str.lower().str.split()).explode("word", ignore_index=True)
shares = pd.crosstab(words["word"], words["label"], normalize="index")


def predict(texts: list[str]) -> list[str]:
    """Each word votes for the labels that it was seen with."""
    return [shares.reindex(text.lower().split()).sum().idxmax() for text in texts]


run = run_set(build_set(analysis), predict)
print(run.summary)
print(run.matrix()[["label", "pass_rate", *run.kinds]].head(10).round(2).to_string(index=False))
for test in run.tests(["kind"]).query("pass_rate < 1").itertuples():
    print(f"{test.kind}: {test.failures[0]}")
