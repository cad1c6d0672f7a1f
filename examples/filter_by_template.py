"""List a source's first templates, and the queries of a pattern.

python examples/filter_by_template.py ls_tempura/demo/sample.csv 'how do i $VERB $NOUN'
"""

import sys

from ls_tempura import analyze

analysis = analyze(sys.argv[1])
print(analysis.templates()[["template", "coverage", "majority", "purity"]].head().to_string(index=False))
print(analysis.match(sys.argv[2])[["text", "label", "slots"]].to_string(index=False))
