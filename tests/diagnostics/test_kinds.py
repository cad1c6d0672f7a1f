"""The kinds of test that take a memorised cue away, and what a set says that it leaves out."""

import itertools
import re

import pandas as pd
import pytest

from ls_tempura import analyze, build_set, run_set
from ls_tempura.diagnostics.grammar import inflected
from ls_tempura.diagnostics.perturbations import _slips
from ls_tempura.diagnostics.runs import Lookup
from ls_tempura.diagnostics.seeds import SeedQueries


@pytest.fixture(scope="module")
def cases(analysis):
    return build_set(analysis)


def made(cases, kind):
    pairs = cases.query("kind == @kind and generated")[["text", "group"]].to_numpy().tolist()
    assert pairs
    return pairs


def test_a_model_that_only_memorises_fails_what_is_not_marked_seen(cases, queries):
    results = run_set(cases, Lookup(queries.to_numpy())).results
    assert results["passed"].equals(results["seen"])
    assert set(cases["expected"]) == set(queries["label"])
    assert cases["text"].is_unique


def test_a_changed_query_expects_the_label_of_its_origin(cases, queries):
    changed = cases[cases["kind"].isin(["typo", "synonym", "keywords", "greeting"])]
    assert changed["group"].map(dict(queries.to_numpy())).equals(changed["expected"])


def test_a_typo_is_in_a_telling_word(cases):
    for text, real in made(cases, "typo"):
        changed = [(new, old) for new, old in zip(text.split(), real.split(), strict=True) if new != old]
        assert 1 <= len(changed) <= 2
        assert all(new.lower() in _slips(old.lower()) for new, old in changed)
    assert not any("timer" in text for text, real in made(cases, "typo") if "timer" in real)


def test_words_of_syllables_and_codes_get_no_typo():
    assert not any(map(_slips, ["設定してください", "안녕하세요", "ab1234", "pin"]))


def test_a_synonym_replaces_a_telling_word(cases):
    assert any(text == real.replace("timer", "countdown") for text, real in made(cases, "synonym"))
    forms = [
        ("reply", "NNS"),
        ("call off", "VBD"),
        ("modify", "VBN"),
        ("erase", "VBG"),
        ("buy", "VBD"),
        ("stop", "VBG"),
    ]
    assert [inflected(*form) for form in forms] == ["replies", "called off", "modified", "erasing", "", ""]


def test_keywords_keep_a_negation(queries):
    things = ["card", "phone", "laptop", "app", "heater", "screen"]
    added = [(f"it is not the {thing} that i ordered", "complaint") for thing in things]
    cases = build_set(analyze(pd.concat([queries, pd.DataFrame(added, columns=["text", "label"])])))
    for text, real in made(cases, "keywords"):
        assert set(text.split()) < set(real.lower().split())
        assert ("not" in text.split()) == ("not" in real.split())
    assert any("not" in text for text, _ in made(cases, "keywords"))


def test_a_greeting_leaves_the_query_whole(cases):
    assert all(re.fullmatch(rf".+ {real}, .*(thank|cheers).*", text) for text, real in made(cases, "greeting"))


def test_a_minimal_pair_is_one_word_apart_and_has_two_labels():
    endings = ["today", "again", "this morning", "yesterday", "last night", "just now", "this week", "on monday"]
    rows = [
        (f"{opening} {thing} was declined {ending}", thing)
        for (one, thing), (two, ending) in itertools.product(enumerate(["card", "transfer"]), enumerate(endings))
        for three, opening in enumerate(["i think my", "help, my", "it seems my"])
        if (one + two + three) % 2
    ]
    pairs = build_set(analyze(pd.DataFrame(rows, columns=["text", "label"]))).query("kind == 'contrast'")
    assert len(pairs)
    for _, pair in pairs.groupby("group"):
        assert len({text.replace(label, "X") for text, label in pair[["text", "expected"]].to_numpy()}) == 1
        assert sorted(pair["expected"]) == ["card", "transfer"]


def test_unseen_queries_come_from_the_inbox(queries):
    log = ["what is the weather in Paris today", "what is the weather in London tonight", queries["text"][0]]
    cases = build_set(analyze(pd.concat([queries, pd.DataFrame({"text": log})]))).query("kind == 'unseen'")
    assert sorted(cases["text"]) == sorted(log[:2])
    assert (set(cases["expected"]), cases["generated"].any(), cases["seen"].any()) == ({"weather"}, False, False)


def test_a_label_that_gives_no_new_query_is_tested_with_real_ones(queries):
    terse = pd.DataFrame({"text": ["ok", "yes", "yep", "k", "y"] * 2, "label": "agree"})
    run = run_set(build_set(analyze(pd.concat([queries, terse]))), lambda texts: ["agree"] * len(texts))
    assert not run.untested
    assert "Tested only with queries that the model may have seen in training: agree." in run.summary


def test_build_names_the_labels_that_there_was_no_room_for(cli):
    said = cli("diagnose", "build", "queries.csv", "--size", "4").stderr
    assert "Untested: 1 of 5 labels, with their queries: repair (8)." in said
    assert "A pass rate is not an accuracy" in said


@pytest.mark.parametrize(("has_tags", "absent"), [(True, set()), (False, {"keywords", "contrast", "expected"})])
def test_another_language_gets_no_english_and_is_told_so(analysis, monkeypatch, has_tags, absent):
    monkeypatch.setattr(SeedQueries, "is_english", False)
    monkeypatch.setattr(SeedQueries, "has_tags", has_tags)
    cases = build_set(analysis)
    assert (absent | {"greeting", "synonym"}).isdisjoint(cases["kind"])
    summary = run_set(cases, lambda texts: texts).summary
    assert "the queries are not all in English: synonym, greeting." in summary
    assert ("no pipeline tags" in summary) != has_tags
    assert build_set(analysis, [{"template": "voy a (Italia|Irlanda)"}])["text"][0] == "voy a Italia"
