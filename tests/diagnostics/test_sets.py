import pytest

from ls_tempura import TempuraError, read_set, run_set, write_set
from ls_tempura.diagnostics.cases import to_set
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.sets import StoredSets
from ls_tempura.studio.project import Project, create_project

CONFIG = """<View><Text name="hint" value="$hint"/><Text name="query" value="$doc.body"/>
<Choices name="intent" toName="query"><Choice value="music" alias="m"/><Choice value="timer"/></Choices></View>"""
CASES = to_set({"text": f"play {what}\u2028", "expected": "music", "template": "play $NOUN"} for what in "abc")


def test_a_set_survives_its_file(folder):
    write_set(CASES, "set.jsonl")
    assert read_set("set.jsonl").equals(CASES)


def test_a_source_keeps_sets_with_their_runs(folder):
    stored = StoredSets(open_origin("queries.csv"))
    stored.save("first", CASES)
    for label in ("timer", "music"):
        stored.record("first", run_set(CASES, lambda texts, label=label: [label] * len(texts), label))
    again = StoredSets(open_origin("queries.csv"))
    assert again.load("first").equals(CASES)
    assert [(run.model, run.pass_rate) for run in again.runs("first").values()] == [("music", 1), ("timer", 0)]
    assert StoredSets(open_origin("other.csv")).names() == []
    again.forget("first")
    with pytest.raises(TempuraError, match="no set named"):
        stored.load("first")


@pytest.mark.studio
def test_a_set_is_corrected_in_label_studio(cli, label_studio, monkeypatch):
    for name, value in label_studio.environment.items():
        monkeypatch.setenv(name, value)
    studio = label_studio.client()
    write_set(CASES, "set.jsonl")
    address = cli("diagnose", "send", "set.jsonl", "--like", f"project:{create_project(studio, 'Own', CONFIG, [])}")
    project = Project(studio, int(address.stdout.split("/")[-1]))
    corrected, skipped, _ = project.tasks()
    assert "$doc.body" in project.details()["label_config"]
    (region,) = corrected["predictions"][0]["result"]
    assert region["value"] == {"choices": ["m"]}
    studio.post(f"tasks/{corrected['id']}/annotations/", {"result": [region | {"value": {"choices": ["timer"]}}]})
    studio.post(f"tasks/{skipped['id']}/annotations/", {"result": [], "was_cancelled": True})
    assert read_set(project.url).equals(CASES.iloc[[0, 2]].assign(expected=["timer", "music"]).reset_index(drop=True))
    assert "play a\u2028,timer" in cli("export", project.url).stdout
