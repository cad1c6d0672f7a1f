import copy
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.inbox.prelabels import Prelabels
from ls_tempura.review.verdicts import Choice
from ls_tempura.sources.source import Source
from tests.studio.fake import ChosenAnalysis, FakeStudio

FLAGS = {2: ("music", 0.9), 3: ("music", 0.8)}


def push(source, flags=FLAGS, rebuild=False, **chosen):
    return source.publisher.push(ChosenAnalysis(source, flags, **chosen), rebuild=rebuild)


def test_first_push_shows_no_answer_on_a_task_that_needs_annotations(studio):
    push(studio.origin())
    assert studio.tabs() == {"All tasks": [1, 2, 3, 4, 5], "Label conflicts": [2], "play": [1, 2, 3], "set": [4]}
    assert studio.column("tempura_score") == {2: "0.90"}
    assert studio.column("tempura_reason") == {2: "Looks like music."}
    assert studio.suggestions() == [(2, "music")]
    assert studio.tasks[5]["data"] == {"text": "will it rain"}


def test_a_plan_writes_nothing(studio):
    source = studio.origin()
    assert 'add the tab "Label conflicts"' in source.publisher.plan(ChosenAnalysis(source, FLAGS)).lines
    assert studio.writes == []


def test_our_own_writes_and_small_moves_of_a_score_cause_no_write(studio):
    source = studio.origin()
    seen = source.revision()
    push(source)
    assert source.revision() == seen
    studio.writes.clear()
    push(source)
    push(studio.origin(), {2: ("music", 0.93)})
    assert studio.writes == []
    push(source, {2: ("music", 0.6)})
    assert studio.column("tempura_score") == {2: "0.60"}
    push(source, {2: ("music", 0.999)})
    assert studio.column("tempura_score") == {2: "0.99"}
    assert studio.suggestions() == [(2, "music")]


def test_a_push_by_another_process_is_seen(studio):
    server = studio.origin()
    push(server)
    push(studio.origin(), {})
    push(server)
    assert studio.column("tempura_score") == {2: "0.90"}


def test_a_fix_clears_the_flag_even_under_an_older_analysis_and_undo_brings_it_back(studio):
    source = studio.origin()
    analysis = ChosenAnalysis(source, FLAGS)
    source.publisher.push(analysis)
    studio.source().accept([Choice("2", "play rock", "timer", "music")])
    source.publisher.push(analysis)
    assert (studio.tabs()["Label conflicts"], studio.suggestions(), studio.column("tempura_reason")) == ([], [], {})
    studio.source().undo()
    source.publisher.push(analysis)
    assert (studio.tabs()["Label conflicts"], studio.suggestions()) == ([2], [(2, "music")])


def test_a_task_keeps_its_template_while_it_matches(studio):
    source = studio.origin()
    push(source)
    studio.tasks[3]["data"]["text"] = "set pop"
    studio.touch(3)
    push(source, templates=("play j", "play r", "se"))
    assert studio.column("tempura_template") == {1: "play", 2: "play", 3: "se", 4: "set"}
    push(source, rebuild=True, templates=("play j", "play r", "se"))
    assert studio.column("tempura_template") == {1: "play j", 2: "play r", 3: "se", 4: "se"}
    assert set(studio.tabs()) == {"All tasks", "Label conflicts", "play j", "play r", "se"}


def test_a_deleted_tab_stays_deleted_until_asked_for_and_its_number_is_not_reused(studio):
    source = studio.origin()
    push(source)
    studio.views = [view for view in studio.views if view["data"]["title"] not in ("set", "Label conflicts")]
    push(source, rebuild=True)
    assert set(studio.tabs()) == {"All tasks", "play"}
    source.publisher.add_tab(ChosenAnalysis(source), "set")
    assert studio.tabs()["set"] == [4]
    assert studio.column("tempura_groups")[4] == "|3|"


def test_an_asked_tab_adds_nothing_else_and_is_kept_current(studio):
    source = studio.origin()
    source.publisher.add_tab(ChosenAnalysis(source, FLAGS), "will")
    assert studio.tabs() == {"All tasks": [1, 2, 3, 4, 5], "will": [5]}
    assert not studio.column("tempura_template")
    studio.add("will it snow")
    push(source)
    assert studio.tabs()["will"] == [5, 6]
    with pytest.raises(TempuraError, match="No query matches"):
        source.publisher.add_tab(ChosenAnalysis(source), "zebra")


