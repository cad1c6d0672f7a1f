"""What a fix may write depends on the control."""

import copy

import pytest

from ls_tempura.errors import TempuraError
from tests.studio.fake import CONFIG, region

KINDS = '<Choices name="kind" toName="query" {}><Choice value="rock"/><Choice value="egg"/></Choices>'
WHEN = 'visibleWhen="choice-selected" whenTagName="{}" whenChoiceValue="{}"'


@pytest.mark.parametrize(
    "config",
    [
        CONFIG.replace("Choices", "Taxonomy").replace('toName="query"', 'toName="query" labeling="true"'),
        CONFIG.replace('toName="query"', 'toname="query" perregion="TRUE"'),
        CONFIG.replace('value="$text"', 'value="$text" valuetype="url"'),
    ],
)
def test_nothing_is_written_unless_the_control_is_about_a_whole_text(studio, config):
    studio.details["label_config"] = config
    with pytest.raises(TempuraError, match="whole Text"):
        studio.source().accept("1", "timer")
    assert studio.writes == []


@pytest.mark.parametrize(
    ("dependent", "goes"),
    [
        (KINDS.format(WHEN.format("intent", "music")), True),
        (f"<View {WHEN.format('intent', 'weather, music').lower()}>{KINDS.format('')}</View>", True),
        (KINDS.format(WHEN.format("intent", "timer").replace("-selected", "-unselected")), True),
        (KINDS.format(WHEN.format("intent", "music,timer")), False),
        (KINDS.format(""), False),
    ],
)
def test_a_fix_removes_the_answers_that_it_hides_and_undo_restores_them(studio, dependent, goes):
    deeper = f'<View {WHEN.format("kind", "rock")}><TextArea name="band" toName="query"/></View>'
    studio.details["label_config"] = CONFIG.replace("</View>", f"{dependent}{deeper}</View>")
    studio.origin().pick_control("intent")
    annotation = studio.tasks[1]["annotations"][0]
    annotation["result"] += [region("rock", name="kind"), {"from_name": "band", "type": "textarea", "value": {}}]
    before = copy.deepcopy(annotation["result"])
    studio.source().accept("1", "timer")
    assert annotation["result"] == [region("timer"), *([] if goes else before[1:])]
    studio.source().undo()
    assert annotation["result"] == before


def test_undo_does_not_hide_an_answer_that_was_given_since(studio):
    studio.details["label_config"] = CONFIG.replace("</View>", KINDS.format(WHEN.format("intent", "timer")) + "</View>")
    studio.origin().pick_control("intent")
    studio.source().accept("1", "timer")
    studio.tasks[1]["annotations"][0]["result"].append(region("egg", name="kind"))
    with pytest.raises(TempuraError, match="stays as it is"):
        studio.source().undo()
    assert studio.labels(1) == ["timer"]


def test_a_task_takes_its_own_options_and_no_others(studio):
    studio.details["label_config"] = CONFIG.split('">\n')[0] + '" value="$options"/></View>'
    studio.tasks[1]["data"]["options"] = [{"value": "music"}, {"value": "Sport", "alias": "sport"}]
    with pytest.raises(TempuraError, match="no label 'timer'"):
        studio.source().accept("1", "timer")
    with pytest.raises(TempuraError, match="offers no choices"):
        studio.source().accept("4", "music")
    studio.source().accept("1", "Sport")
    assert studio.labels(1) == ["sport"]
    studio.source().undo()
    assert studio.labels(1) == ["music"]


def test_only_leaves_are_given_where_the_config_says_so(studio):
    tree = '<Choice value="music"><Choice value="jazz"/></Choice><Choice value="timer"/>'
    taxonomy = f'<Taxonomy name="intent" toName="query" leafsOnly="true">{tree}</Taxonomy>'
    studio.details["label_config"] = f'<View><Text name="query" value="$text"/>{taxonomy}</View>'
    studio.tasks[1]["annotations"][0]["result"] = [region() | {"type": "taxonomy", "value": {"taxonomy": [["timer"]]}}]
    assert studio.source().labels() == ["music > jazz", "timer"]
    with pytest.raises(TempuraError, match="no label 'music'"):
        studio.source().accept("1", "music")
