import json
import re
import socket
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ls_tempura import Backend, Endpoint, TempuraError, build_set, read_predictions, run_set, write_set
from ls_tempura.diagnostics import reports
from ls_tempura.diagnostics.cases import to_set
from ls_tempura.endpoint import names_of
from ls_tempura.studio.sets import plain_config

CASES = to_set(
    [
        {"text": "play <b>jazz</b>\x07", "expected": "music", "template": "play $NOUN"},
        {"text": "play rock", "expected": "music", "template": "play $NOUN"},
        {"text": "she sings", "kind": "invariance", "group": "all", "template": "$PRON sings"},
        {"text": "he sings", "kind": "invariance", "group": "all", "template": "$PRON sings"},
    ]
)


@pytest.fixture
def run(cli, folder, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "models", raising=False)
    write_set(CASES, "set.jsonl")
    (folder / "models.py").write_text(
        "print('loading')\n"
        "sound = lambda texts: ['music'] * len(texts)\n"
        "weak = lambda texts: ['other' if 'jazz' in text else 'music' for text in texts]\n"
        "broken = lambda texts: 1 / 0\n"
        "lazy = lambda texts: (1 / 0 for text in texts)\n"
        "leaving = lambda texts: __import__('sys').exit(0)\n"
        "short = lambda texts: ['music']\n"
    )
    return lambda *arguments, **outcome: cli("diagnose", "run", "set.jsonl", *arguments, **outcome)


def trained_on(queries):
    return make_pipeline(CountVectorizer(), LogisticRegression()).fit(queries["text"], queries["label"]).predict


def failing(cases, model):
    return set(run_set(cases, model).templates().query("pass_rate < 1")["template"])


def test_a_withheld_template_is_the_one_that_fails(analysis, queries):
    cases = build_set(analysis).query("kind == 'expected'")
    (template,) = set(cases.query("expected == 'timer'")["template"])
    assert failing(cases, trained_on(queries)) == set()
    assert failing(cases, trained_on(queries.drop(index=analysis.rows(template)))) == {template}


def test_an_invariance_fails_as_a_group_and_on_no_answer():
    assert failing(CASES, lambda texts: ["other" if "she" in text else "Music" for text in texts]) == {"$PRON sings"}
    assert run_set(CASES, lambda texts: [None] * len(texts)).pass_rate == 0


def test_an_invariance_must_get_the_label_that_it_expects():
    cases = to_set({"text": text, "expected": "music", "kind": "invariance", "group": "all"} for text in "abc")
    assert run_set(cases, lambda texts: ["music"] * 3).pass_rate == 1
    assert run_set(cases, lambda texts: ["other"] * 3).pass_rate == 0
    (failures,) = run_set(cases, lambda texts: ["music", "other", "music"]).templates()["failures"]
    assert failures == ["“a”, “c” got music; “b” got other, not music"]


def test_only_all_reads_as_100_percent():
    cases = to_set({"text": str(number), "expected": "a"} for number in range(3000))
    run = run_set(cases, lambda texts: ["b" if text == "0" else "a" for text in texts])
    assert "2,999 of 3,000 queries (99.9%)" in run.summary
    assert reports.for_reading(run, "label")["pass_rate"].tolist() == ["99%"]
    assert ">100%" not in reports.to_html(run)


def test_the_matrix_sets_each_label_against_the_kinds_of_test(run):
    rows = [("a", "x|y", "typo"), ("b", "x", "typo"), ("c", "x", "keywords")]
    about = {"labels": {"x": 30, "y": 5, "z": 12}, "label_sep": "|", "left_out": {}}
    cases = to_set(({"text": text, "expected": label, "kind": kind} for text, label, kind in rows), about)
    write_set(run_set(cases, lambda texts: ["x"] * 3).results, "set.jsonl")
    y, x = json.loads(run("--by", "label", "--format", "json", "--junit", "run.xml").stdout)
    assert [(row["label"], row["typo"], row["keywords"]) for row in (x, y)] == [("x", 0.5, 1), ("y", 0, None)]
    read = run("--html", "run.html")
    assert re.search(r"x +3 +2 +67% +1/2 +1/1", read.stdout)
    suite = ElementTree.parse("run.xml").find("testsuite")
    assert suite.attrib == {"name": "ls-tempura", "tests": "4", "failures": "2", "errors": "0", "skipped": "1"}
    for report in (read.stderr, suite.findtext("system-out"), Path("run.html").read_text(encoding="utf-8")):
        assert "Untested: 1 of 3 labels, with their queries: z (12)." in report
        assert "A pass rate is not an accuracy" in report