def test_a_second_installation_does_not_fight_the_first(studio, tmp_path_factory, monkeypatch):
    first = studio.origin()
    push(first)
    first.publisher.add_tab(ChosenAnalysis(first), "will")
    studio.views = [view for view in studio.views if view["data"]["title"] != "set"]
    push(first)
    home = tmp_path_factory.mktemp("second")
    monkeypatch.setattr("ls_tempura.review.store.home", lambda: home)
    second = studio.origin()
    studio.writes.clear()
    for source, templates in [(second, ("play", "set")), (second, ("p", "s")), (first, ("play", "set"))]:
        push(source, templates=templates)
    assert studio.writes == []
    studio.add("play soul")
    assert "Another installation" in push(second).notes[0]
    assert studio.tabs()["play"] == [1, 2, 3, 6]
    push(second, rebuild=True, templates=("p", "s"))
    assert set(studio.tabs()) == {"All tasks", "Label conflicts", "will", "p", "s"}
    second.publisher.disconnect()
    assert list(studio.tabs()) == ["All tasks"]


def test_a_server_without_the_column_action_still_gets_suggestions(studio):
    refusal = httpx.Response(500, json={"detail": "Can't find 'add_data_field' in registered actions"})
    studio.intercept = lambda request: refusal if "dm/actions" in request.url.path else None
    source = studio.origin()
    assert "add_data_field" in push(source).notes[0]
    assert (push(source).lines, studio.views, studio.suggestions()) == ([], [], [(2, "music")])
    with pytest.raises(TempuraError, match="add_data_field"):
        source.publisher.add_tab(ChosenAnalysis(source), "will")
    studio.intercept = lambda request: None
    push(source)
    assert studio.tabs()["Label conflicts"] == [2]


def test_another_models_predictions_on_show_are_named(studio):
    studio.details["model_version"] = "v1"
    (note,) = push(studio.origin()).notes
    assert "'v1'" in note and "Settings > Annotation" in note


@pytest.mark.parametrize("lost", range(1, 13))
def test_a_lost_answer_doubles_nothing(studio, lost):
    def lose_answer(request):
        if request.method != "GET" and "data-column" not in request.url.path and len(studio.writes) == lost - 1:
            studio.intercept = lambda request: None
            studio(request)
            raise httpx.ReadTimeout("lost")

    source = studio.origin()
    studio.intercept = lose_answer
    with pytest.raises(TempuraError):
        push(source, {1: ("timer", 0.9), 2: ("music", 0.9)})
    push(source, {1: ("timer", 0.9), 2: ("music", 0.9)})
    assert [view["data"]["title"] for view in studio.views] == ["All tasks", "Label conflicts", "play", "set"]
    assert studio.tabs()["play"] == [1, 2, 3]
    assert studio.suggestions() == [(1, "timer"), (2, "music")]


def test_a_task_opened_during_a_push_keeps_one_suggestion(studio):
    def open_task(request):
        if (request.method, request.url.path) == ("POST", "/api/predictions/"):
            studio.predict(2, "music", "ls-tempura")

    studio.intercept = open_task
    push(studio.origin())
    assert studio.suggestions() == [(2, "music")]


def test_many_flags_go_in_batches():
    studio = FakeStudio()
    for number in range(600):
        studio.add(f"play {number}", "timer")
    source, flags = studio.origin(), dict.fromkeys(range(1, 601), ("music", 0.9))
    push(source, flags, templates=("play",))
    assert len(studio.suggestions()) == 600
    assert push(source, flags, templates=("play",)).lines == []


def test_a_column_that_dropped_from_the_list_is_listed_again(studio):
    source = studio.origin()
    push(source)
    studio.unlisted = {"tempura_score"}
    push(source)
    assert not studio.unlisted


