import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.language.foreign import check_language
from ls_tempura.language.models import Language


def queries(openings, endings):
    return [f"{opening} {ending}" for opening in openings.split("|") for ending in endings.split("|")]


ENGLISH = queries("where is|can you find|i do not have|what about", "my card|the money from them|an account with you")
GERMAN = queries("wo ist|kannst du mir|ich habe nicht|was ist mit", "meine karte|das geld von ihnen|ein konto bei euch")
FRENCH = queries("où est|je ne vois pas|avez-vous|quel est", "ma carte|le code de mon compte|une banque dans la ville")
KEYWORDS = queries("die hard|las vegas|el paso|des moines|van der waals|mit", "tickets|hotel deals|wiki")


@pytest.mark.parametrize(
    ("texts", "language", "model"),
    [(GERMAN, "en", "de_core_news_md"), (FRENCH, "en", "fr_core_news_md"), (ENGLISH, "de", "en_core_web_md")],
)
def test_another_language_is_told_which_model_to_set(texts, language, model):
    with pytest.raises(TempuraError, match=f"Set --model {model}"):
        check_language(texts, language)


@pytest.mark.parametrize("texts", [ENGLISH, KEYWORDS, GERMAN[:3] * 50, ENGLISH + GERMAN])
def test_keywords_few_texts_and_mixtures_are_parsed(texts):
    assert Language().parse(texts).texts == texts


@pytest.mark.parametrize("work", [Language.parse, Language.embed])
def test_the_check_comes_before_the_work(work):
    with pytest.raises(TempuraError, match="--model"):
        work(Language(), GERMAN)
