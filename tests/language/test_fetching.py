from types import SimpleNamespace

import huggingface_hub
import pytest
import rattler.package_streaming
import spacy

from ls_tempura import paths
from ls_tempura.errors import TempuraError
from ls_tempura.language import encoders
from ls_tempura.language.models import Language
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.progress import silent

NAME = "en_made_up_sm"


@pytest.fixture(autouse=True)
def no_models(tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    monkeypatch.setattr(paths, "model_cache", lambda: tmp_path / "models")


@pytest.fixture
def channel(monkeypatch):
    """A conda-forge that holds one blank pipeline."""
    state = SimpleNamespace(downloads=[], breaks=False)

    async def query(self, channels, platforms, specs, recursive):
        record = SimpleNamespace(version=1, build_number=0, url="package", sha256=b"digest")
        return [[record] if NAME in specs[0] else []]

    async def download(client, url, folder, sha256):
        state.downloads.append(sha256)
        package = folder / "site-packages" / NAME
        package.mkdir(parents=True)
        spacy.blank("en").to_disk(package / f"{NAME}-3.8.0")
        if state.breaks:
            raise OSError("connection lost")

    monkeypatch.setattr(rattler.Gateway, "query", query)
    monkeypatch.setattr(rattler.package_streaming, "download_and_extract", download)
    return state


def test_a_pipeline_is_fetched_once_with_its_checksum(channel):
    assert find_pipeline(NAME, silent) == find_pipeline(NAME, silent)
    assert channel.downloads == [b"digest"]


def test_a_broken_download_says_what_to_fetch_and_is_not_kept(channel):
    channel.breaks = True
    with pytest.raises(TempuraError, match=f"spacy download {NAME}"):
        find_pipeline(NAME, silent)
    channel.breaks = False
    find_pipeline(NAME, silent)
    assert len(channel.downloads) == 2


def test_an_installed_package_comes_first(channel, tmp_path, monkeypatch):
    (tmp_path / NAME).mkdir()
    spacy.blank("de").to_disk(tmp_path / NAME / f"{NAME}-1.0")
    monkeypatch.syspath_prepend(tmp_path)
    assert find_pipeline(NAME, silent).language == "de"
    assert channel.downloads == []


@pytest.mark.parametrize("name", ["en_core_web_huge", "german", "json", "no/such/folder", "a b *"])
def test_an_unknown_pipeline_is_named(name, channel):
    with pytest.raises(TempuraError, match=r"no spaCy pipeline .* Set --model"):
        Language(name).parse(["hello"])


def test_a_pipeline_changed_in_place_is_a_new_version(tmp_path):
    nlp = spacy.blank("en")
    nlp.to_disk(tmp_path / "mine")
    before = find_pipeline(str(tmp_path / "mine"), silent)
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path / "mine")
    assert find_pipeline(str(tmp_path / "mine"), silent).version != before.version


def test_a_damaged_pipeline_gets_one_line(tmp_path):
    spacy.blank("en").to_disk(tmp_path / "mine")
    (tmp_path / "mine" / "config.cfg").write_text("nonsense")
    with pytest.raises(TempuraError, match=r"\ACannot load the pipeline.*--model.*\Z"):
        Language(str(tmp_path / "mine")).parse(["hello"])


def test_an_unreachable_encoder_says_what_to_fetch(monkeypatch):
    def offline(name, revision):
        raise OSError("no network")

    monkeypatch.setattr(huggingface_hub, "list_repo_files", offline)
    with pytest.raises(TempuraError, match=r"Could not fetch the encoder 'some/encoder'.*--encoder"):
        Language(encoder="some/encoder").embed(["hello"])


@pytest.mark.parametrize("name", [encoders.ENGLISH, encoders.MULTILINGUAL])
def test_a_default_encoder_is_fetched_once_at_its_pinned_commit(name, monkeypatch):
    revisions = []

    def list_files(name, revision):
        revisions.append(revision)
        return ["config.json", "tokenizer.json", "onnx/model.onnx"]

    def download(name, file, revision, local_dir, tqdm_class):
        revisions.append(revision)
        (local_dir / file).parent.mkdir(parents=True, exist_ok=True)
        (local_dir / file).write_text("{}")

    monkeypatch.setattr(huggingface_hub, "list_repo_files", list_files)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert encoders.find_encoder(name, silent) == encoders.find_encoder(name, silent)
    assert revisions == [encoders.REVISIONS[name]] * 6
    assert len(revisions[0]) == 40


def test_a_folder_that_is_no_encoder_says_what_it_lacks(tmp_path):
    with pytest.raises(TempuraError, match=r"has no config\.json"):
        Language(encoder=str(tmp_path)).embed(["hello"])
