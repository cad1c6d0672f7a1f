import pytest

from ls_tempura.corpus.table import Span
from ls_tempura.errors import TempuraError
from ls_tempura.studio.config import read_config

TREE = '<Choice value="Animal" alias="an"><Choice value="Cat"/><Choice value="Dog"/></Choice><Choice value="Plant"/>'
FLAT = '<Choice value="Positive" alias="pos"/><View><Choice value="a|b"/></View>'


def config(*controls, label_column=""):
    return read_config(f'<View><Text name="t" value="$doc.body"/>{"".join(controls)}</View>', label_column)


def tag(kind="Choices", inside=FLAT, extra="", name="c"):
    return f'<{kind} name="{name}" toName="t" {extra}>{inside}</{kind}>'


@pytest.mark.parametrize(
    ("control", "label", "value"),
    [
        (tag(), "Positive", {"choices": ["pos"]}),
        (tag(), "a|b", {"choices": ["a|b"]}),
        (tag(extra='choice="multiple"'), "Positive;a|b", {"choices": ["pos", "a|b"]}),
        (tag(inside=TREE, extra='allowNested="true"'), "Animal > Cat", {"choices": [["an", "Cat"]]}),
        (tag("Taxonomy", TREE), "Animal > Dog|Plant", {"taxonomy": [["an", "Dog"], ["Plant"]]}),
        (tag(inside="", extra='value="$options"'), "anything", {"choices": ["anything"]}),
    ],
)
def test_labels_are_written_in_the_controls_own_form_and_read_back(control, label, value):
    control = config(control)
    region = control.region(control.checked(label))
    assert region == {"from_name": "c", "to_name": "t", "type": next(iter(value)), "value": value}
    assert control.label([region]) == label


def test_a_nested_choice_absorbs_its_parent():
    control = config(tag(inside=TREE, extra='allowNested="true"'))
    region = control.region("Plant") | {"value": {"choices": [["an"], ["an", "Cat"]]}}
    assert control.label([region]) == "Animal > Cat"


def test_an_alias_and_its_value_are_one_label():
    assert config(tag()).checked("pos") == "Positive"


@pytest.mark.parametrize("label", ["Positiv", "", "Positive;a|b"])
def test_an_unknown_label_is_refused_with_the_nearest(label):
    with pytest.raises(TempuraError, match=r"no label.*'Positive'"):
        config(tag()).checked(label)


def test_several_controls_need_a_pick():
    controls = tag(name="intent"), tag(name="mood"), tag(name="part", extra='perRegion="true"')
    with pytest.raises(TempuraError, match=r"--label-column: 'intent', 'mood'\.$"):
        config(*controls)
    mood = config(*controls, label_column="mood")
    assert mood.label([config(tag(name="intent")).region("a|b"), mood.region("Positive")]) == "Positive"


@pytest.mark.parametrize(
    "xml",
    ["", "<View/>", f'<View><Image name="t" value="$i"/>{tag()}</View>', '<View><Text name="t" value="$t"/></View>'],
)
def test_a_config_must_classify_a_text(xml):
    with pytest.raises(TempuraError, match="classifies no text"):
        read_config(xml)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ({"doc": {"body": "hi"}}, "hi"),
        ({"$undefined$": "hi"}, "hi"),
        ({"doc": {"body": 7}}, "7"),
        ({"doc": {"body": "hi \ud83d"}}, "hi ?"),
        ({"doc": {"body": ["hi"]}}, ""),
        ({"doc": None}, ""),
    ],
)
def test_text(data, text):
    assert config(tag()).text_tag.text(data) == text


def test_spans_of_the_same_text():
    span = {"type": "labels", "to_name": "t", "value": {"start": 0, "end": 4, "labels": ["DRUG"]}}
    assert config(tag()).spans({}, [span, span | {"to_name": "other"}]) == (Span(0, 4, "DRUG"),)
