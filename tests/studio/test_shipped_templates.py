"""Each labelling template that Label Studio ships works from end to end, or is refused by naming one of its tags."""

import json
import re

import pytest
import yaml

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.source import Source
from ls_tempura.studio.config import read_config, read_controls
from ls_tempura.studio.local import install
from ls_tempura.studio.project import Project, create_project
from ls_tempura.studio.sets import task_data
from tests.studio.fake import ChosenAnalysis
from tests.studio.real import content, tabs

pytestmark = pytest.mark.studio

TEXTS = ["play some jazz", "play the news", "set a timer"]
WORKING = {
    *("text-classification", "taxonomy", "content-moderation", "two-level-sentiment-analysis-of-x-twitter-posts"),
    *("intent-classification-and-slot-filling", "response-selection", "chatbot-assessment"),
    *("document-retrieval", "serp-ranking", "text-to-image"),
}


@pytest.fixture(scope="module")
def shipped(pytestconfig):
    environment = install(pytestconfig.getoption("--label-studio")).parents[1]
    folder = next(environment.glob("lib/*/site-packages/label_studio/annotation_templates"))
    return {path.parent.name: yaml.safe_load(path.read_text())["config"] for path in folder.glob("*/*/config.yml")}


def test_the_others_are_refused_by_naming_a_tag(shipped):
    others = shipped.keys() - WORKING
    assert len(others) > 30
    for name in others:
        with pytest.raises(TempuraError) as refusal:
            read_controls(shipped[name])
        named = re.findall(r"the (\w+) tag '(.+?)'", str(refusal.value))
        assert named, name
        assert all(re.search(rf"""<{tag}\b[^>]*\bname=["']{own}["']""", shipped[name]) for tag, own in named), name


@pytest.mark.parametrize("name", sorted(WORKING))
def test_a_template_that_classifies_a_text_works(name, shipped, label_studio, monkeypatch, tmp_path):
    if name not in shipped:
        pytest.skip("This release lacks the template.")
    config = shipped[name]
    control = read_config(config, next(iter(read_controls(config))))
    one, other = (control.labels or ["a", "b"])[:2]
    options = {control.options_key: [{"value": one}, {"value": other}]} if control.options_key else {}
    tasks = [{"data": task_data(config, control, text) | options} for text in TEXTS]
    for task in tasks[:2]:
        task["annotations"] = [{"result": control.regions(one)}]
    project = Project(studio := label_studio.client(), create_project(studio, "Shipped", config, tasks))
    first, _, last = before = content(project)
    for variable, value in label_studio.environment.items():
        monkeypatch.setenv(variable, value)

    def read(name):
        table = open_origin(str(name), Settings(ReadOptions(label_column=control.name))).read().table
        assert table["text"].tolist() == TEXTS
        return table["label"].tolist()

    origin = open_origin(f"project:{project.id}", Settings(ReadOptions(label_column=control.name)))
    assert origin.publisher.push(ChosenAnalysis(origin, {first: (other, 0.9)})).notes == []
    assert (tabs(project)["Label conflicts"], len(project.predictions())) == ([first], 1)
    source = Source(origin)
    source.accept(first, other)
    source.label(one, last)
    source.export(tmp_path / "ours.json")
    exported = studio.get(f"projects/{project.id}/export", exportType="JSON")
    (tmp_path / "theirs.json").write_text(json.dumps(sorted(exported, key=lambda task: task["id"])))
    assert read(origin.name) == read(tmp_path / "ours.json") == read(tmp_path / "theirs.json") == [other, one, one]
    source.undo(), source.undo(), source.disconnect()
    assert content(project) == before
