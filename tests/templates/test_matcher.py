import pytest

from ls_tempura import analyze
from ls_tempura.analysis import browsing
from ls_tempura.analysis.analysis import reanalysed
from ls_tempura.corpus.table import Span
from tests.annotated import analysis_of, matching

CAPITAL = "what/PRON is/AUX/be [the/DET capital/NOUN] of/ADP [{GPE France/PROPN}]"
ACTIVATE = "how/SCONJ do/AUX i/PRON activate/VERB [my/PRON new/ADJ cards/NOUN/card]"
RICH = "how/SCONJ rich/ADJ is/AUX/be [{PERSON Bill/PROPN Gates/PROPN}]"
COOK = "how/SCONJ to/PART cook/VERB [rice/NOUN]"
CANT = "i/PRON ca/AUX/can ~n't/PART/not pay/VERB {MONEY $/SYM ~5/NUM}"
DOCTOR = "she/PRON is/AUX/be [a/DET doctor/NOUN]"
ALL = [CAPITAL, ACTIVATE, RICH, COOK, CANT, DOCTOR]


@pytest.fixture(scope="module")
def analysis():
    return analysis_of(*ALL)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("what $be $NOUN of $NOUN", [CAPITAL]),
        ("What IS the capital of $GPE?", [CAPITAL]),
        ('what is "the capital of" france', [CAPITAL]),
        ("what is the $capital of $PERSON", []),
        ("how do i $VERB my $NOUN", [ACTIVATE]),
        ("how do i $VERB $card", [ACTIVATE]),
        ("how do i $VERB my new cards $NOUN", []),
        ("how do i $VERB my $ADJ cards", []),
        ("how $ADJ $VERB $NOUN", [RICH]),
        ("how rich is bill $PERSON", [RICH]),
        ("how ($VERB $-PRON-|to)+ $VERB $NOUN", [ACTIVATE, COOK]),
        ("$-PRON- is a $NOUN", [DOCTOR]),
        ("i can't pay $5", [CANT]),
        ("i can’t pay $MONEY", [CANT]),
        ("i $can n't pay ...", [CANT]),
        ("i can ...", []),
        ("... $money", []),
        ("... $activate my $NOUN ...", [ACTIVATE]),
        ("... new ...", [ACTIVATE]),
        ("how ... $NOUN{rice,card}", [ACTIVATE, COOK]),
        ("... $NOUN{bill gates, cards}", [ACTIVATE, RICH]),
        ("... $NOUN{new}", []),
        ("how (rich)? (is|to cook) $NOUN", [RICH, COOK]),
        ("($PRON|$VERB|$NOUN)*", [DOCTOR]),
        ("((...)*)* rice", [COOK]),
        ("...", ALL),
    ],
)
def test_who_belongs(analysis, pattern, expected):
    assert [ALL[row] for row in analysis.rows(pattern)] == expected


def test_slots_are_the_leftmost_and_whole(analysis):
    assert analysis.match("... $NOUN ...")["slots"].iloc[0] == ["the capital"]
    assert analysis.match("how ($VERB $PRON|to)+ $VERB my $NOUN")["slots"].iloc[0] == [
        "do",
        "i",
        "activate",
        "new cards",
    ]
    assert analysis.match("($PRON|$VERB|$NOUN)*")["slots"].iloc[0] == ["she", "is", "a doctor"]


def test_marks_follow_the_rows_own_spelling():
    analysis = analysis_of(RICH, RICH)
    respelled = reanalysed(
        analysis, analysis.corpus.assign(text=["how rich is Bill Gates", " HOW  rich is  bill gates ?"])
    )
    assert browsing.marks(respelled, "how $ADJ is $PERSON", respelled.rows("...")) == [
        [(4, 8, "$ADJ"), (12, 22, "$PERSON")],
        [(6, 10, "$ADJ"), (15, 25, "$PERSON")],
    ]


def test_nested_loops_stay_cheap_on_a_long_query():
    """A matcher that backtracks would need 2 ** 300 steps."""
    analysis = analysis_of(" ".join(["go/VERB"] * 300))
    assert matching(analysis, "((go|$VERB|...)+)+ stop") == []
    assert len(matching(analysis, "((go|$VERB|...)+)+ go")) == 1


@pytest.mark.parametrize(
    ("annotated", "units"),
    [
        ("[what/DET city/NOUN] is/AUX it/PRON", ["what", "city", "is", "it"]),
        ("[how/SCONJ>1 many/ADJ people/NOUN] came/VERB", ["how", "many", "people", "came"]),
        ("call/VERB [the/DET {ORG Bank/PROPN>0] of/ADP>2 [America/PROPN>3]}", ["call", "the Bank of America"]),
        ("see/VERB [the/DET {GPE Paris/PROPN} weather/NOUN]", ["see", "the Paris weather"]),
        ("call/VERB [my/PRON old/ADJ {ORG Bank/PROPN>0] of/ADP>3}", ["call", "my", "old", "Bank of"]),
    ],
)
def test_units(annotated, units):
    assert analysis_of(annotated).forms(1)["unit"].tolist() == units


def test_a_name_is_a_noun_and_money_keeps_its_sign():
    analysis = analysis_of("send/VERB $/SYM {MONEY ~20/NUM} to/ADP [the/DET {GPE us/PRON/we}]")
    assert matching(analysis, "send $MONEY to $NOUN") == matching(analysis, "... $us") == ["send $20 to the us"]


@pytest.mark.parametrize(
    ("pattern", "says"),
    [("how to", "`... how to ...` matches 1"), ("rice|beans", "only inside"), ("rice cook", "order")],
)
def test_an_empty_match_is_explained(analysis, pattern, says):
    assert says in analysis.why_none(pattern)


def test_forms_of_a_query(analysis):
    last = analysis.forms("How rich is bill gates?").iloc[-1]
    assert last[["text", "lemma", "entity", "pos"]].tolist() == ['"bill gates"', "$gates", "$PERSON", "$NOUN"]


def test_forms_of_a_text_with_half_a_character():
    assert analyze(["hi there"]).forms("hi \udc80")["text"].iloc[0].strip('"').startswith("hi")


def test_own_slots_come_from_word_lists_and_spans():
    analysis = analysis_of(
        "find/VERB [the/DET aspirin/NOUN dose/NOUN]",
        "buy/VERB {ORG Vitamin/PROPN} C/PROPN",
        "watch/VERB [channel/NOUN four/NUM]",
        slots={"drug": ["Aspirin", "vitamin", "vitamin c"], "unused": ["nothing"]},
        spans=[(), (), (Span(6, 18, "TV channel"),)],
    )
    assert matching(analysis, "find $DRUG $NOUN") == ["find the aspirin dose"]
    assert matching(analysis, "buy $DRUG") == ["buy Vitamin C"]
    assert matching(analysis, "$VERB $TV_CHANNEL") == ["watch channel four"]
    assert matching(analysis, "... $ORG ...") == matching(analysis, "... $UNUSED ...") == []
