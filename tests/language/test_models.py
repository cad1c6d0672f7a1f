import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from ls_tempura import paths
from ls_tempura.language.encoders import ENGLISH, find_encoder
from ls_tempura.language.jobs import Parsing, in_batches
from ls_tempura.language.models import Language
from ls_tempura.language.vectors import Encoder
from ls_tempura.progress import silent

TEXTS = [
    f"{opening} {rest}"
    for opening in ["can you", "How do I", "please", "i want to"]
    for rest in ["call starbucks", "activate my new card?", "fly from Oslo to lake tahoe on the 3rd of May", "stop"]
]


def run_script(source, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"from ls_tempura.language.models import Language\nTEXTS = {TEXTS!r}\n{source}")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_results_do_not_depend_on_order_batch_or_cache():
    language = Language()
    words, vectors = language.parse(TEXTS), language.embed(TEXTS)
    shutil.rmtree(paths.home() / "cache")
    for some in (TEXTS[:1], TEXTS[::-3]):
        language.parse(some), language.embed(some)
    assert language.parse(TEXTS).strings == words.strings
    assert np.array_equal(language.parse(TEXTS).rows, words.rows)
    assert np.array_equal(language.embed(TEXTS), vectors)


def test_a_cached_call_imports_no_model_library(tmp_path):
    Language().parse(TEXTS), Language().embed(TEXTS)
    source = "import sys; Language().parse(TEXTS); Language().embed(TEXTS); print(*sys.modules)"
    assert not {"spacy", "onnxruntime", "huggingface_hub", "rattler"} & set(run_script(source, tmp_path))


def test_workers_serve_a_script_without_a_main_guard(tmp_path):
    source = """
import sys
from ls_tempura.language import workers
workers.TEXTS_PER_PROCESS, workers.loky.cpu_count = 1, lambda: 2
print(Language().parse(TEXTS).rows.tobytes().hex(), "spacy" in sys.modules)
"""
    printed = run_script(source, tmp_path)
    shutil.rmtree(paths.home() / "cache")
    assert printed == [Language().parse(TEXTS).rows.tobytes().hex(), "False"]


def test_progress_counts_the_texts_not_yet_cached():
    steps = []
    Language().parse(TEXTS[:6])
    Language().parse(TEXTS, lambda *step: steps.append(step))
    assert steps == [("Parsing queries", 0, 10), ("Parsing queries", 10, 10)]


@pytest.mark.parametrize(
    ("model", "texts"),
    [
        ("en_core_web_md", ["wake me at five", "set an alarm for 5 am", "is it going to rain"]),
        ("de_core_news_md", ["wecke mich um fünf", "ich will um 5 uhr aufstehen", "wird es morgen regnen"]),
    ],
)
def test_vectors_have_length_one_and_follow_meaning(model, texts):
    vectors = Language(model).embed([*texts, "", "\ud83d", "word " * 100_000])
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2


def test_converted_weights_agree_with_a_published_conversion():
    converted = Language(encoder="sentence-transformers/all-MiniLM-L6-v2").embed(TEXTS)
    assert (converted * Language().embed(TEXTS)).sum(axis=1).mean() > 0.98


@pytest.mark.parametrize("name", [ENGLISH, "sentence-transformers/all-MiniLM-L6-v2"])
def test_a_batch_gets_the_vectors_that_its_texts_get_alone(name):
    files, texts = find_encoder(name, silent), [*TEXTS, "play jazz", "pay rent", "", "so many words " * 100]
    assert files.takes_batches
    alone = Encoder(replace(files, takes_batches=False))  # for ENGLISH, this is the model as it was published
    assert Encoder(files).embed(texts) == alone.embed(texts)


def test_a_repeated_text_is_embedded_once():
    steps = []
    vectors = Language().embed(["stop", "go on", "stop"], lambda *step: steps.append(step))
    assert steps[-1] == ("Embedding queries", 2, 2)
    assert np.array_equal(vectors, Language().embed(["stop", "go on"])[[0, 1, 0]])


def test_an_interrupted_run_resumes(monkeypatch):
    def interrupt(stage, done, total):
        if done >= 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(Parsing, "characters_per_batch", 1)
    with pytest.raises(KeyboardInterrupt):
        Language().parse(TEXTS, interrupt)
    steps = []
    Language().parse(TEXTS, lambda *step: steps.append(step))
    assert steps[0] == ("Parsing queries", 0, len(TEXTS) - 5)


def test_texts_are_parsed_in_another_process_while_this_one_embeds(tmp_path):
    source = """
import sys
from ls_tempura.language import workers
workers.TEXTS_PER_PROCESS, workers.loky.cpu_count = 1, lambda: 2
with Language().parsing(TEXTS, lambda *step: None) as words:
    Language().embed(TEXTS)
    print(words().rows.tobytes().hex(), "spacy" in sys.modules)
"""
    printed = run_script(source, tmp_path)
    shutil.rmtree(paths.home() / "cache")
    assert printed == [Language().parse(TEXTS).rows.tobytes().hex(), "False"]


def test_batches_hold_every_text_and_few_long_ones():
    texts = ["short"] * 10_000 + ["long " * 1000] * 20
    batches = list(in_batches(Parsing("any", "any"), texts))
    assert [text for batch in batches for text in batch] == texts
    assert max(len("".join(batch)) for batch in batches) < Parsing.characters_per_batch + 5000
