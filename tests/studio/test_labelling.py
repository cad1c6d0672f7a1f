"""`label` writes real annotations, and can add a label to the config."""

import copy

import httpx
import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import Choice
from ls_tempura.studio.config import read_config
from ls_tempura.studio.new_labels import with_label, without_label
from tests.studio.fake import CONFIG, region


@pytest.fixture
def studio(studio):
    studio.add("will it snow")
    studio.add("will it hail")
    return studio


def results(studio):
    return copy.deepcopy([[a["result"] for a in task["annotations"]] for task in studio.tasks.values()])


def test_one_undo_takes_back_new_annotations_fixes_and_the_new_label(studio):
    before = results(studio)
    action = studio.source().label("sky & sea", ["4", "5", "6"], new=True)
    assert action.summary.startswith("Labelled 3 queries as 'sky & sea', and added")
    assert [studio.labels(id) for id in (4, 5, 6, 7)] == [["sky & sea"]] * 3 + [[]]
    (ours,) = studio.tasks[5]["annotations"]
    assert (ours["ground_truth"], ours["result"][0]["id"][:11]) == (False, "ls-tempura-")
    assert not studio.origin().read().table["trusted"].any()
    studio.source().undo()
    assert (results(studio), studio.details["label_config"]) == (before, CONFIG)


def test_only_what_a_person_saw_is_trusted(studio):
    studio.source().label("weather", [Choice("5", "will it rain", ""), Choice("6", "will it snow", "", "music")])
    studio.source().label("weather", from_label="timer")
    table = studio.origin().read().table
    assert table["label"].tolist() == ["music", "weather", "weather", "weather", "weather", "music", ""]
    assert table["trusted"].tolist() == [False] * 4 + [True, True, False]


def test_a_merge_changes_each_annotation_of_the_old_label_and_no_other(studio):
    studio.add("wake me", "timer", "music")
    studio.add("play blues", "music", "music", "timer")
    before = results(studio)
    assert studio.source().label("weather", from_label="timer").summary.startswith("Labelled 5 queries as 'weather'")
    assert [studio.labels(id) for id in (2, 8, 9)] == [
        ["weather", "weather", "music"],
        ["weather", "music"],
        ["music", "music", "weather"],
    ]
    assert studio.origin().read().table["label"].tolist()[-2:] == ["", "music"]
    studio.source().undo()
    assert results(studio) == before


def test_a_new_label_cannot_take_over_an_alias(studio):
    studio.details["label_config"] = CONFIG.replace('"weather"', '"weather" alias="sky"')
    with pytest.raises(TempuraError, match="alias"):
        studio.source().label("sky", "5", new=True)


def test_a_preview_writes_nothing(studio):
    preview = studio.source().label("alarm", from_label="timer", new=True, dry_run=True)
    assert (preview["id"].tolist(), set(preview["new_label"])) == (["2", "3", "4"], {"alarm"})
    assert (studio.writes, studio.source().actions()) == ([], [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"label": "sky", "ids": "5"}, "no label 'sky'"),
        ({"label": "Music", "ids": "5", "new": True}, "a label 'music' already"),
        ({"label": " sky", "ids": "5", "new": True}, "cannot be a label"),
        ({"label": "music"}, "No query was chosen"),
        ({"label": "music", "ids": [], "from_label": "timer"}, "`ids` is empty"),
        ({"label": "music", "pattern": "", "from_label": "timer"}, "`pattern` is empty"),
        ({"label": "timer", "from_label": "timer"}, "have that label already"),
        ({"label": None, "ids": "5", "new": True}, "not a label"),
        ({"label": "music", "ids": "1"}, "have that label already"),
        ({"label": "music", "from_label": "sport"}, "no label 'sport'"),
        ({"label": "music", "ids": "1", "from_label": "timer"}, "No query passes"),
    ],
)
def test_bad_input_writes_nothing(studio, arguments, cause):
    with pytest.raises(TempuraError, match=cause):
        studio.source().label(**arguments)
    assert studio.writes == []