def test_sets_of_labels_are_equal_in_any_order():
    assert run_set(to_set([{"text": "a", "expected": "x;y"}]), lambda texts: [["y", "x"]]).pass_rate == 1


def test_a_whole_number_is_the_same_label_as_a_float():
    assert run_set(to_set([{"text": "a", "expected": 0}]), lambda texts: [0.0]).pass_rate == 1


def test_junit_takes_a_least_pass_rate_of_zero(run):
    run("--callable", "models:weak", "--junit", "run.xml", "--min-pass", "1", "--min-template-pass", "0", exit_code=1)
    assert not list(ElementTree.parse("run.xml").iter("failure"))


def test_the_least_pass_rate_sets_the_exit_code(run):
    run("--callable", "models:weak")
    run("--callable", "models:weak", "--min-pass", "0.75")
    run("--callable", "models:weak", "--min-pass", "0.8", exit_code=1)
    run("--callable", "models:weak", "--min-template-pass", "0.75", exit_code=1)


def test_a_run_is_compared_with_an_earlier_one(run):
    run("--callable", "models:sound", "-o", "run.jsonl")
    worst, _ = json.loads(run("--callable", "models:weak", "--against", "run.jsonl", "--format", "json").stdout)
    assert [worst[name] for name in ("template", "pass_rate", "before", "broken")] == ["play $NOUN", 0.5, 1, 1]
    assert "got other, not music (passed before)" in worst["failures"][0]
    read = run("--callable", "models:weak", "--against", "run.jsonl", "--html", "run.html")
    assert "4 passed before and 3 pass now: 1 broke and 0 were mended" in read.stderr
    assert re.search(r"broken +play <b>jazz</b> +music +music +other", read.stdout)
    assert "<td>broken<td>play &lt;b&gt;jazz" in Path("run.html").read_text(encoding="utf-8")


def test_reports_keep_text_as_text(run, folder):
    run("--callable", "models:weak", "--html", "run.html", "--junit", "run.xml")
    assert "play &lt;b&gt;jazz" in (folder / "run.html").read_text(encoding="utf-8")
    cases = ElementTree.parse("run.xml").iter("testcase")
    assert {case.get("name"): len(case) for case in cases} == {"play $NOUN": 1, "$PRON sings": 0}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "text,label,prediction\nPlay rock!,other,music\n"),
        ("p.csv", "text,label,y_pred\nplay rock,other,music\n"),
        ("p.jsonl", '{"text": "play rock", "prediction": "music"}'),
    ],
)
def test_predictions_are_joined_by_text(run, folder, name, content):
    (folder / name).write_text(content)
    assert "passes 1 of 4 queries (25.0%). 3 got no prediction" in run("--predictions", name).stderr


@pytest.mark.parametrize(
    "content",
    [
        "text,label,prediction\nplay rock,music,\n",
        "text,label,answer\nplay rock,music,other\n",
        "text,label,intent\nplay rock,music,other\n",
        "text,gold\nplay rock,music\n",
        "text,label\nplay rock,music\nplay soul,music\nwake me,alarm\n",
    ],
)
def test_a_gold_label_is_never_taken_for_a_prediction(run, folder, content):
    (folder / "p.csv").write_text(content)
    assert "--prediction-column" in run("--predictions", "p.csv", exit_code=2).stderr


def test_the_source_is_not_taken_for_predictions_of_its_own_queries(folder, analysis):
    cases = build_set(analysis, [{"template": "...", "kind": "slice"}])
    with pytest.raises(TempuraError, match="seems to hold gold labels"):
        run_set(cases, read_predictions("queries.csv"))
    assert run_set(cases, read_predictions("queries.csv", "label")).pass_rate == 1


def test_a_label_column_is_predictions_only_if_it_is_not_the_sets_own(folder, analysis):
    cases = build_set(analysis, size=40)
    cases[["text", "expected"]].to_csv(folder / "p.csv", header=["text", "label"], index=False)
    with pytest.raises(TempuraError, match="seems to hold gold labels"):
        run_set(cases, read_predictions("p.csv"))
    cases[["text", "expected"]].assign(label="weather", score=0.9).to_csv(folder / "p.csv", index=False)
    assert 0 < run_set(cases, read_predictions("p.csv")).pass_rate < 1


