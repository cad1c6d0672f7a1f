"""Answer a source's likeliest flags one by one, and write a corrected copy.

python examples/review_conflicts.py ls_tempura/demo/sample.csv fixed.csv
"""

import sys

from ls_tempura import export
from ls_tempura.sources.opening import Choice, open_source

source = open_source(sys.argv[1])
for flag in source.analysis().flags().query("suggestion != ''").head(5).itertuples():
    print(f"{flag.text!r} is labelled {flag.label}. {flag.reason}")
    if input(f"Change it to {flag.suggestion}? [y/N] ") == "y":
        print(source.accept([Choice(flag.id, flag.text, flag.label, flag.suggestion)]).summary)
export(sys.argv[1], sys.argv[2])
