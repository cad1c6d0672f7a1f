import re

import pandas as pd
import pytest

from ls_tempura import TempuraError, analyze, build_set, read_set, run_set
from ls_tempura.analysis.analysis import results_of
from ls_tempura.corpus.text import text_key
from ls_tempura.diagnostics.coverage import caveats
from ls_tempura.diagnostics.fluency import Fluency
from ls_tempura.diagnostics.recipes import parse_tests

KEYWORDS = {"weather": "weather", "recipe": "cook|bake|boil|fry", "repair": "fix|rep", "shopping": "list"}


def texts(analysis, **test):
    return build_set(analysis, [test])["text"].tolist()


def test_the_default_set_is_new_natural_and_rightly_labelled(cli, queries):
    cli("diagnose", "build", "queries.csv", "-o", "set.jsonl")
    cases = read_set("set.jsonl").query("kind == 'expected'")
    assert set(cases["expected"]) >= {"weather", "recipe", "shopping", "timer"}
    assert cases["generated"].all()
    assert cases["text"].is_unique
    assert set(map(text_key, cases["text"])).isdisjoint(map(text_key, queries["text"]))
    for text, label in cases[["text", "expected"]].to_numpy():
        assert re.search(KEYWORDS.get(label, label), text)
        assert not re.search(r"\$|\ba [aeiou]|\ban [^aeiou]", text)


def test_generated_queries_match_their_template(analysis):
    cases = build_set(analysis).query("kind == 'expected'").reset_index()
    parsed = analyze(cases[["text"]])
    assert all(row in parsed.rows(template) for row, template in cases["template"].items())


def test_only_the_seed_changes_a_set(queries, analysis):
    shuffled = analyze(queries.sample(frac=1, random_state=1))
    assert build_set(shuffled, per_template=3).equals(build_set(analysis, per_template=3))
    assert not build_set(analysis, per_template=3, seed=1).equals(build_set(analysis, per_template=3))


def test_a_flagged_query_lends_nothing(queries):
    wrong = pd.DataFrame({"text": ["what is the weather in Oslo today"] * 2, "label": ["weather", "timer"]})
    right = analyze(pd.concat([queries, wrong[:1]]))
    assert build_set(right, per_template=30)["text"].str.contains("Oslo").any()
    assert not build_set(analyze(pd.concat([queries, wrong])), per_template=30)["text"].str.contains("Oslo").any()


def test_where_the_filler_decides_it_keeps_its_label(analysis):
    cases = build_set(analysis, [{"template": "how $VERB i $VERB $NOUN", "kind": "expected"}], per_template=50)
    assert set(cases["expected"]) == {"recipe", "repair"}
    assert (cases["text"].str.contains(" my ") == (cases["expected"] == "repair")).all()


def test_templates_that_the_model_fails_get_a_slice(queries):
    predicted = queries.assign(prediction=queries["label"].replace("timer", "weather"))
    real = build_set(analyze(predicted)).query("kind == 'slice'")
    assert set(real["expected"]) == {"timer"}
    assert (real["seen"] & ~real["generated"] & real["text"].isin(queries["text"])).all()


def test_slices_of_a_pattern_and_a_cluster(analysis, queries):
    timers = set(queries.query("label == 'timer'")["text"])
    assert set(texts(analysis, template="set ...", kind="slice")) == timers
    node = analysis.cluster("set").nodes()["path"][0]
    assert set(texts(analysis, cluster=[node])) <= timers


def test_a_slice_keeps_to_the_expected_label(analysis, queries):
    recipes = set(queries.query("label == 'recipe'")["text"])
    assert set(texts(analysis, template="how ...", kind="slice", expected="recipe")) == recipes


def test_two_invariances_of_one_template_need_not_agree(analysis):
    tests = [{"template": "$PRON{she,he} is a $NOUN", "fill": {"$NOUN": [noun]}} for noun in ("doctor", "nurse")]
    assert run_set(build_set(analysis, tests), lambda texts: [text.split()[-1] for text in texts]).pass_rate == 1


def test_several_expected_labels_come_in_any_order(queries):
    analysis = analyze(queries.replace({"label": {"timer": "kitchen|timer"}}), label_sep="|")
    cases = build_set(analysis, [{"template": "set ...", "kind": "slice", "expected": "timer|kitchen"}])
    assert set(cases["expected"]) == {"kitchen|timer"}


