from ls_tempura.analysis.analysis import analysis_of
from ls_tempura.corpus.table import Corpus

CITIES = ["Rome", "Oslo", "Lima", "Cairo", "Tokyo", "Dublin", "Madrid", "Berlin"]
GENRES = ["jazz", "rock", "pop", "soul", "folk", "blues", "techno", "metal"]


def reasons(*labels):
    """The reasons given to repeats of one query about the weather, by their label."""
    rows = [("will it rain in Paris", label) for label in labels]
    rows += [(f"will it {verb} in {city}", "weather") for verb in ("rain", "snow") for city in CITIES]
    rows += [(f"play some {genre} {noun}", "music") for noun in ("music", "songs") for genre in GENRES]
    flags = analysis_of(Corpus.of({"text": [row[0] for row in rows], "label": [row[1] for row in rows]})).flags()
    return dict(zip(flags["label"], flags["reason"], strict=True))


def test_a_reason_says_what_overruled_a_majority_of_repeats():
    reason = reasons(*["music"] * 30, "weather")["music"]
    assert reason.startswith("Other queries with the same text are labelled music (29), weather (1).")
    assert reason.endswith("All 8 other labelled queries of the form `will it rain in $GPE` are weather.")


def test_an_even_split_cites_only_the_repeats():
    assert reasons("music", "weather")["music"] == "Other queries with the same text are labelled weather (1)."
