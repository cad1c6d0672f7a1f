"""The shortcuts give what spaCy gives."""

from importlib.resources import files
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import spacy

from ls_tempura.language import shortcuts
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.progress import silent

SAMPLE = pd.read_csv(files("ls_tempura.demo") / "sample.csv")["text"].tolist()[::3]
AWKWARD = [
    *("x", " ", "gon", "na", "I ain't gonna call y'all. Let's go", "there is\n\n no   way", "New York", "in New"),
    *("Bill Gates. Melinda Gates met Sir Elton John at the Bank of New York on 3 May 2020 for $20", "York " * 300),
    *("Wie ist das Wetter in Frankfurt am Main? Ruf Angela Merkel an.", "spiele musik von den toten hosen"),
]
ATTRIBUTES = ["TAG", "POS", "MORPH", "LEMMA", "HEAD", "DEP", "SENT_START", "ENT_IOB", "ENT_TYPE"]


def load(name):
    return spacy.load(find_pipeline(name, silent).folder)


def check_agreement(nlp, texts):
    expected, docs = list(nlp.pipe(texts)), shortcuts.with_shortcuts(nlp)(list(map(nlp.make_doc, texts)))
    for ours, theirs in zip(docs, expected, strict=True):
        assert ours.to_array(ATTRIBUTES).tolist() == theirs.to_array(ATTRIBUTES).tolist(), ours.text
        assert np.allclose(ours.tensor, theirs.tensor, atol=1e-4)
    return docs


@pytest.mark.parametrize("name", ["en_core_web_md", "de_core_news_md"])
def test_a_stock_pipeline_takes_the_shortcuts_and_agrees(name):
    nlp = load(name)
    docs = check_agreement(nlp, SAMPLE + AWKWARD)
    assert any(len(entity) > 2 for doc in docs for entity in doc.ents)
    assert shortcuts.entities.component(nlp.get_pipe("ner"))
    assert shortcuts.dependencies.component(nlp.get_pipe("parser"))
    assert shortcuts.rules.component(nlp.get_pipe("attribute_ruler"))
    assert nlp.get_pipe("tok2vec").model in shortcuts.convolutions.find_encoders(nlp)
    with mock.patch.object(shortcuts.entities, "annotate", wraps=shortcuts.entities.annotate) as shortcut:
        shortcuts.checked(nlp)([nlp.make_doc("Paris")])
    assert shortcut.call_count == 2  # for the check, and then for the text


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("entities._recognise", lambda part, docs: None),
        ("dependencies._parse", mock.Mock(side_effect=AttributeError)),
        ("convolutions._convolve", lambda layer, windows: windows[:, 1]),
    ],
)
def test_spacy_itself_parses_when_a_shortcut_disagrees_or_fails(name, fault, monkeypatch):
    nlp = load("en_core_web_md")
    expected = list(nlp.pipe(AWKWARD))
    monkeypatch.setattr(f"ls_tempura.language.shortcuts.{name}", fault)
    assert all(map(shortcuts.agree, shortcuts.checked(nlp)(list(map(nlp.make_doc, AWKWARD))), expected))


def test_a_users_own_sentences_entities_and_rules_still_hold():
    nlp = load("en_core_web_md")
    nlp.add_pipe("sentencizer", first=True, config={"punct_chars": [","]})
    nlp.add_pipe("entity_ruler", before="ner").add_patterns([{"label": "CARD", "pattern": "visa"}])
    nlp.get_pipe("attribute_ruler").add([[{"LOWER": "my"}, {"OP": "?"}, {"LOWER": "card"}]], {"LEMMA": "own"})
    [doc] = check_agreement(nlp, ["Where in London is my visa card, then"])
    assert [entity.label_ for entity in doc.ents] == ["GPE", "CARD"]
    assert doc[-1].is_sent_start
    assert doc[4].lemma_ == "own"
