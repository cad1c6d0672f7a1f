"""Bots' JSON in the shapes that their makers write, with everything around the examples that is no query."""

import json

import pytest

import ls_tempura
from tests.corpus.conftest import INTENTS, ROWS, corpus_of, pairs

SAID = ["Here you are.", "One moment, please."]
SLOTS = [{"name": "genre", "type": "Genre", "samples": ["some {genre}"], "sampleUtterances": ["just {genre}"]}]
VALUES = [{"name": "Genre", "values": [{"name": {"value": "jazz", "synonyms": ["swing", "be bop"]}}]}]


def each(shape):
    return [shape(name, texts) for name, texts in INTENTS.items()]


def records(**more):
    return [{"text": text, "intent": label, **more} for text, label in ROWS]


MUSIC, WEATHER = each(lambda name, texts: {"tag": name, "patterns": texts})
SHAPES = {
    "replies named text": each(lambda name, texts: {"tag": name, "text": SAID, "questions": texts}),
    "faqs": {"topics": each(lambda name, texts: {"name": name, "faqs": [{"question": text} for text in texts]})},
    "a list pasted into the list": {"intents": [MUSIC, [WEATHER]]},
    "a file pasted into the list": {"intents": [MUSIC, {"intents": [WEATHER]}]},
    "a second list": {"intents": [MUSIC], "smalltalk": [WEATHER]},
    "keywords": {name: {"keywords": texts, "responses": SAID} for name, texts in INTENTS.items()},
    "keywords beside examples": each(lambda name, texts: {"tag": name, "keywords": ["a"], "questions": texts}),
    "triggers beside a message": each(lambda name, texts: {"tag": name, "triggers": texts, "message": SAID[0]}),
    "named by id, in a category": each(lambda name, texts: {"id": name, "category": "home", "examples": texts}),
    "tag and patterns": {
        "intents": each(lambda name, texts: {"tag": name, "responses": SAID, "patterns": texts, "context": [""]})
    },
    "a bare list": each(lambda name, texts: {"intent": name, "text": texts, "responses": SAID, "entities": []}),
    "a response named text": {"intents": each(lambda name, texts: {"tag": name, "patterns": texts, "text": SAID[0]})},
    "under another key": {"responses": each(lambda name, texts: {"label": name, "questions": texts, "answer": "a"})},
    "label to texts": INTENTS,
    "label to texts, beside responses": {"patterns": INTENTS, "responses": dict.fromkeys(INTENTS, SAID)},
    "label to an object": {name: {"examples": texts, "responses": SAID} for name, texts in INTENTS.items()},
    "label to objects": {name: [{"text": text} for text in texts] for name, texts in INTENTS.items()},
    "splits": {"train": records()[:4], "test": records()[4:]},
    "splits of pairs": {"train": ROWS[:4], "oos_val": ROWS[4:]},
    "pairs with the label first": [row[::-1] for row in ROWS],
    "deep": {"message": "ok", "data": {"v": "2", "bot": each(lambda name, texts: {"name": name, "phrases": texts})}},
    "watson": {
        "name": "home",
        "intents": each(lambda name, texts: {"intent": name, "examples": [{"text": text} for text in texts]}),
        "entities": [{"entity": "code", "values": [{"value": "pin", "type": "patterns", "patterns": ["\\d+"]}]}],
        "dialog_nodes": [{"title": "hi", "output": {"generic": [{"values": [{"text": text} for text in SAID]}]}}],
        "counterexamples": [{"text": "bark like a dog"}],
    },
    "alexa": {
        "interactionModel": {
            "languageModel": {
                "intents": [
                    {"name": "AMAZON.StopIntent"},
                    *each(lambda name, texts: {"name": name, "slots": SLOTS, "samples": texts}),
                ],
                "types": VALUES,
            },
            "dialog": {"intents": [{"name": "music", "slots": SLOTS}]},
            "prompts": [{"id": "ask", "variations": [{"type": "PlainText", "value": SAID[0]}]}],
        }
    },
    "lex 1": {
        "metadata": {"importType": "LEX"},
        "resource": {
            "name": "Home",
            "intents": each(lambda name, texts: {"name": name, "sampleUtterances": texts, "slots": SLOTS}),
            "slotTypes": VALUES,
            "abortStatement": {"messages": [{"content": SAID[0]}]},
        },
    },
    "lex 2": {
        "BotLocales": [
            {
                "LocaleId": "en_US",
                "Intents": each(
                    lambda name, texts: {"Name": name, "SampleUtterances": [{"Utterance": text} for text in texts]}
                ),
            }
        ]
    },
    "luis": {
        "name": "home",
        "intents": each(lambda name, _: {"name": name}),
        "closedLists": [{"name": "genre", "subLists": [{"canonicalForm": "jazz", "list": ["swing"]}]}],
        "patterns": [{"pattern": "play {genre}[!]", "intent": "music"}],
        "utterances": records(entities=[]),
    },
    "clu": {
        "metadata": {"projectName": "home"},
        "assets": {"intents": each(lambda name, _: {"category": name}), "utterances": records(dataset="Train")},
    },
    "rasa": {
        "rasa_nlu_data": {
            "regex_features": [{"name": "zip", "pattern": "\\d{5}"}],
            "lookup_tables": [{"name": "genre", "elements": ["jazz"]}],
            "entity_synonyms": [{"value": "jazz", "synonyms": ["swing"]}],
            "common_examples": records(),
        }
    },
    "texts in parts": {
        "entities": {"genre": {"data": [{"value": "jazz", "synonyms": ["swing"]}]}},
        "intents": {
            name: {"utterances": [{"data": [{"text": text[:4]}, {"text": text[4:]}]} for text in texts]}
            for name, texts in INTENTS.items()
        },
    },
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("label", ["weather", "radio"])
def test_only_the_examples_are_read_and_a_fix_goes_back_into_the_same_shape(file, shape, label):
    path = file("bot.json", SHAPES[shape])
    assert pairs(path) == ROWS
    source, before = ls_tempura.open(path), path.read_text()
    action = source.label(label, ids="3", new=label not in INTENTS)
    source.export(in_place=True)
    assert sorted(pairs(path)) == sorted([*ROWS[:2], ("skip this song", label), *ROWS[3:]])
    source.undo(action.id)
    source.export(in_place=True)
    assert sorted(pairs(path)) == sorted(ROWS)
    assert label == "radio" or path.read_text() == before


@pytest.mark.parametrize(
    ("example", "label"),
    [
        ("fly to {Oslo|city}", "city"),
        ("fly to {@city=Oslo}", "city"),
        ("fly to [Oslo](city)", "city"),
        ({"text": "fly to Oslo", "mentions": [{"entity": "city", "location": [7, 11]}]}, "city"),
        ({"text": "fly to Oslo", "entities": [{"entity": "city", "startPos": 7, "endPos": 10}]}, "city"),
        ({"text": "fly to Oslo", "entities": [{"category": "city", "offset": 7, "length": 4}]}, "city"),
        ({"data": [{"text": "fly to "}, {"text": "Oslo", "entity": "place", "slot_name": "to"}]}, "to"),
    ],
)
def test_markup_becomes_a_span(file, example, label):
    table = corpus_of(file("bot.json", [{"intent": "fly", "examples": [example]}])).table
    assert table[["text", "spans"]].to_numpy().tolist() == [["fly to Oslo", ((7, 11, label),)]]


def test_a_slot_is_read_as_its_name_and_moves_as_it_was_written(file):
    intents = [{"name": "a", "samples": ["{n} {FlowerType} for \\d{2}"]}, {"name": "b", "samples": ["hi"]}]
    source = ls_tempura.open(path := file("bot.json", intents))
    row = corpus_of(path).table.iloc[0]
    assert (row["text"], row["spans"]) == ("n flower type for \\d{2}", ((0, 1, "n"), (2, 13, "FlowerType")))
    source.accept("1", "b")
    assert "FlowerType" in source.export(in_place=True)[-1]
    assert [one["samples"] for one in json.loads(path.read_text())] == [[], ["hi", *intents[0]["samples"]]]


@pytest.mark.parametrize(
    ("shape", "label", "last"),
    [
        ("tag and patterns", "radio", {"tag": "radio", "responses": [], "patterns": [ROWS[0][0]], "context": []}),
        ("luis", "radio", {"name": "radio"}),
    ],
)
def test_a_new_intent_is_declared_like_the_others(file, shape, label, last):
    source = ls_tempura.open(path := file("bot.json", SHAPES[shape]))
    source.label(label, ids="1", new=True)
    source.export(in_place=True)
    assert json.loads(path.read_text())["intents"][2:] == [last]


def test_an_intent_that_had_no_examples_is_not_declared_twice(file):
    source = ls_tempura.open(path := file("bot.json", SHAPES["alexa"]))
    source.label("AMAZON.StopIntent", ids="3", new=True)
    source.export(in_place=True)
    intents = json.loads(path.read_text())["interactionModel"]["languageModel"]["intents"]
    assert (len(intents), intents[0]) == (3, {"name": "AMAZON.StopIntent", "samples": ["skip this song"]})


def test_an_example_stays_in_its_language(file):
    source = ls_tempura.open(path := file("bot.json", {"en": INTENTS, "de": {"music": ["regen"], "weather": ["kalt"]}}))
    source.accept("7", "weather")
    source.export(in_place=True)
    assert json.loads(path.read_text()) == {"en": INTENTS, "de": {"music": [], "weather": ["kalt", "regen"]}}


def test_sentences_that_are_split_into_words_are_no_intents(file):
    with pytest.raises(ls_tempura.TempuraError, match="holds no text, but lists"):
        pairs(file("q.json", [{"text": text.split(), "label": label} for text, label in ROWS]))


def test_columns_are_no_intents(file):
    with pytest.raises(ls_tempura.TempuraError, match="a list for each column"):
        pairs(file("q.json", {"text": [text for text, _ in ROWS], "label": [label for _, label in ROWS]}))


def test_answers_are_no_intent(file):
    with pytest.raises(ls_tempura.TempuraError):
        pairs(file("q.json", {"questions": ["hi", "bye"], "answers": SAID}))


def test_a_named_list_of_queries_is_not_an_intent(file):
    assert pairs(file("q.json", {"name": "March", "queries": ["hi", "bye"]})) == [("hi", ""), ("bye", "")]


@pytest.mark.parametrize(
    "odd", [{"tag": "stop", "patterns": "stop it"}, {"patterns": ["stop it"]}, {"tag": "stop", "paterns": ["stop it"]}]
)
def test_an_intent_that_cannot_be_read_is_reported(file, odd):
    path = file("bot.json", {"intents": [*SHAPES["tag and patterns"]["intents"], odd]})
    assert pairs(path) == ROWS and "stop it" in corpus_of(path).notes[0]


def test_one_intent_of_lex_2_is_read_without_its_prompts(file):
    said = {"messageGroupsList": [{"message": {"plainTextMessage": {"value": SAID[0]}}}]}
    intent = {"name": "music", "sampleUtterances": [{"utterance": "play jazz"}], "slotPriorities": [], "closing": said}
    assert pairs(file("Intent.json", intent)) == [("play jazz", "music")]


def test_a_file_that_is_one_intent_has_no_place_for_another(file):
    source = ls_tempura.open(file("Intent.json", {"name": "music", "sampleUtterances": INTENTS["music"], "slots": []}))
    source.label("radio", ids="2", new=True)
    with pytest.raises(ls_tempura.TempuraError, match="holds one intent"):
        source.export(in_place=True)


def test_an_intent_may_be_named_like_a_split(file):
    intents = {name: {"patterns": texts} for name, texts in (INTENTS | {"training": ["any courses"]}).items()}
    assert pairs(file("bot.json", intents)) == [*ROWS, ("any courses", "training")]


@pytest.mark.parametrize(
    "content",
    [
        {"intents": each(lambda name, texts: {"tag": name, "patterns": {"en": texts, "de": texts}})},
        {name: {"says": texts, "actions": SAID} for name, texts in INTENTS.items()},
    ],
)
def test_the_keys_that_every_intent_has_are_no_labels(file, content):
    with pytest.raises(ls_tempura.TempuraError, match="under the key examples"):
        pairs(file("bot.json", content))


def test_paraphrases_beside_a_question_are_reported_and_can_be_read(file):
    path = file("faq.json", each(lambda name, texts: {"intent": name, "question": name, "variations": texts}))
    assert "--text-column variations" in corpus_of(path).notes[0]
    assert pairs(path, text_column="variations") == ROWS


def test_a_file_of_snips_is_one_intent(file):
    path = file("train.json", {"music": [{"data": [{"text": "play "}, {"text": "jazz", "entity": "genre"}]}]})
    assert pairs(path) == [("play jazz", "music")]


def test_examples_that_a_repeated_key_hides_are_reported(file):
    path = file("bot.json", json.dumps({"intents": [MUSIC, WEATHER]}).replace("}, {", ", "))
    assert pairs(path) == ROWS[3:] and "“patterns” twice" in corpus_of(path).notes[0]


def test_responses_are_not_offered_as_the_queries(file):
    with pytest.raises(ls_tempura.TempuraError, match="Save the queries as a table"):
        pairs(file("bot.json", each(lambda name, _: {"tag": name, "responses": SAID})))
