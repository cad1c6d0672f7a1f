"""Train a small classifier, build a diagnostic set from the same queries, and see where it fails.

python examples/diagnose.py ls_tempura/demo/sample.csv
"""

import sys

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from ls_tempura import analyze, build_set, run_set

analysis = analyze(sys.argv[1])
labelled = analysis.corpus.table.query("label != ''")
model = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(labelled["text"], labelled["label"])

run = run_set(build_set(analysis), model.predict)
print(run.summary)
for test in run.templates().query("pass_rate < 1").itertuples():
    print(f"{test.pass_rate:4.0%}  {test.template}: {test.failures[0]}")