def test_a_task_that_someone_has_annotated_or_is_annotating_is_left(studio):
    def meanwhile(request):
        if request.method == "POST":
            studio.annotate(6, "music")

    studio.tasks[7]["draft_exists"], studio.intercept = True, meanwhile
    studio.get_tasks_drafts = lambda *_: [{"annotation": None, "task": 7, "user": "ada"}]
    with pytest.raises(TempuraError, match=r"task 6, so it is left \(2 in all\)\. Labelled 1 of 3"):
        studio.source().label("weather", ["5", "6", "7"])
    assert [studio.labels(id) for id in (5, 6, 7)] == [["weather"], ["music"], []]


def test_the_same_labelling_resumes_one_that_stopped_and_is_one_action(studio):
    studio.intercept = lambda request: httpx.Response(500) if "tasks/6/annotations" in request.url.path else None
    with pytest.raises(TempuraError, match="Labelled 1 of 3 queries: 1 of 3 annotations changed, added 'sky'"):
        studio.source().label("sky", ["5", "6", "7"], new=True)
    studio.intercept = lambda request: None
    studio.source().label("sky", ["5", "6", "7"], new=True)
    assert studio.source().history()["state"].tolist() == ["done"]
    assert [studio.labels(id) for id in (5, 6, 7)] == [["sky"]] * 3
    studio.source().undo()
    assert (results(studio)[4:], studio.details["label_config"]) == ([[]] * 3, CONFIG)


def test_a_merge_that_stopped_inside_a_task_is_resumed_too(studio):
    before, second = results(studio), f"annotations/{studio.tasks[2]['annotations'][1]['id']}"
    studio.intercept = lambda r: httpx.Response(500) if r.method == "PATCH" and second in r.url.path else None
    with pytest.raises(TempuraError, match="1 of 4 annotations changed"):
        studio.source().label("weather", from_label="timer")
    studio.intercept = lambda request: None
    assert studio.source().label("weather", from_label="timer").id == 1
    assert studio.labels(2) == ["weather", "weather", "music"]
    studio.source().undo()
    assert results(studio) == before


def test_moving_a_minoritys_vote_does_not_confirm_the_label(studio):
    studio.source().label("weather", "2", from_label="music")
    assert (studio.labels(2), studio.origin().read().table["trusted"][1]) == (["timer", "timer", "weather"], False)


def test_undo_keeps_what_people_have_built_on(studio):
    studio.source().label("sky", ["5", "6"], new=True)
    studio.tasks[5]["annotations"][0]["result"].append(region("glad", name="mood"))
    with pytest.raises(TempuraError, match="Task 5 was edited"):
        studio.source().undo()
    assert (studio.labels(5), studio.labels(6), "sky" in studio.source().labels()) == (["sky"], [], True)


@pytest.mark.parametrize(
    ("choices", "added"),
    [
        ('\n\t<Choice value="é" hint="a > b"/>\n', '\n\t<Choice value="é" hint="a > b"/>\n\t<Choice value="&lt;"/>\n'),
        (
            '<View> <choice value="a"><Choice value="b"/></choice ></View>',
            '<View> <choice value="a"><Choice value="b"/></choice > <Choice value="&lt;"/></View>',
        ),
        (
            '<Choice value="a"></Choice><!-- <Choice/> -->',
            '<Choice value="a"></Choice><Choice value="&lt;"/><!-- <Choice/> -->',
        ),
    ],
)
def test_the_rest_of_the_config_stays_as_it_was(choices, added):
    other = '<Choices name="other" toName="q"><Choice value="x"/></Choices>'
    config = f"\n <View><Text name='q' value='$text'/><Choices name='c' toName='q'>{{}}</Choices>{other}</View>".format
    control = read_config(config(choices), "c")
    assert with_label(config(choices), control, "<") == config(added)
    assert without_label(config(added), control, "<") == config(choices)
