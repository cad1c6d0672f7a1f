import copy

import httpx
import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import Choice
from ls_tempura.studio.tasks import read_task
from tests.studio.fake import ChosenAnalysis, FakeStudio, region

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
        if request.method != "GET" and len(studio.writes) == lost - 1:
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


def test_a_guess_goes_only_to_an_unfinished_task_and_stays_only_under_prelabelling(studio):
    source = studio.origin()
    predictor = source.publisher.predictor(ChosenAnalysis(source, FLAGS))
    tasks = {id: read_task(task, predictor.control) for id, task in studio.tasks.items()}
    assert [predictor.predict(tasks[id]) for id in (1, 3, 5)] == [None] * 3
    assert predictor.predict(tasks[1], ("weather", 0.99)) is None
    assert predictor.predict(tasks[5], ("sport", 0.99)) is None
    assert predictor.predict(tasks[5], ("weather", 0.99))["result"] == [region("weather")]
    studio.predict(5, "weather", "ls-tempura")
    for prelabel, expected in [(True, [(5, "weather")]), (False, [])]:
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
    studio.origin().publisher.disconnect()
    push(server)
    assert (list(studio.tabs()), studio.webhooks, studio.details["model_version"]) == (["Hers"], [], "v1")
    assert studio.tasks[2]["data"]["tempura_score"] == ""
    studio.details["label_config"] = "<View/>"
    studio.origin().publisher.disconnect(purge=True)
    assert [(task["data"], task["predictions"]) for task in studio.tasks.values()] == before
