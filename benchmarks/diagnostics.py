"""Whether a diagnostic set finds a model's real weaknesses.

    python benchmarks/diagnostics.py banking77.csv clinc150.csv hint3-powerplay11.csv

Each file has the columns text and label, or true_label. Its `split` names the train and test rows, or else a quarter is
held out. Sets and models are made from the train rows alone. The models share no code and no vectors with ls-tempura.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC

from ls_tempura import analyze, build_set, run_set
from ls_tempura.diagnostics.perturbations import PERTURBATIONS
from ls_tempura.diagnostics.runs import Run
from ls_tempura.language.models import Language
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.progress import silent

LEAST_TESTED = 5  # held-out queries for a label's error rate to count


def classifier(data: pd.DataFrame, characters: bool = False) -> Pipeline:
    features = [TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)]
    features += [TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)] * characters
    return make_pipeline(make_union(*features), LinearSVC(random_state=0, tol=0.01)).fit(data.text, data.label)


def train_and_test(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    data = pd.read_csv(path, keep_default_na=False)
    data["label"] = data.get("true_label", data.label)
    if "split" not in data:
        data["split"] = np.where(np.random.default_rng(0).random(len(data)) < 0.25, "test", "train")
    train, test = (data.loc[data.split == name, ["text", "label"]].reset_index(drop=True) for name in ("train", "test"))
    return train, test


def by_label(run: Run, model: Pipeline, test: pd.DataFrame) -> float:
    """Spearman's correlation between the labels' failure rates and their error rates on the held-out rows."""
    errors = (
        (model.predict(test.text) != test.label)
        .groupby(test.label)
        .agg(["mean", "size"])
        .query(f"size >= {LEAST_TESTED}")
    )
    both = run.matrix().join(errors, "label", "inner")
    return spearmanr(1 - both.pass_rate, both["mean"]).statistic


def checklist_cases(real: pd.DataFrame) -> Iterator[dict[str, str]]:
    """One of each of CheckList's perturbations that keep a label, for each real query."""
    # Its negations download corpora on import, and its viewer needs an old IPython. Neither is used here.
    sys.modules.update(dict.fromkeys(["pattern", "pattern.en", "checklist.viewer.template_editor"], Mock()))
    import spacy
    from checklist.perturb import Perturb

    np.random.seed(0)
    docs = spacy.load(find_pipeline(Language().pipeline, silent).folder).pipe(real.group)
    for doc, label in zip(docs, real.expected, strict=True):
        changes = [Perturb.add_typos(doc.text), Perturb.contractions(doc.text), Perturb.punctuation(doc)]
        changes += [
            change(doc, n=1) for change in (Perturb.change_names, Perturb.change_location, Perturb.change_number)
        ]
        for name, made in zip(
            ("typos", "contractions", "punctuation", "names", "places", "numbers"), changes, strict=True
        ):
            if made:
                yield {"text": made if isinstance(made, str) else made[0], "expected": label, "template": name}


def rates(run: Run, by: str) -> str:
    return ", ".join(f"{row[by]} {1 - row.pass_rate:.1%} of {row.queries}" for _, row in run.tests([by]).iterrows())


def measure(path: Path, options: argparse.Namespace) -> None:
    train, test = train_and_test(path)
    analysis = analyze(train)
    analysis.templates()
    started = time.process_time()
    cases = build_set(analysis, seed=options.seed)
    print(f"{path.name}: {len(cases)} queries from {len(train)} rows, in {time.process_time() - started:.0f} s of CPU")
    sizes, svm = train.label.value_counts(), classifier(train)
    run, common = run_set(cases, svm.predict), sizes.index[sizes >= 10]
    print(f"  tested: {len(sizes) - len(run.untested)} of {len(sizes)} labels,", end=" ")
    print(f"{(~common.isin(run.untested)).sum()} of {len(common)} with ten queries")
    print(f"  the SVM fails {1 - run.pass_rate:.1%}: {rates(run, 'kind')}")
    print(f"  rank correlation by label: {by_label(run, svm, test):.2f}")
    models = {f"SVM on {share:.0%}": classifier(train.sample(frac=share, random_state=0)) for share in (0.1, 0.3)}
    for name, model in (models | {"SVM": svm, "SVM with characters": classifier(train, characters=True)}).items():
        own = run_set(cases, model.predict)
        print(f"  {name}: accuracy {model.score(test.text, test.label):.1%}, pass rate {own.pass_rate:.1%},", end=" ")
        print(f"rank correlation {by_label(own, model, test):.2f}")
    if options.checklist:
        ours = cases[cases.kind.isin(PERTURBATIONS)]
        theirs = pd.DataFrame(checklist_cases(ours.drop_duplicates("group"))).assign(
            kind="expected", group="", seen=False
        )
        for name, made, by in (("ours", ours, "kind"), ("CheckList", theirs, "template")):
            own = run_set(made, svm.predict)
            print(f"  same rows, {name}: fails {1 - own.pass_rate:.1%} ({rates(own, by)}),", end=" ")
            print(f"rank correlation {by_label(own, svm, test):.2f}")
    generated = run.results[run.results.generated]
    for case in generated.sample(options.show, random_state=options.seed).itertuples():
        print(f"    {case.kind}: {case.text}  [{case.expected}]{'' if case.passed else ' FAILS'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--checklist", action="store_true", help="Compare with CheckList, which must be importable.")
    parser.add_argument("--show", type=int, default=0, help="How many generated queries to print, for reading.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for path in options.files:
        measure(path, options)


if __name__ == "__main__":
    main()
