"""Which spaCy pipeline suits each language, and what is lost where there is none."""

from importlib.util import find_spec

from ls_tempura.language.detection import Detected

NO_PIPELINE = "none"
"""As the model, it asks for words without a parse."""
BLANK = "blank:"
"""Before a language's code, it names the stand-in for a pipeline that only splits words, as it does in spaCy."""

_NEWS = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
PIPELINES = {code: f"{code}_core_news_md" for code in _NEWS.split()}
PIPELINES |= {code: f"{code}_core_web_md" for code in ("en", "zh")}
_NON_COMMERCIAL = ("el", "it")  # these pipelines are CC BY-NC-SA, like the treebanks that they were trained on

_EXTRAS = {
    "ja": (["sudachipy", "sudachidict_core"], "pip install sudachipy sudachidict-core"),
    "zh": (["spacy_pkuseg"], "pip install spacy-pkuseg"),
    **{code: ([PIPELINES[code]], f"python -m spacy download {PIPELINES[code]}") for code in ("ru", "uk")},
}
"""The modules that a language's pipeline needs and we do not depend on, and the command that installs them."""

_NAMED = """af Afrikaans ar Arabic bg Bulgarian bn Bengali ca Catalan cs Czech da Danish de German el Greek en English
es Spanish et Estonian fa Persian fi Finnish fr French he Hebrew hi Hindi hr Croatian hu Hungarian id Indonesian
it Italian ja Japanese ko Korean lt Lithuanian lv Latvian mk Macedonian mr Marathi ms Malay nb Norwegian nl Dutch
pl Polish pt Portuguese ro Romanian ru Russian sk Slovak sl Slovene sr Serbian sv Swedish sw Swahili ta Tamil te Telugu
th Thai tl Tagalog tr Turkish uk Ukrainian ur Urdu vi Vietnamese zh Chinese""".split()  # noqa: SIM905
_NAMES = dict(zip(_NAMED[::2], _NAMED[1::2], strict=True))

_REDUCED = (
    "Flags and the inbox work as usual, but nothing is parsed: templates have words, $X for any word, $NUM and your "
    "own slots, clusters are single words, and diagnostic sets have fewer kinds of test."
)


def pipeline_for(code: str) -> str:
    """The language's pipeline if it can run here, or else its blank one."""
    modules, _ = _EXTRAS.get(code, ([], ""))
    return PIPELINES[code] if code in PIPELINES and all(map(find_spec, modules)) else blank(code)


def blank(code: str) -> str:
    return BLANK + (code or "xx")


def note_on(detected: Detected, model: str, pipeline_code: str) -> str:
    """What is reduced for these queries, if anything. `model` is the user's choice, or ""."""
    code, name = detected.code, _name(detected.code)
    if model == NO_PIPELINE or model.startswith(BLANK):
        return f"No pipeline is used. {_REDUCED}"
    if model and code not in ("", pipeline_code) and pipeline_code != "xx":
        return f"The queries seem to be in {name}, but --model is for {_name(pipeline_code)}. Leave it out if so."
    if model or not pipeline_for(code).startswith(BLANK):
        rough = f"The queries seem to be in several languages. All are parsed as {_name(pipeline_code)}, "
        notes = [f"{rough}so the templates and clusters of the others are rough."] * detected.is_mixed
        if not model and code in _NON_COMMERCIAL:
            notes.append(f"The licence of the {name} pipeline forbids commercial use. --model none does without it.")
        return " ".join(notes)
    if not code:
        return f"The queries seem to be in several languages, of which none leads. {_REDUCED}"
    if code in _EXTRAS:
        return f"The queries seem to be in {name}, whose pipeline needs `{_EXTRAS[code][1]}`. {_REDUCED}"
    return f"The queries seem to be in {name}, for which spaCy has no pipeline. {_REDUCED}"


def _name(code: str) -> str:
    return _NAMES.get(code, f"the language {code!r}")