def test_another_backend_keeps_the_project_to_itself_unless_asked(studio):
    studio.backends.append({"id": 1, "title": "her model", "url": "http://model.test"})
    source = studio.origin()
    assert "not added" in source.publisher.connect("http://tempura.test")
    assert "her model" in push(source).notes[0]
    assert (len(studio.backends), studio.suggestions(), studio.tabs()["Label conflicts"]) == (1, [], [2])
    source.publisher.connect("http://tempura.test", alongside=True)
    push(source)
    assert (len(studio.backends), studio.suggestions()) == (2, [(2, "music")])


def test_a_prelabel_goes_only_to_an_unlabelled_task_and_stays_only_while_it_is_confident(studio):
    source = studio.origin()
    source.publisher.resume(prelabel=True)

    def pushed(status, suggestion="weather"):
        texts = [task["data"]["text"] for task in studio.tasks.values()]
        inbox = pd.DataFrame({"text": texts, "status": status, "suggestion": suggestion, "confidence": 0.95})
        return source.publisher.push(ChosenAnalysis(source, {}), prelabels=Prelabels(inbox)), studio.suggestions()

    assert pushed("confident", "sport")[1] == []
    assert pushed("confident")[1] == [(5, "weather")] and pushed("confident")[0].lines == []
    result, suggestions = pushed("uncertain")
    assert suggestions == [] and "No task is pre-labelled" in result.notes[-1]
    assert "For the label stream to show them too" in result.notes[0]

    pushed("confident")
    for prelabel, expected in [(True, [(5, "weather")]), (False, [])]:  # as by `sync`, which sorts no inbox
        source.publisher.resume(prelabel=prelabel)
        push(source, {})
        assert studio.suggestions() == expected


def test_a_half_saved_backend_is_deleted(studio):
    def refuse(request):
        if request.method == "POST":
            studio.backends.append({"id": 1, "title": "ls-tempura", "url": "http://127.0.0.1:9090"})
            return httpx.Response(403, json={"detail": "URL resolves to a reserved network address"})
        return None

    studio.intercept = refuse
    with pytest.raises(TempuraError, match="ML_BLOCK_LOCAL_IP=false"):
        studio.origin().publisher.connect("http://127.0.0.1:9090")
    assert studio.backends == []


def test_connecting_again_leaves_one_backend(studio):
    source = studio.origin()
    source.publisher.connect("http://old.test", dry_run=True)
    assert not source.publisher.registered()
    for url in ("http://old.test", "http://new.test", "http://new.test/"):
        source.publisher.connect(url)
    assert [entry["url"] for entry in studio.backends + studio.webhooks] == [
        "http://new.test",
        "http://new.test/webhook",
    ]
    assert studio.details["model_version"] == "ls-tempura"


def test_disconnect_takes_back_only_what_is_ours_and_stops_pushes(studio):
    studio.predict(2, "timer", "v1")
    studio.details["model_version"] = "v1"
    studio.post_dm_views(0, {"data": {"title": "Hers", "filters": {"conjunction": "and", "items": []}}})
    before = copy.deepcopy([(task["data"], task["predictions"]) for task in studio.tasks.values()])
    server = studio.origin()
    server.publisher.connect("http://tempura.test")
    push(server)
    studio.details["model_version"], studio.backends = "ls-tempura", []  # both done in Settings
    assert "imported later" in studio.origin().publisher.disconnect(purge=False)[0]
    push(server)
    assert (list(studio.tabs()), studio.webhooks, studio.details["model_version"]) == (["Hers"], [], "v1")
    assert studio.tasks[2]["data"]["tempura_score"] == ""
    studio.details["label_config"] = "<View/>"
    studio.origin().publisher.disconnect()
    assert [(task["data"], task["predictions"]) for task in studio.tasks.values()] == before


def test_a_result_shows_what_was_written(studio):
    source = studio.origin()
    planned, written = source.publisher.plan(ChosenAnalysis(source, FLAGS)), push(source)
    assert planned.lines == written.lines
    assert repr(planned).startswith("Would write:\n  set the column tempura_label on 1 task\n")
    assert (repr(written).splitlines()[0], repr(push(source))) == ("Written:", "Nothing to write.")