def test_the_papers_case_from_yaml(cli, folder):
    yaml = "template: $-PRON- is a $NOUN\nfill: {$-PRON-: [she, he], $NOUN: [doctor, nurse]}"
    (folder / "tests.yaml").write_text(yaml)
    cli("diagnose", "build", "queries.csv", "--tests", "tests.yaml", "-o", "set.jsonl")
    cases = read_set("set.jsonl")
    assert cases["text"].tolist() == ["she is a doctor", "she is a nurse", "he is a doctor", "he is a nurse"]
    assert cases[["kind", "group"]].drop_duplicates().to_numpy().tolist() == [["invariance", "all"]]


def test_vary_makes_a_group_for_each_other_filler(analysis):
    cases = build_set(analysis, [{"template": "$PRON{she,he} is a $NOUN{doctor,nurse}", "vary": "$PRON"}])
    assert cases.groupby("group")["text"].agg(list)["nurse"] == ["she is a nurse", "he is a nurse"]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("$PRON{i,she} $be a $NOUN{engineer}", ["i am an engineer", "she is an engineer"]),
        ("$PRON{they,he} $want an $NOUN{unicorn}", ["they want a unicorn", "he wants a unicorn"]),
        ("what $be $NOUN{the fees,my balance}", ["what are the fees", "what is my balance"]),
        ("why $do $PRON{we,she} $have a $NOUN{hour}", ["why do we have an hour", "why does she have an hour"]),
        ("(can|may) $PRON{he} $go ...", ["can he go", "may he go"]),
        ("$PRON{she} $VERB{cook,try,wash,can}", ["she cooks", "she tries", "she washes", "she can"]),
        ("$PRON{he} $VERB{cooked,cooks,pick up} rice", ["he cooked rice", "he cooks rice", "he picks up rice"]),
        ("$PRON{they,you} $be a $NOUN{nurse}", ["they are nurses", "you are a nurse"]),
        ("do you think $PRON{i,he} $be late", ["do you think i am late", "do you think he is late"]),
        ("i have to go and $PRON{we,he} $be late", ["i have to go and we are late", "i have to go and he is late"]),
        ("let $PRON{him,it} $go home", ["let him go home", "let it go home"]),
        ("why doesn't $PRON{she,he} $pay me", ["why doesn't she pay me", "why doesn't he pay me"]),
        ("do the $NOUN{dishes,laundry}", ["do the dishes", "do the laundry"]),
        ("Call $PERSON{Mary,John} ASAP", ["Call Mary ASAP", "Call John ASAP"]),
        ("(she|he) is a (doctor|owl)", ["she is a doctor", "she is an owl", "he is a doctor", "he is an owl"]),
        ("call $PERSON{Mary,John}'s $NOUN{office}", ["call Mary's office", "call John's office"]),
        ("$PERSON{Ann,Bo}, is it $NUM{5}% off?", ["Ann, is it 5% off?", "Bo, is it 5% off?"]),
        ("is she a (doctor|nurse)?", ["is she a doctor?", "is she a nurse?"]),
        ("stop it (now|please)?", ["stop it now", "stop it please", "stop it"]),
    ],
)
def test_listed_fillers_agree(analysis, template, expected):
    assert texts(analysis, template=template) == expected


def test_each_use_of_a_slot_can_have_its_own_fillers(analysis):
    fill = {"$GPE#1": ["Oslo"], "$GPE#2": ["Rome", "Bern"]}
    assert texts(analysis, template="from $GPE to $GPE", fill=fill) == ["from Oslo to Rome", "from Oslo to Bern"]


def test_typed_fillers_are_never_ignored(analysis):
    test = {"template": "how do i $VERB{boil} $NOUN{rice,salmon}", "fill": {"$VERB": ["cook"]}, "expected": "recipe"}
    cases = build_set(analysis, [test])
    assert cases.set_index("text")["seen"].to_dict() == {"how do i cook rice": False, "how do i cook salmon": True}
    assert texts(analysis, **test, kind="slice") == ["how do i cook salmon"]


