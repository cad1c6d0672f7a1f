import pytest
from hypothesis import given
from hypothesis import strategies as st

from ls_tempura.corpus.text import spelling, tidy
from ls_tempura.language.units import Form
from ls_tempura.templates.notation import GAP, Literal, Slot, show
from ls_tempura.templates.syntax import PatternError, parse

TYPES = ["PERSON", "GPE", "MONEY"]


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("How $ADJ  $be $PERSON ?", "how $ADJ $be $PERSON"),
        ("$-PRON- is a $NOUN{Dog, guinea pig}", "$PRON is a $NOUN{dog,guinea pig}"),
        ("a (b|c d)+ e* … ...", "a (b|c d)+ e* ..."),
        ('say "good morning" to "$PERSON"', 'say "good morning" to $PERSON'),
        ('a 12" pizza', "a 12 pizza"),
        (r"\$NOUN costs $5 or ke$ha", r"\$noun costs $5 or ke$ha"),
        ("it is gone :( why ;-)", "it is gone why"),
        ("a | b", r"a \| b"),
    ],
)
def test_reading_and_printing(typed, printed):
    assert show(parse(typed, TYPES)) == printed


def test_case_tells_a_class_from_a_lemma():
    assert parse("$MONEY $money", TYPES) == (Slot(Form.ENTITY, "MONEY"), Slot(Form.LEMMA, "money"))


@pytest.mark.parametrize(
    ("typed", "at", "says"),
    [
        ("who is $PERSN", 7, "Did you mean $PERSON?"),
        ("$Noun", 0, "Did you mean $NOUN?"),
        ("a $PROPN", 2, "Did you mean $NOUN?"),
        ("in $CITY", 3, "Did you mean $GPE?"),
        ("how (do i", 4, "never closed"),
        ("how) do", 3, "closes nothing"),
        ("a $NOUN{dog", 7, "never closed"),
        ("(" * 30, 20, "nested"),
        (" ?", 0, "empty"),
        ("a " * 3000, 5000, "Shorten"),
    ],
)
def test_a_wrong_pattern_points_at_its_fault(typed, at, says):
    with pytest.raises(PatternError) as raised:
        parse(typed, TYPES)
    assert raised.value.at == at
    assert says in str(raised.value)
    assert "\n" not in str(raised.value)


MARKS = 'ab$\\()|{},."?*+5é_@-… '
words = st.text(MARKS.strip(), min_size=1, max_size=6).filter(lambda word: spelling(word) and tidy(word) == word)


@given(st.lists(words.map(lambda word: Literal((word,))) | words.map(lambda word: Slot(Form.LEMMA, word)), min_size=1))
def test_any_word_can_be_printed_and_typed_back(terms):
    assert parse(show((GAP, *terms)), TYPES) == (GAP, *terms)


@given(st.lists(st.sampled_from([*MARKS, "$NOUN", "...", "\n"]), max_size=25).map("".join))
def test_any_text_is_read_or_refused_and_what_is_read_prints_alike(text):
    try:
        pattern = parse(text, TYPES)
    except PatternError as error:
        assert 0 <= error.at <= len(text)
    else:
        assert parse(show(pattern), TYPES) == pattern