def test_a_suggestion_is_one_of_the_tasks_own_options(studio):
    studio.details["label_config"] = studio.details["label_config"].replace(
        'toName="query"', 'toName="query" value="$own"'
    )
    studio.tasks[1]["data"]["own"] = [{"value": "Radio", "alias": "r"}]
    source = studio.origin()
    push(source, {1: ("r", 0.9), 2: ("r", 0.9)})
    assert (studio.suggestions(), studio.tabs()["Label conflicts"]) == ([(1, "r")], [1, 2])
    assert push(source, {1: ("r", 0.9), 2: ("r", 0.9)}).lines == []


def test_forbidden_users_columns_and_storages_end_no_read_and_no_purge(studio):
    before = copy.deepcopy([task["data"] for task in studio.tasks.values()])
    push(studio.origin())
    forbidden = ("/api/users/", "/api/dm/actions/", "/api/storages/export")
    studio.intercept = lambda request: httpx.Response(403, json={}) if request.url.path in forbidden else None
    assert [vote.annotator for vote in studio.origin().read().table["votes"][1]] == ["1", "2", "3"]
    with pytest.raises(TempuraError, match="without --no-purge"):
        studio.origin().publisher.disconnect(purge=False)
    assert studio.origin().publisher.disconnect() == []
    assert [task["data"] for task in studio.tasks.values()] == before


def test_a_rate_limited_purge_reads_the_task_again(studio, waits):
    def limit_once(request):
        if request.method == "PATCH" and "/tasks/" in request.url.path and not waits:
            studio.tasks[1]["data"]["text"] = "play bebop"
            return httpx.Response(429)
        return None

    push(studio.origin())
    studio.intercept = limit_once
    studio.origin().publisher.disconnect()
    assert (waits, studio.tasks[1]["data"]) == ([1], {"text": "play bebop", "split": "test"})


def test_a_target_storage_is_named_at_the_first_push_and_at_the_end(studio):
    studio.storages = [{"type": "s3", "title": "Backup"}]
    source = studio.origin()
    assert "'Backup'" in push(source).notes[0]
    assert push(source, {}).notes == []
    assert "Sync Storage" in source.publisher.disconnect()[0]


@pytest.fixture
def stalled_push(studio):
    """A push that stands in its first write until `resume` is set. Yields its origin, its future and `resume`."""
    source, stalled, resume = studio.origin(), threading.Event(), threading.Event()

    def stall(request):
        if request.url.path == "/api/dm/actions/":
            stalled.set()
            assert resume.wait(60)

    studio.intercept = stall
    with ThreadPoolExecutor() as pool:
        pushing = pool.submit(push, source)
        assert stalled.wait(60)
        yield source, pushing, resume
        resume.set()


def test_reads_and_verdicts_do_not_wait_for_a_push(studio, stalled_push):
    source, pushing, resume = stalled_push
    studio.add("play soul", "music")
    assert len(source.read()) == 6
    assert Source(source).protect(where="split=test").id
    resume.set()
    assert pushing.result().lines


def overtake(source, resume, call):
    """Run `call` in a thread, and let the stalled push go on once the call waits for its turn."""

    def is_waiting():
        with source.store.lock("queue", wait=False) as free:
            return not free

    with ThreadPoolExecutor() as pool:
        future = pool.submit(call)
        while not (is_waiting() or future.done()):
            time.sleep(0.01)
        resume.set()
        return future.result()


@pytest.mark.parametrize("same_origin", [True, False])
def test_a_new_tab_overtakes_a_push_which_then_finishes(studio, stalled_push, same_origin):
    source, pushing, resume = stalled_push
    other = source if same_origin else studio.origin()
    overtake(source, resume, lambda: other.publisher.add_tab(ChosenAnalysis(other), "will"))
    assert "set the column tempura_score on 1 task" in pushing.result().lines
    assert list(studio.tabs().items())[-2:] == [("will", [5]), ("Label conflicts", [2])]
    assert (studio.tabs()["play"], studio.suggestions(), push(source).lines) == ([1, 2, 3], [(2, "music")], [])


def test_disconnect_stops_a_running_push(studio, stalled_push):
    source, pushing, resume = stalled_push
    overtake(source, resume, studio.origin().publisher.disconnect)
    assert "disconnected" in pushing.result().notes[0]
    assert (studio.views, studio.suggestions(), studio.tasks[2]["data"]) == ([], [], {"text": "play rock"})
