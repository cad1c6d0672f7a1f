import numpy as np
import pytest

from ls_tempura import TempuraError
from ls_tempura.analysis.analysis import reanalysed, results_of
from ls_tempura.analysis.browsing import templates_behind
from tests.annotated import analysis_of, matching

NOUNS = ["jazz", "rock", "soul", "funk", "news", "chess", "golf", "polo"]
PLAY = [f"play/VERB [{noun}/NOUN]" for noun in NOUNS]
ORDER = [f"order/VERB [{noun}/NOUN] today/ADV" for noun in ("tea", "rice", "soup", "figs", "jam", "oil")]
STOP = [f"stop/VERB [{noun}/NOUN] at/ADP once/ADV" for noun in ("fans", "taps", "ads", "bots", "cars", "fees")]
LABELS = ["music"] * 8 + ["food", "shop"] * 3 + ["stop"] * 6


@pytest.fixture(scope="module")
def analysis():
    predictions = [*LABELS[:14], *["music"] * 6]
    return analysis_of(*PLAY, *ORDER, *STOP, label=LABELS, prediction=predictions, frequency=[10] + [1] * 19)


@pytest.mark.parametrize(
    ("objective", "first"),
    [("readable", "play $NOUN"), ("labels", "order $NOUN today"), ("errors", "stop $NOUN at once")],
)
def test_each_objective_brings_its_group_forward(analysis, objective, first):
    assert analysis.templates(objective=objective)["template"].iloc[0] == first


def test_a_groups_statistics(analysis):
    found = analysis.statistics("$VERB $NOUN (today)?")
    assert (found["coverage"], found["traffic"], found["majority"], found["error_rate"]) == (14, 23, "music", 0)
    assert found["labels"] == {"music": 8, "food": 3, "shop": 3}
    assert found["purity"] == 8 / 14
    assert found["slots"][0]["words"][1] == {"word": "order", "coverage": 6, "labels": {"food": 3, "shop": 3}}
    assert analysis.statistics("stop ...")["error_rate"] == 1


def test_long_queries_get_a_partial_template_and_cover_is_reported_apart():
    fillers = ["a/DET " * count for count in range(1, 5)]
    analysis = analysis_of(
        *PLAY[:4], *(f"{x}verify/VERB [identity/NOUN] {x}" for x in fillers), "hello/INTJ", "no/DET x/X"
    )
    table = analysis.templates(cover=1.0)
    assert table.attrs == {"cover": 0.8, "whole_cover": 0.4, "partial_cover": 0.4}
    own = analysis.own_templates().tolist()
    assert own[0] == "play $NOUN"
    assert "verify identity" in own[4]
    assert own[8:] == ["", ""]


def test_no_template_is_too_long_to_type_back():
    long_word = f"{'a' * 6000}/NOUN"
    analysis = analysis_of(*[f"buy/VERB {long_word}"] * 2, *(f"{play} {long_word}" for play in PLAY))
    assert analysis.templates(cover=1.0)["template"].tolist() == ["play $NOUN ..."]


def test_question_words_are_never_hidden():
    asked = [f"{word}/PRON is/AUX/be [{noun}/NOUN]" for word in ("what", "who") for noun in NOUNS]
    assert set(analysis_of(*asked).templates()["template"]) == {"what is $NOUN", "who is $NOUN"}


def test_a_change_of_labels_keeps_the_templates(analysis):
    results_of(analysis).prepare()
    following = reanalysed(analysis, analysis.corpus.assign(label="music"))
    assert results_of(following).text_index.grouping is results_of(analysis).text_index.grouping
    assert set(following.templates()["majority"]) == {"music"}


@pytest.mark.parametrize("arguments", [{"cover": 0}, {"cover": 75}, {"objective": "best"}, {"objective": "errors"}])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(TempuraError):
        analysis_of(*PLAY).templates(**arguments)


def test_templates_with_a_content_word_lead_larger_bare_ones():
    asked = [
        f"what/PRON is/AUX/be [{one}/NOUN] of/ADP [{other}/NOUN]" for one, other in zip(NOUNS, NOUNS[::-1], strict=True)
    ]
    table = analysis_of(*asked, *PLAY[:3]).templates(1.0)
    assert table[["template", "coverage"]].to_numpy().tolist() == [["play $NOUN", 3], ["what is $NOUN of $NOUN", 8]]


def test_every_listing_has_an_example_and_each_slots_commonest_words():
    analysis = analysis_of(*PLAY, *PLAY[3:4] * 2, PLAY[4], "PLAY/VERB [funk/NOUN]")
    wanted = ["play funk", "$NOUN: funk, news, chess"]
    assert analysis.templates()[["example", "slot_words"]].to_numpy().tolist() == [wanted]
    assert templates_behind(analysis, np.arange(12))[["example", "slot_words"]].to_numpy().tolist() == [wanted]
    neighbours = analysis.traverse("play $NOUN").set_index("template")
    assert neighbours.loc["$play $NOUN", "slot_words"] == "$play: play; $NOUN: funk, news, chess"
    assert all(example in matching(analysis, template) for template, example in neighbours["example"].items())


def test_a_source_with_no_labels_has_no_label_columns():
    plain, predicted = analysis_of(*PLAY), analysis_of(*PLAY, prediction=["music"] * 8)
    assert list(plain.templates()) == ["template", "coverage", "new", "partial", "traffic", "example", "slot_words"]
    assert list(plain.match("...")) == ["id", "text", "slots"]
    assert set(predicted.templates()) - set(plain.templates()) == {"predicted", "agreement", "predictions"}
