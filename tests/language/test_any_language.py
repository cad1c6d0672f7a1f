"""Sources in other languages than English, with no option."""

import pandas as pd
import pytest
from click.testing import CliRunner

import ls_tempura
from ls_tempura.analysis.analysis import results_of
from ls_tempura.audit.scorer import tfidf
from ls_tempura.cli import main
from ls_tempura.language import catalogue
from ls_tempura.language.detection import Detected
from ls_tempura.language.encoders import ENGLISH as ENGLISH_ENCODER
from ls_tempura.language.encoders import MULTILINGUAL
from ls_tempura.language.models import Language
from tests.language.samples import CHINESE, ENGLISH, GERMAN, HINDI, INDONESIAN, THAI, labelled


@pytest.fixture(autouse=True)
def no_extras(monkeypatch, tmp_path):
    monkeypatch.setattr(catalogue, "find_spec", lambda module: None)
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


@pytest.mark.parametrize(
    ("texts", "options", "pipeline", "encoder", "note"),
    [
        (ENGLISH, {}, "en_core_web_md", ENGLISH_ENCODER, ""),
        (GERMAN, {}, "de_core_news_md", MULTILINGUAL, ""),
        (INDONESIAN, {}, "blank:id", MULTILINGUAL, "Indonesian, for which spaCy has no pipeline"),
        (CHINESE, {}, "blank:zh", MULTILINGUAL, "pip install spacy-pkuseg"),
        (ENGLISH + GERMAN[-12:], {}, "en_core_web_md", MULTILINGUAL, "several languages. All are parsed as English"),
        (ENGLISH + GERMAN + THAI, {}, "blank:xx", MULTILINGUAL, "none leads"),
        (GERMAN, {"model": "en_core_web_md"}, "en_core_web_md", ENGLISH_ENCODER, "German, but --model is for English"),
        (GERMAN, {"model": "de_core_news_md"}, "de_core_news_md", MULTILINGUAL, ""),
        (GERMAN, {"encoder": ENGLISH_ENCODER}, "de_core_news_md", ENGLISH_ENCODER, ""),
        (ENGLISH, {"model": "none"}, "blank:en", ENGLISH_ENCODER, "No pipeline is used"),
    ],
)
def test_the_models_follow_the_queries_unless_they_are_named(texts, options, pipeline, encoder, note):
    analysis = ls_tempura.analyze(texts, **options)
    language = results_of(analysis).text_index.language
    assert language.pipeline == pipeline
    assert (language.embed(["ok"]) == Language(encoder=encoder).embed(["ok"])).all()
    assert note in analysis.language_note and bool(note) == bool(analysis.language_note)


@pytest.mark.parametrize(
    ("texts", "pattern"),
    [(INDONESIAN, "di mana $X saya"), (CHINESE, "... 在哪里"), (THAI, "$X ของฉันอยู่ที่ไหน"), (HINDI, "मेरा $X कहाँ है")],
)
def test_with_no_pipeline_flags_the_inbox_and_templates_work(texts, pattern):
    analysis = ls_tempura.analyze(labelled(texts))
    assert analysis.flags()[["text", "suggestion"]].values.tolist() == [[texts[0], "track"]]
    assert analysis.inbox()["suggestion"].tolist() == ["cancel"]
    assert analysis.match(pattern)["text"].tolist() == texts[:6]
    assert analysis.language_note in analysis.notes
    templates = analysis.templates()
    assert [len(analysis.rows(one)) for one in templates["template"]] == templates["coverage"].tolist() != []


def test_words_keep_their_places_and_stop_words_are_known():
    words = Language("blank:id").parse(["😀 Di mana  2 paket?", "", "\ud83d"])
    rows = words.rows[: words.offsets[1] - 1]
    assert [words.texts[0][row["start"] : row["end"]] for row in rows] == ["😀", "Di", "mana", "2", "paket"]
    assert [words.strings[part] for part in rows["pos"]] == ["X", "X", "X", "NUM", "X"]
    assert rows["stop"].tolist() == [False, True, True, False, False]
    assert Language("blank:sw").parse(["habari yako"]).offsets.tolist() == [0, 3]  # spaCy has no Swahili


def test_listed_words_are_found_in_text_without_spaces():
    analysis = ls_tempura.analyze(CHINESE, slots={"THING": ["包裹", "订单"]})
    assert analysis.match("我的 $THING 在哪里")["text"].tolist() == CHINESE[:2]


def test_words_are_counted_in_text_without_spaces():
    analysis = ls_tempura.analyze([*CHINESE, "退款"])
    assert len(analysis.cluster(min_words=3).rows) == len(CHINESE)


def test_texts_without_spaces_share_their_words():
    found = tfidf.terms(["包裹在哪里", "取消包裹", "明天下雨"])
    overlaps = (found @ found.T).toarray()[0]
    assert overlaps[1] > 0 == overlaps[2]


def test_the_pipeline_is_used_once_its_package_is_installed(monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda module: module == "spacy_pkuseg")
    chinese, japanese = (Language(detected=Detected(code)) for code in ("zh", "ja"))
    assert (chinese.pipeline, chinese.note, japanese.pipeline) == ("zh_core_web_md", "", "blank:ja")


def test_a_pipeline_that_forbids_commercial_use_says_so():
    assert "forbids commercial use" in Language(detected=Detected("it")).note
    assert Language(detected=Detected("fr")).note == ""


def test_one_query_is_parsed_in_the_language_of_its_source():
    assert ls_tempura.analyze(INDONESIAN).forms("hotel")["pos"].tolist() == ["$X"]


def test_an_open_source_follows_its_file_into_another_language():
    pd.DataFrame({"text": ENGLISH}).to_csv("queries.csv", index=False)
    source = ls_tempura.open("queries.csv")
    assert source.analysis().language_note == ""
    pd.DataFrame({"text": INDONESIAN}).to_csv("queries.csv", index=False)
    assert "Indonesian" in source.analysis().language_note


@pytest.mark.parametrize("command", ["flags", "findings", "inbox", "templates", "clusters", "families", "augment"])
def test_a_command_says_once_what_is_reduced(command):
    labelled(INDONESIAN).to_csv("queries.csv", index=False)
    result = run(f"{command} queries.csv")
    assert (result.exit_code, result.stderr.count("spaCy has no pipeline")) == (0, 1)


def test_after_fetch_other_languages_need_no_network(request, monkeypatch, tmp_path):
    assert run("fetch de id").exit_code == 0
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path / "home"))
    asked = request.getfixturevalue("no_network")
    for texts in GERMAN, INDONESIAN:
        labelled(texts).to_csv("queries.csv", index=False)
        assert texts[0] in run("flags queries.csv --format csv").stdout
    assert asked == []


def test_fetch_refuses_what_is_no_code():
    result = run("fetch german")
    assert result.exit_code == 2 and "such as en, de or id" in result.stderr
