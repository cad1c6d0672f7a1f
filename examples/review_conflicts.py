"""Answer a source's likeliest flags one by one, and write a corrected copy.

python examples/review_conflicts.py ls_tempura/demo/sample.csv fixed.csv
"""

import sys

import ls_tempura

source = ls_tempura.open(sys.argv[1])
for flag in source.analysis().flags().query("suggestion != ''").head(5).itertuples():
    print(f"{flag.text!r} is labelled {flag.label}. {flag.reason}")
    if input(f"Change it to {flag.suggestion}? [y/N] ") == "y":
        print(source.accept(flag.id).summary)
print(*source.export(sys.argv[2]), sep="\n")