def test_the_column_of_predictions_can_be_named(run, folder):
    (folder / "p.csv").write_text("text,label,answer\nplay rock,other,music\n")
    assert "passes 1 of 4" in run("--predictions", "p.csv", "--prediction-column", "answer").stderr


def test_models_that_differ_have_different_names_and_show_no_key():
    urls = [f"http://a/p?{query}" for query in ("model=big&key=secret", "model=small", "key=one", "key=two")]
    assert names_of(urls) == ["http://a/p?model=big", "http://a/p?model=small", "http://a/p (1)", "http://a/p (2)"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "needs one model"),
        (("--callable", "models:none"), "Cannot import"),
        (("--callable", "models:broken"), "ZeroDivisionError"),
        (("--callable", "models:lazy"), "ZeroDivisionError"),
        (("--callable", "models:leaving"), "SystemExit"),
        (("--predictions", "queries.csv", "-o", "./queries.csv"), "never written to"),
        (("--callable", "models:sound", "--renames", "queries.csv", "-o", "queries.csv"), "never written to"),
        (("--callable", "models:sound", "--against", "run.jsonl", "--html", "run.jsonl"), "never written to"),
        (("--callable", "models:sound", "--html", "out", "--junit", "out"), "two outputs"),
        (("--callable", "models:broken", "-o", "none/run.jsonl"), "no folder"),
        (("--callable", "models:short"), "one label for each text"),
        (("--callable", "models:sound", "--against", "set.jsonl"), "holds no predictions"),
        (("--callable", "models:sound", "-o", "set.jsonl"), "never written to"),
        (("--predictions", "set.jsonl"), "holds no predictions"),
        (("--endpoint", "nowhere"), "No JSON answer"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, cause):
    assert cause in run(*arguments, exit_code=2).stderr.splitlines()[-1]


@pytest.mark.parametrize("line", ["", "[1]", '{"text": "a"}', '{"text": "a", "expected": "b", "kind": "c"}'])
def test_a_bad_set_is_refused(run, folder, line):
    (folder / "set.jsonl").write_text(line)
    run("--callable", "models:sound", exit_code=2)


@pytest.mark.parametrize("fault", [0, 429, 503])
def test_an_endpoint_is_asked_in_batches_and_again_after_a_transient_fault(fault, model_server, monkeypatch):
    monkeypatch.setenv("TEMPURA_MODEL_AUTHORIZATION", "Bearer key")
    model_server.answers = [(fault, {}), (200, {"labels": ["music", "music"]})]
    assert run_set(CASES, Endpoint(model_server.url), batch=2).pass_rate == 1
    _, _, last = model_server.calls
    assert last.body == {"texts": ["she sings", "he sings"]}
    assert (last.headers["Authorization"], last.headers["Content-Type"]) == ("Bearer key", "application/json")


@pytest.mark.parametrize(
    ("status", "retries", "calls"), [(500, 5, 6), (0, 1, 2), (429, 0, 1), (401, 3, 1), (307, 3, 1), (200, 3, 1)]
)
def test_an_endpoints_failure_is_retried_as_asked_and_shows_no_key(status, retries, calls, model_server):
    model_server.answers = [(status, b"<p>")]
    with pytest.raises(TempuraError, match=model_server.url) as caught:
        run_set(CASES, Endpoint(f"{model_server.url.replace('//', '//user:secret@')}/?key=secret", retries=retries))
    assert "secret" not in str(caught.value)
    assert len(model_server.calls) == calls


def test_an_endpoint_that_never_answers_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(TempuraError, match="ReadTimeout"):
        Endpoint(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.05, retries=0)(["a"])


@pytest.mark.parametrize("url", ["", "no address", "http://", "http://[x"])
def test_a_bad_address_gets_one_line(url):
    with pytest.raises(TempuraError, match="No JSON answer"):
        Endpoint(url)(["a"])


def test_a_backend_is_asked_as_label_studio_asks_it(model_server):
    ours, theirs = ({"from_name": name, "type": "choices", "value": {"choices": ["music"]}} for name in ("label", "x"))
    model_server.answers = [(500, {}), (200, {"results": [{"result": [ours]}, [{"result": [theirs]}], [], None]})]
    config = plain_config(["music"])
    assert Backend(f"{model_server.url}/?v=2", config=config)(list("abcd")) == ["music", "music", "", ""]
    setup, predict = model_server.calls
    assert (setup.path, predict.path) == ("/setup?v=2", "/predict?v=2")
    assert (predict.body["tasks"][0]["data"], predict.body["label_config"]) == ({"text": "a"}, config)
