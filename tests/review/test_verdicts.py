import pickle

import pytest
from click.testing import CliRunner

import ls_tempura
from ls_tempura import analyze
from ls_tempura.cli import main
from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import KINDS, Choice, Verdict
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.review import Review

ROWS = "text,label,split\nplay jazz,music,test\nplay rock,timer,train\nset a timer,timer,train\nrain?,weather,train\n"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr("ls_tempura.review.store.home", lambda: tmp_path)
    (tmp_path / "queries.csv").write_text(ROWS)
    return tmp_path / "queries.csv"


@pytest.fixture
def run(path):
    def run(command, *arguments, exit_code=0):
        result = CliRunner().invoke(main, [command, str(path), *arguments], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run


def column(path, name):
    return open_origin(str(path)).read().table[name].tolist()


def test_a_fix_is_an_overlay_that_follows_its_row_and_is_exported(path, run):
    run("accept", "2", "--label", "music")
    assert path.read_text() == ROWS
    path.write_text("text,label\nplay rock,timer\nplay rock,weather\nplay jazz,music\n")
    assert run("export") == "Applied 1 fix.\ntext,label\nplay rock,music\nplay rock,weather\nplay jazz,music\n"
    assert column(path, "trusted") == [True, False, False]
    run("undo")
    assert column(path, "label")[0] == "timer"


def test_fixes_chain_and_are_undone_in_order(path, run):
    run("accept", "2", "--label", "music")
    run("accept", "2", "--label", "weather")
    assert column(path, "label")[1] == "weather"
    assert "Undo that one first" in run("undo", "--action", "1", exit_code=2)
    run("undo")
    assert column(path, "label")[1] == "music"


@pytest.mark.parametrize("verdict", [["accept", "--label", "music"], ["dismiss"]], ids=["accept", "dismiss"])
def test_a_verdict_names_every_row_that_it_reaches(path, run, verdict):
    path.write_text(ROWS + "play rock,timer,test\nplay rock,weather,test\n")
    assert "2 queries with the same text (2, 5)" in run(*verdict, "2")
    assert column(path, "trusted") == [False, True, False, False, True, False]


def test_bulk_fixes_are_not_trusted(path, run):
    run("accept", "2", "3", "--label", "music")
    assert column(path, "label") == ["music", "music", "music", "weather"]
    assert not any(column(path, "trusted"))


def test_a_dismissal_lasts_until_the_text_or_label_changes(path, run):
    run("dismiss", "1", "2", "3")
    path.write_text(ROWS.replace("jazz", "soul").replace("rock,timer", "rock,music"))
    assert column(path, "trusted") == [False, False, True, False]


def test_a_deferral_holds_its_note_until_a_verdict(path, run):
    run("defer", "2", "--note", "ask the team")
    assert column(path, "deferred") == ["", "ask the team", "", ""]
    run("dismiss", "2")
    assert not any(column(path, "deferred"))


def test_reviewers_undo_their_own_actions(path, run):
    run("dismiss", "1", "--reviewer", "ada")
    run("dismiss", "2", "--reviewer", "bo")
    run("undo", "--reviewer", "ada")
    assert column(path, "trusted") == [False, True, False, False]
    assert "ada,dismiss,Kept the label of query 1,True" in run("history", "--format", "csv")


def test_a_mute_reaches_the_analysis_and_is_reversible(path, run):
    run("mute", "timer", "music")
    assert pickle.loads(pickle.dumps(open_origin(str(path)).state())).muted == ({"music", "timer"},)
    run("mute", "music", "timer", "--remove")
    assert open_origin(str(path)).state().muted == ()


@pytest.mark.parametrize("gold", [("--where", "split=test"), ("--pattern", "... jazz")])
def test_a_gold_set_is_trusted_until_lifted(path, run, gold):
    run("protect", *gold)
    assert analyze(path).corpus.table["trusted"].tolist() == [True, False, False, False]
    run("protect", *gold, "--remove")
    assert not analyze(path).corpus.table["trusted"].any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["accept", "2", "--label", "musik"], "no label 'musik'"),
        (["accept", "2", "--label", ""], "no label ''"),
        (["dismiss", "9"], "no query with the id '9'"),
        (["undo"], "nothing to undo"),
        (["mute", "music", "sport"], "no label 'sport'"),
        (["mute", "music", "timer", "--remove"], "not muted"),
        (["protect"], "one filter"),
        (["protect", "--where", "split=dev"], "Nothing would be protected"),
        (["protect", "--ground-truth"], "Only Label Studio"),
        (["sync"], "names no project"),
    ],
)
def test_bad_input_is_one_line(run, arguments, cause):
    (line,) = run(*arguments, exit_code=2).splitlines()
    assert cause in line


def test_export_never_overwrites_its_source(path, run):
    run("export", "-o", str(path), exit_code=2)
    assert path.read_text() == ROWS


def test_a_pasted_address_must_be_on_the_configured_server(path, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_URL", "http://localhost:8080/")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "key")
    assert open_origin("http://127.0.0.1:8080/projects/7/data?tab=3").name == "project:7"
    with pytest.raises(TempuraError, match="not on http://localhost:8080"):
        open_origin("http://other.test/projects/7")
    with pytest.raises(TempuraError, match="names no project"):
        open_origin("project:seven")


def test_a_new_kind_of_verdict_needs_only_its_class(path, monkeypatch):
    monkeypatch.setitem(KINDS, "escalate", None)  # so that it is forgotten afterwards

    class Escalate(Verdict):
        kind = "escalate"

        def summary(self):
            return "Escalated"

        def apply(self, effects, action):
            self._answer(effects, action, deferred="for the lead")

    Review(open_origin(str(path))).answer(Escalate((Choice("2", "play rock", "timer"),)), "", {})
    assert column(path, "deferred") == ["", "for the lead", "", ""]
    assert ls_tempura.open(path).undo().summary == "Escalated"
    assert not any(column(path, "deferred"))
