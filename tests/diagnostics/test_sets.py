import pytest

import ls_tempura
from ls_tempura import TempuraError, read_set, run_set, write_set
from ls_tempura.diagnostics.cases import to_set
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.sets import StoredSets, with_new_names
from ls_tempura.studio.project import Project, create_project

CONFIG = """<View><Text name="hint" value="$hint"/><Text name="query" value="$doc.body"/>
<Choices name="intent" toName="query"><Choice value="music" alias="m"/><Choice value="timer"/></Choices></View>"""
ABOUT = {"labels": {"music": 9, "timer": 3}, "label_sep": "", "left_out": {"typo": "a reason"}}
CASES = to_set(({"text": f"play {what}\u2028", "expected": "music", "template": "play $NOUN"} for what in "abc"), ABOUT)


def test_a_set_survives_its_file(folder):
    write_set(CASES, "set.jsonl")
    assert read_set("set.jsonl").equals(CASES)
    assert read_set("set.jsonl").attrs == {"about": ABOUT}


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


def test_a_set_follows_a_merge_and_its_undoing(folder):
    source, stored = ls_tempura.open("queries.csv"), StoredSets(open_origin("queries.csv"))
    cases = CASES.assign(expected="timer")
    stored.save("first", cases)
    stored.record("first", run_set(cases, lambda texts: ["timer"] * len(texts)))
    source.label("weather", pattern="... kitchen", from_label="timer")
    assert set(stored.load("first")["expected"]) == {"timer"}  # some queries still have it
    source.label("weather", from_label="timer")
    stored.save("second", CASES)
    assert set(stored.load("first")["expected"]) == set(with_new_names(cases, "queries.csv")["expected"]) == {"weather"}
    assert [(run.pass_rate, run.untested) for run in stored.runs("first").values()] == [(1, {"music": 9})]
    source.undo()
    assert set(stored.load("first")["expected"]) == {"timer"}


def test_a_set_of_the_first_format_opens_and_runs(folder):
    origin, case = open_origin("queries.csv"), {"text": "play soul", "expected": "music", "kind": "expected"}
    kept = {"mine": {"cases": [case], "runs": {"2027-01-02": ["a model", ["music"]]}}}
    origin.store.remember(diagnostic_sets=kept, diagnostic_sets_since=6)
    stored = StoredSets(origin)
    stored.record("mine", run := run_set(stored.load("mine"), lambda texts: ["other"]))
    assert [run.pass_rate for run in stored.runs("mine").values()] == [0, 1]
    assert "does not record which it leaves out" in run.summary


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
    assert read_set(project.url).attrs == {"about": ABOUT}
    assert "play a\u2028,timer" in cli("export", project.url).stdout
