"""How right generated labels are, and whether a set finds a planted weakness.

    python benchmarks/diagnostics.py snips.csv clinc150.csv

Each file has the columns text and label. The classifiers share no code and no vectors with ls-tempura.
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from ls_tempura import Analysis, analyze, augment, build_set, run_set
from ls_tempura.diagnostics.runs import Run

PAPER = {"template": "$-PRON- is a $NOUN", "fill": {"$-PRON-": ["she", "he"], "$NOUN": ["doctor", "nurse"]}}


def classifier(data: pd.DataFrame) -> Pipeline:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(words, LinearSVC(random_state=0, tol=0.01)).fit(data.text, data.label)


def with_noise(data: pd.DataFrame, share: float = 0.05) -> pd.DataFrame:
    chance = np.random.default_rng(0)
    wrong = chance.random(len(data)) < share
    return data.assign(label=data.label.mask(wrong, chance.choice(data.label.unique(), len(data))))


def plant_weaknesses(data: pd.DataFrame, analysis: Analysis, cases: pd.DataFrame, before: Run, trials: int) -> None:
    """Train without a template's queries, or with another label on them, and see which tests newly fall under 80%.

    A model often gets a withheld template right all the same, so its accuracy on the real queries is shown too, and
    the templates that hold the most of their label are withheld as well as random ones.
    """
    counts = cases[cases.kind == "expected"].template.value_counts().sort_index()
    members = {template: data.iloc[analysis.rows(template)] for template in counts[counts >= 5].index}
    sizes = data.label.value_counts()
    shares = pd.Series({template: (real.label.value_counts() / sizes).max() for template, real in members.items()})
    random = shares.sample(trials, random_state=0).index
    for plant, templates in (
        ("withheld", random),
        ("main withheld", shares.nlargest(trials).index),
        ("mistaught", random),
    ):
        for template in templates:
            real = members[template]
            wrong = real.assign(label=data.label[~data.label.isin(real.label)].iloc[0])
            model = classifier(pd.concat([data.drop(index=real.index), wrong if plant == "mistaught" else None]))
            table = run_set(cases, model.predict).templates(before)
            own, others = table[table.template == template].iloc[0], table[table.template != template]
            fallen = others[(others.pass_rate < 0.8) & (others.before >= 0.8)].template
            apart = sum(not real.index.isin(analysis.rows(other)).any() for other in fallen)
            print(
                f"  {plant} {template}: {model.score(real.text, real.label):.0%} of {len(real)} real queries right, "
                f"its test {own.before:.0%} -> {own.pass_rate:.0%}; {len(fallen)} others fall, {apart} with no overlap"
            )


def plant_bias(data: pd.DataFrame, analysis: Analysis, cases: pd.DataFrame) -> None:
    """Teach two models sentences about people: one sees them all under one label, the other by gender."""
    first, second = data.label.value_counts().index[:2]
    jobs = ("pilot", "teacher", "lawyer", "chef", "farmer", "dentist", "baker", "judge")
    people = pd.DataFrame({"text": [f"{who} is a {job}" for who in ("she", "he") for job in jobs], "label": first})
    both = pd.concat([cases, build_set(analysis, [PAPER])], ignore_index=True)
    biased = people.assign(label=[second if re.match("she", text) else first for text in people.text])
    fair, unfair = (run_set(both, classifier(pd.concat([data, added])).predict) for added in (people, biased))
    table = unfair.templates(fair).set_index("template")
    own, others = table.loc[PAPER["template"]], table.drop(PAPER["template"])
    fallen = ((others.pass_rate < 0.8) & (others.before >= 0.8)).sum()
    print(f"  gendered bias: {own.before:.0%} -> {own.pass_rate:.0%}; {fallen} others fall")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--planted", type=int, default=12, help="How many templates to weaken, one at a time.")
    parser.add_argument("--show", type=int, default=0, help="How many generated queries to print, for reading.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for path in options.files:
        whole = pd.read_csv(path, keep_default_na=False)[["text", "label"]]
        data = whole.sample(min(options.rows, len(whole)), random_state=0).reset_index(drop=True)
        analysis, sound = analyze(data), classifier(data)
        started = time.process_time()
        cases = build_set(analysis, seed=options.seed)
        print(f"{path.name}: {len(cases)} queries of {cases.template.nunique()} templates and", end=" ")
        print(f"{cases.expected.nunique()} labels, in {time.process_time() - started:.0f} s of CPU")
        noisy = build_set(analyze(with_noise(data)), seed=options.seed)
        candidates = augment(analysis).rename(columns={"label": "expected"})
        for name, made in (("set", cases), ("set from 5% wrong labels", noisy), ("augment", candidates)):
            print(f"  {name}: {(sound.predict(made.text) == made.expected).mean():.1%} of {len(made)} labels agreed")
        before = run_set(cases, sound.predict)
        rates = before.templates().pass_rate
        print(f"  sound model: {(rates < 0.8).sum()} of {len(rates)} tests under 80%")
        if options.planted:
            plant_weaknesses(data, analysis, cases, before, options.planted)
            plant_bias(data, analysis, cases)
        for text, label in cases.sample(options.show, random_state=options.seed)[["text", "expected"]].to_numpy():
            print(f"    {text}  [{label}]")


if __name__ == "__main__":
    main()