def test_a_slot_is_filled_from_any_query_if_its_template_has_none(analysis):
    made = texts(analysis, template="call $PERSON's $NOUN", fill={"$PERSON": ["Mary"]})
    assert len(made) == 3
    assert all(re.fullmatch(r"call Mary's \w+", text) for text in made)


def test_a_possessive_is_filled_from_inside_the_sources_units():
    real = analyze(["call Mary's office", "call John's phone", "call Susan's office"])
    made = texts(real, template="call $PERSON's $NOUN")
    assert set(made) == {f"call {who}'s {what}" for who in ("Mary", "John", "Susan") for what in ("office", "phone")}


def test_a_wording_that_the_source_lacks_gets_the_fillers_of_its_label(analysis):
    made = texts(analysis, template="is it raining in $GPE, please?", expected="weather")
    assert made == [f"is it raining in {city}, please?" for city in ("Berlin", "Chicago", "London")]


def test_any_template_with_queries_gives_a_set(queries, analysis):
    assert {"typo", "keywords"} <= set(build_set(analysis, [{"template": "what is the weather in Paris ..."}])["kind"])
    cases = build_set(analyze(queries[["text"]]), [{"template": "set a timer ..."}])
    assert set(cases["kind"]) == {"invariance"}
    assert set(cases.groupby("group")["seen"].agg(tuple)) == {(True, False)}


def test_a_slot_with_no_list_draws_on_the_expected_label(analysis, queries):
    made = texts(analysis, template="how $VERB i $VERB{roast,grill} $NOUN", expected="recipe")
    assert made
    assert all(re.fullmatch(r"how do i (roast|grill) (rice|salmon|chicken|pasta|fish)", text) for text in made)


def test_invariance_across_a_family_changes_only_the_wording(analysis):
    cases = build_set(analysis, [{"template": "how (do|can) i $VERB $NOUN", "kind": "invariance"}])
    for first, second in cases.groupby("group")["text"].agg(sorted):
        assert first.replace(" can ", " do ") == second != first


def test_sizes_are_capped(analysis):
    assert 0 < len(build_set(analysis, size=7)) <= 7
    words = [f"word{number}" for number in range(1000)]
    with pytest.raises(TempuraError, match="1,000,000,000,000 queries"):
        texts(analysis, template="$ADJ $ADJ $ADJ $ADJ", fill={"$ADJ": words})
    with pytest.raises(TempuraError, match="over 100 templates"):
        texts(analysis, template="(a|b) " * 60)


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("[", "not valid YAML"),
        ("", "is not a test"),
        ("tempalte: a", "is not a test"),
        ("template: [a]", "each one text"),
        ("{template: a, kind: other}", "no kind of test"),
        ("{template: $NOUN, fill: {$NOUN: dog}}", "lists of words"),
        ("{template: $NOUN, fill: {$VERB: [go]}}", "has no slot"),
        ("{template: $NOUN, fill: {$NOUN: [dog]}, kind: expected}", "need a label"),
        ("{template: $NOUN, expected: other}", "No query has the label"),
        ("{template: $NOUN, fill: {$NOUN: []}}", "is empty"),
        ("{template: $NOUN, fill: {$NOUN: [dog]}}", "needs two queries"),
        ("{template: $NOUN, fill: {$NOUN#2: [dog]}}", "has no slot"),
        ("{cluster: [set/VB/ROOT], fill: {$NOUN: [dog]}}", "has no slots"),
        ("{template: set ..., kind: unseen}", "the inbox has no query"),
        ("template: nothing like $NOUN", "gives no queries"),
    ],
)
def test_a_bad_test_is_refused(analysis, yaml, cause):
    with pytest.raises(TempuraError, match=cause):
        build_set(analysis, parse_tests(yaml))


def test_a_wrong_article_or_rare_wording_is_not_fluent(analysis):
    made = ["add a pear to my market list", "add a apple to my market list", "add list my to pear a market"]
    assert Fluency(results_of(analysis).text_index.words).accepts(
        results_of(analysis).text_index.language.parse(made)
    ) == [True, False, False]


def test_a_small_set_says_that_it_is_full_and_tests_little(analysis):
    said = " ".join(caveats(build_set(analysis, size=len(analysis.label_health()))))
    assert "Left out, since the set is full" in said
    assert "Tested with fewer than 5 queries" in said
