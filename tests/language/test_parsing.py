import numpy as np
import pytest
import spacy

from ls_tempura.errors import TempuraError
from ls_tempura.language.models import Language
from ls_tempura.language.words import BEGINS, INSIDE, OUTSIDE, STRING_FIELDS, WORD

ENGLISH, GERMAN = Language(), Language("de_core_news_md")


def column(text, field, language=ENGLISH):
    words = language.parse([text])
    values = words.rows[field][:-1].tolist()
    return [words.strings[value] for value in values] if field in STRING_FIELDS else values


def entities(text):
    words, found = ENGLISH.parse([text]), []
    for row in words.rows[words.rows["entity_edge"] != OUTSIDE]:
        start = row["start"] if row["entity_edge"] == BEGINS else found.pop()[0]
        found.append((start, row["end"], words.strings[row["entity"]]))
    return {text[start:end].lower(): kind for start, end, kind in found}


def test_words_carry_their_forms_and_places():
    text = "Where are  my new cards?"
    assert column(text, "text") == ["where", "are", "my", "new", "cards"]
    assert column(text, "lemma") == ["where", "be", "my", "new", "card"]
    assert column(text, "head") == [1, 0, 2, 1, -3]
    assert column(text, "start") == [0, 6, 11, 14, 18]
    assert column(text, "chunk_edge") == [OUTSIDE, OUTSIDE, BEGINS, INSIDE, INSIDE]
    assert column(text, "stop") == [True, True, True, False, False]


def test_a_text_without_words_has_only_its_end_row():
    words = ENGLISH.parse(["", " ?! ", "hi"])
    assert words.offsets.tolist() == [0, 1, 2, 4]
    assert (words.rows[[0, 1, 3]] == np.zeros(1, WORD)).all()
    assert words.strings == sorted(words.strings)
    assert "PERSON" in words.entity_types
    assert ENGLISH.parse([]).offsets.tolist() == [0]


def test_symbols_are_words_and_pattern_marks_split_them():
    assert " ".join(column('pay $5 + a(b)c|d {e}f"g wait...what', "text")) == "pay $ 5 + a b c d e f g wait what"


@pytest.mark.parametrize(
    "text",
    ["- a - b -- c", "... (and) / or: x; y", "hello\n\tthere . ! you", "a\0b \ud83d c", "word " * 300_000],
    ids=range(5),
)
def test_every_word_leads_to_a_root(text):
    heads, deps = column(text, "head"), column(text, "dep")
    assert heads
    for place in range(len(heads)):
        for _ in heads:
            place += heads[place]
            assert 0 <= place < len(heads)
        assert deps[place] == "ROOT"


@pytest.mark.parametrize(
    ("language", "text", "asking"),
    [
        (ENGLISH, "whose is the song that played and how old is it", ["whose", "how"]),
        (GERMAN, "Welche Farbe hat das Auto und wo steht es?", ["welche", "wo"]),
    ],
)
def test_question_words(language, text, asking):
    words, asks = column(text, "text", language), column(text, "asks", language)
    assert [word for word, marked in zip(words, asks, strict=True) if marked] == asking


@pytest.mark.parametrize("case", [str, str.lower, str.capitalize, str.upper])
def test_a_name_survives_any_case(case):
    text = case("How rich is Bill Gates")
    assert entities(text) == {"bill gates": "PERSON"}
    assert column(text, "pos")[1] == "ADJ"
    assert column(text, "lemma")[2] == "be"


@pytest.mark.parametrize(
    "text",
    ["pay my bill", "PAY MY BILL", "mark this as done", "will it rain", "how do i reset my pin", "open the gates"],
)
def test_ordinary_words_are_not_made_names(text):
    assert entities(text) == {}


def test_a_writer_who_capitalises_names_is_trusted():
    assert list(entities("did Anna ever meet bill gates")) == ["anna"]


def test_german_has_its_own_words_and_entity_types():
    assert column("Wie ist das Wetter in Berlin?", "entity", GERMAN) == ["", "", "", "", "", "LOC"]
    assert GERMAN.parse([]).entity_types == ("LOC", "MISC", "ORG", "PER")


def test_a_german_command_is_not_a_name():
    assert column("staubsauge mein haus", "entity", GERMAN) == ["", "", ""]


@pytest.mark.parametrize("code", ["en", "xx"])
def test_a_pipeline_without_parser_or_chunker_gives_lone_words(code, tmp_path):
    nlp = spacy.blank(code)
    nlp.add_pipe("attribute_ruler").add([[{}]], {"POS": "NOUN"})
    nlp.to_disk(tmp_path / "tagger")
    language = Language(str(tmp_path / "tagger"))
    assert column("Red cards", "lemma", language) == ["red", "cards"]
    assert column("Red cards", "dep", language) == ["ROOT", "ROOT"]
    assert column("Red cards", "chunk_edge", language) == [OUTSIDE, OUTSIDE]


def test_a_pipeline_without_parts_of_speech_is_refused(tmp_path):
    spacy.blank("en").to_disk(tmp_path / "blank")
    with pytest.raises(TempuraError, match="no parts of speech"):
        Language(str(tmp_path / "blank")).parse(["red cards"])
