import math

import pytest

from ls_tempura import TempuraError
from tests.annotated import analysis_of

GATES, BEZOS = "[{PERSON bill/PROPN gates/PROPN}]", "[{PERSON jeff/PROPN bezos/PROPN}]"


def moves(analysis, template, direction):
    table = analysis.traverse(template)
    return {row.template: row.coverage for row in table[table["direction"] == direction].itertuples()}


@pytest.fixture(scope="module")
def people():
    asked = [("rich", GATES), ("rich", BEZOS), ("old", GATES), ("old", BEZOS), ("old", "[{GPE rome/PROPN}]")]
    return analysis_of(*(f"how/SCONJ {word}/ADJ is/AUX/be {who}" for word, who in asked))


@pytest.fixture(scope="module")
def cards():
    return analysis_of(
        "please/INTJ activate/VERB [my/PRON card/NOUN] now/ADV",
        "please/INTJ activate/VERB [my/PRON phone/NOUN]",
        "activate/VERB [the/DET card/NOUN]",
        "block/VERB [my/PRON card/NOUN]",
    )


def test_the_papers_neighbours(people):
    template = "how $ADJ $be $PERSON"
    assert moves(people, template, "parent").items() >= {"how $ADJ $VERB $PERSON": 4, "how $ADJ $be $NOUN": 5}.items()
    assert (
        moves(people, template, "child").items() >= {"how $rich $be $PERSON": 2, 'how $ADJ $be "bill gates"': 2}.items()
    )
    assert moves(people, template, "sibling") == {"how $ADJ $be $GPE": 1}
    scores = people.traverse(template).set_index("template")["score"]
    assert scores["how $rich $be $PERSON"] == pytest.approx(math.log(2))


def test_a_parent_that_would_lose_a_member_is_not_offered():
    analysis = analysis_of("i/PRON play/VERB", "i/PRON [play/NOUN]  now/ADV")
    parents = moves(analysis, "i $play ...", "parent")
    assert "i $VERB ..." not in parents
    assert "i $NOUN ..." not in parents
    assert parents["$i $play ..."] == 2


def test_a_determiner_splits_off_and_joins_again(cards):
    assert moves(cards, "... activate $NOUN ...", "child")["... activate my $NOUN ..."] == 2
    assert moves(cards, "... activate my $NOUN ...", "parent")["... activate $NOUN ..."] == 3
    assert moves(cards, "... activate my $NOUN ...", "sibling")["... activate the $NOUN ..."] == 1


def test_an_edge_extends_drops_and_closes(cards):
    children = moves(cards, "... activate $NOUN ...", "child")
    assert children.items() >= {"... please activate $NOUN ...": 2, "... activate $NOUN $ADV ...": 1}.items()
    assert children.items() >= {"activate $NOUN ...": 1, "... activate $NOUN": 2}.items()
    assert moves(cards, "... activate $card ...", "parent")["... $card ..."] == 3


def test_a_pattern_with_groups_is_refused_and_an_empty_template_has_no_moves(cards):
    with pytest.raises(TempuraError, match="Only a template"):
        cards.traverse("(activate|block) $NOUN")
    assert cards.traverse("sell $NOUN").empty
    assert cards.traverse("...").empty
