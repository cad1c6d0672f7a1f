import shutil

import pytest

from ls_tempura import paths
from ls_tempura.language import detection
from ls_tempura.language.detection import Detected, detect
from tests.language.samples import CHINESE, ENGLISH, FRENCH, GERMAN, HINDI, INDONESIAN, THAI, queries
from tests.studio.fake import FakeStudio

KEYWORDS = queries(
    "die hard {}|las vegas {}|el paso {}|des moines {}|van der waals {}|mit {}", "tickets|hotel deals|wiki"
)
NAMES = queries("maria {}|jean {}|kenji {}|david {}|priya {}", "garcia|smith|müller|rossi|nguyen|johnson")
HINGLISH = queries(
    "mera {} kab aayega|{} nahi mila please check|bhai where is my {}|sir cancel my {} jaldi|my {} is not showing",
    "order|refund|bonus|cashback|payment",
)
PLACES = queries("{} hotels|{} weather|flights {}", "rio de janeiro|buenos aires|aix en provence|playa del carmen")
NO_WORDS = ["", "12345", "😂 😂", "\ud83d", "a\x00b\nc", "???", "x" * 50_000]


def of(texts, earlier=None):
    return detect(sorted(texts), earlier)


@pytest.mark.parametrize(
    ("texts", "code"),
    [(GERMAN, "de"), (FRENCH, "fr"), (INDONESIAN, "id"), (CHINESE, "zh"), (THAI, "th"), (HINDI, "hi")],
)
def test_a_language_is_found_even_in_four_queries(texts, code):
    assert of(texts) == of(texts[::6]) == of([*texts, "ok", "hello"]) == Detected(code)


@pytest.mark.parametrize(
    "texts", [ENGLISH, KEYWORDS, NAMES, PLACES, HINGLISH, NO_WORDS, [], ["ciao bella"], ENGLISH + GERMAN[:2]]
)
def test_english_is_not_mistaken(texts):
    assert of(texts) == Detected("en")


@pytest.mark.parametrize(
    ("texts", "code"),
    [(ENGLISH + GERMAN[-12:], "en"), (ENGLISH[:12] + GERMAN, "de"), (ENGLISH + GERMAN + FRENCH + THAI, "")],
)
def test_a_mixture_has_the_language_that_leads(texts, code):
    assert of(texts) == Detected(code, is_mixed=True)


def test_a_language_that_is_taken_for_its_relatives_is_no_mixture(monkeypatch):
    monkeypatch.setattr(detection, "_votes", lambda texts: ["nb", "nb", "nb", "da", "sv"] * 4)
    assert of(ENGLISH[:20]) == Detected("nb")


def test_the_cache_gives_the_same_without_the_library(monkeypatch):
    shutil.rmtree(paths.home() / "cache", ignore_errors=True)
    of(GERMAN[::2])
    partly_cached = of(ENGLISH[:12] + GERMAN)
    monkeypatch.delattr(detection, "_vote")
    assert of(ENGLISH[:12] + GERMAN) == partly_cached == Detected("de", True)


def test_an_earlier_result_holds_near_a_limit_but_not_far_from_it():
    few = ENGLISH + GERMAN[-6:]
    assert (of(few), of(few, Detected("en", True))) == (Detected("en"), Detected("en", True))
    assert of(ENGLISH, Detected("de")) == Detected("en")
    assert of(GERMAN, Detected("en")) == Detected("de")


def test_a_project_keeps_its_language_while_another_draws_level(tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path))
    studio, found = FakeStudio(), []
    running = studio.origin()
    for arrivals in ENGLISH[:10], GERMAN[:11], ENGLISH[10:12], GERMAN[11:14], GERMAN[14:]:
        for text in arrivals:
            studio.add(text)
        restarted, same = (origin.state().settings.language.pipeline for origin in (studio.origin(), running))
        assert restarted == same
        found.append(same[:2])
    assert found == ["en", "en", "en", "en", "de"]
