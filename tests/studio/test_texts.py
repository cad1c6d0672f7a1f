"""Dialogues, HTML and conditional choices, in a project and in its exports."""

import copy
import json

import httpx
import pytest

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.source import Source
from ls_tempura.studio.config import read_config, read_controls
from ls_tempura.studio.markup import visible_words
from ls_tempura.studio.sets import task_data
from tests.studio.fake import CONFIG, ChosenAnalysis, FakeStudio, region
from tests.studio.test_export import answer, queries

DIALOGUE = '<Paragraphs name="query" value="$text"/>'
PATHS = """<View><Text name="query" value="$text"/>
<Choices name="area" toName="query"><Choice value="Media" alias="m"/>
<Choice value="clock"/><Choice value="chat"/></Choices>
<Choices name="media" toName="query" visibleWhen="choice-selected" whenTagName="area" whenChoiceValue="Media">
<Choice value="music"/><Choice value="radio"/></Choices>
<View visibleWhen="choice-selected" whenTagName="area" whenChoiceValue="clock">
<Choices name="clock" toName="query"><Choice value="timer"/><Choice value="alarm"/></Choices>
<Choices name="alarm" toName="query" visibleWhen="choice-selected" whenTagName="clock" whenChoiceValue="alarm">
<Choice value="set"/><Choice value="stop"/></Choices></View></View>"""


def with_tag(tag):
    return CONFIG.replace('<Text name="query" value="$text"/>', tag)


def turns(*said, name="author", words="text"):
    return [{name: line.partition(": ")[0], words: line.partition(": ")[2]} for line in said]


def file(path, **options):
    return Source(open_origin(str(path), Settings(ReadOptions(**options))))


def labels(path):
    return [query[2] for query in queries(path)]


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ("<p>play <b>ja</b>zz</p><p>now</p>", "play jazz now"),
        ("<html><head><title>x</title><style>p{}</style></head><body>a<br>b<script>c</script></body></html>", "a b"),
        ('caf&eacute; &amp; thé<!-- no --> <i hidden>x<b>y</b></i><p style="display: none">z</p>', "café & thé"),
        ("<table><tr><td>a</td><td>b</table> 1 < 2", "a b 1 < 2"),
        ("<div>" * 1000 + "deep", "deep"),
        ("<embed src='a.pdf'/>", ""),
        ("", ""),
    ],
    ids=range(7),
)
def test_html_is_read_as_its_visible_words(html, words):
    assert visible_words(html) == words


@pytest.mark.parametrize(
    ("tag", "data", "text"),
    [
        ('<Text name="query" value="For $5, she said: $text."/>', {"text": "hi"}, "hi"),
        ('<Text name="query" value="$title - $doc.body"/>', {"title": "a", "doc": {"body": "b"}}, "a b"),
        ('<Text name="query" value="$user-text"/>', {"user-text": "hi"}, "hi"),
        ('<HyperText name="query" value="&lt;p&gt;$text&lt;/p&gt;"/>', {"text": "<i>hi</i>"}, "hi"),
        (DIALOGUE, {"text": turns("Ann: hello", "Customer 1: a", "Ann: yes?", "Customer 1: b")}, "a b"),
        (DIALOGUE, {"text": turns("customer_support: hello", "Bo: a", "Cy: b")}, "a"),
        (DIALOGUE, {"text": [None, {"text": "a"}, {"text": 7}]}, "a 7"),
        (DIALOGUE, {"text": turns("bot: hello")}, ""),
        (DIALOGUE, {"text": "https://example.com/turns.json"}, ""),
        (
            DIALOGUE.replace("/>", ' nameKey="role" textKey="content"/>'),
            {"text": turns("system: be kind", "user: a", name="role", words="content")},
            "a",
        ),
    ],
)
def test_the_query_of_each_kind_of_tag(tag, data, text):
    control = read_config(with_tag(tag))
    assert control.text_tag.text(data) == text
    assert control.text_tag.text(task_data(with_tag(tag), control, "1 <b> 2")) == "1 <b> 2"


@pytest.mark.parametrize(
    ("tag", "text", "type", "value"),
    [
        ('<Text name="query" value="Said: $text"/>', "play jazz", "labels", {"start": 11, "end": 15}),
        ('<HyperText name="query" value="$text"/>', "<p>play jazz</p>", "hypertextlabels", {"start": "/p[1]"}),
        (
            DIALOGUE,
            turns("user: play", "bot: jazz?", "user: jazz"),
            "paragraphlabels",
            {"start": "2", "end": "2", "startOffset": 0, "endOffset": 4},
        ),
    ],
)
def test_spans_are_placed_in_the_query(tag, text, type, value):
    span = {"type": type, "to_name": "query", "value": value | {"text": "jazz", type: ["GENRE"]}}
    in_a_reply = span | {"value": span["value"] | {"start": "1", "end": "1"}}
    result = [span, in_a_reply] if tag == DIALOGUE else [span]
    assert read_config(with_tag(tag)).spans({"text": text}, result) == ((5, 9, "GENRE"),)


def test_a_speaker_can_be_named_and_is_remembered_once_pushed():
    studio = FakeStudio()
    studio.details["label_config"] = with_tag(DIALOGUE)
    studio.add(turns("Ann: hello", "Bo: play jazz"), "music")

    def texts(speaker=""):
        return studio.origin(Settings(ReadOptions(speaker=speaker))).read().table["text"].tolist()

    assert (texts(), texts("bo"), texts("Ann, Bo")) == (["hello"], ["play jazz"], ["hello play jazz"])
    (guessing := studio.origin()).read()
    assert "such as 'Ann'. --speaker" in guessing.notes()[0]
    with pytest.raises(TempuraError, match="--speaker: 'Ann', 'Bo'"):
        texts("Cy")
    origin = studio.origin(Settings(ReadOptions(speaker="Bo")))
    origin.publisher.push(ChosenAnalysis(origin))
    assert texts() == ["play jazz"]


@pytest.fixture
def paths():
    studio = FakeStudio()
    studio.details["label_config"] = PATHS
    for text, picks in [
        ("play jazz", {"area": "m", "media": "music"}),
        ("wake me", {"area": "clock", "clock": "alarm", "alarm": "set"}),
        ("hello", {"area": "chat", "media": "radio"}),  # with an answer that the editor hides
    ]:
        studio.add(text, "")
        studio.every("annotations")[-1]["result"] = [region(pick, name=name) for name, pick in picks.items()]
    studio.add("stop it")
    return studio


def picks(studio, id):
    return {r["from_name"]: r["value"]["choices"] for a in studio.tasks[id]["annotations"] for r in a["result"]}


def test_conditional_choices_are_one_path_and_each_tag_can_still_be_named(paths):
    assert paths.origin().read().table["label"].tolist() == ["Media > music", "clock > alarm > set", "chat", ""]
    assert paths.origin(Settings(ReadOptions(label_column="area"))).read().table["label"][0] == "Media"
    paths.details["label_config"] = PATHS.replace('name="media"', 'name="media" required="true"')
    assert paths.source().labels()[:3] == ["chat", "Media > music", "Media > radio"]


def test_a_tag_that_every_choice_shows_is_no_branch():
    config = PATHS.replace('whenChoiceValue="Media"', "")
    assert "media" not in read_controls(config)["area-path"].tags
    with pytest.raises(TempuraError, match="--label-column: 'area-path', 'area', 'media'"):
        read_config(config)


def test_a_path_is_fixed_given_added_suggested_and_undone(paths):
    before = copy.deepcopy([[a["result"] for a in task["annotations"]] for task in paths.tasks.values()])
    paths.source().accept("1", "clock > alarm > stop")
    paths.source().accept("2", "chat")
    paths.source().label("Media > podcast", ["3", "4"], new=True)
    assert picks(paths, 1) == {"area": ["clock"], "clock": ["alarm"], "alarm": ["stop"]}
    assert picks(paths, 2) == {"area": ["chat"]}
    assert picks(paths, 3) == picks(paths, 4) == {"area": ["m"], "media": ["podcast"]}
    assert "podcast" in read_controls(paths.details["label_config"])["media"].labels
    with pytest.raises(TempuraError, match="No Choices tag is shown for 'chat'"):
        paths.source().label("chat > joke", "2", new=True)
    origin = paths.origin()
    origin.publisher.push(ChosenAnalysis(origin, {2: ("clock > timer", 0.9)}))
    assert paths.every("predictions")[0]["result"] == [region("clock", name="area"), region("timer", name="clock")]
    for _ in range(3):
        paths.source().undo()
    assert [[a["result"] for a in task["annotations"]] for task in paths.tasks.values()] == before
    assert paths.details["label_config"] == PATHS


def test_a_fix_within_a_branch_that_was_not_saved_is_not_taken_for_done(paths, monkeypatch):
    monkeypatch.setattr("ls_tempura.retries.PAUSES", (0, 0))
    paths.tasks[1]["annotations"][0]["updated_by"] = 3
    paths.intercept = lambda request: httpx.Response(502) if request.method == "PATCH" else None
    with pytest.raises(TempuraError, match="nothing was changed"):
        paths.source().accept("1", "Media > radio")


@pytest.mark.parametrize(
    "data",
    [
        lambda text: {"id_of_chat": text.replace(" ", "-"), "d": turns(f"user: {text}", "bot: one moment")},
        lambda text: {"d": turns("assistant: hi", f"user: {text}", name="role", words="content")},
        lambda text: {"page": f"<p class='a b c'>{text}</p>"},
    ],
)
def test_every_export_of_dialogues_and_html_is_read_and_fixed(exports, data):
    texts = {"play jazz": "music", "set a timer": "timer", "wake me up": "music"}
    tasks = [(data(text), (1, [answer("intent", "choices", label)])) for text, label in texts.items()]
    for path in exports({"intent": "Choices"}, *tasks):
        file(path).accept("12", "timer")
        file(path).export(in_place=True)
        assert [query[1:3] for query in queries(path)] == list(map(list, (texts | {"wake me up": "timer"}).items()))


def test_every_export_of_conditional_choices_is_one_path(exports):
    given = [("media", "music")] * 3 + [("clock", "timer"), ("clock", "alarm"), ("clock", "alarm")]
    tasks = [
        ({"text": f"query number {n}"}, (1, [answer("intent", "choices", area), answer(area, "choices", leaf)]))
        for n, (area, leaf) in enumerate(given)
    ]
    for path in exports(dict.fromkeys(["intent", "media", "clock"], "Choices"), *tasks, ({"text": "a new one"},)):
        assert labels(path) == [*map(" > ".join, given), ""]
        file(path).label("clock > timer", ["10", "16"])
        file(path).export(fixed := path.with_stem("fixed"))
        assert labels(fixed) == ["clock > timer", *map(" > ".join, given[1:]), "clock > timer"]
        assert queries(fixed, label_column="media")[0][2] == ""


def test_spans_over_whole_texts_are_labels(exports):
    def marked(text, label, end):
        return {"text": text}, (1, [answer("aim", "labels") | {"value": {"start": 0, "end": end, "labels": [label]}}])

    for path in exports(
        {"aim": "Labels"}, marked("play jazz", "music", 9), marked("stop", "timer", 4), ({"text": "b"},)
    ):
        file(path).label("timer", ["10", "12"])
        file(path).export(in_place=True)
        assert labels(path) == ["timer"] * 3
    assert labels(exports({"aim": "Labels"}, marked("play jazz", "verb", 4))[0]) == [""]


@pytest.mark.parametrize(("key", "options"), [("label", {}), ("topic_id", {"label_column": "topic_id"})])
def test_labels_in_the_tasks_data_are_read_and_fixed_there(tmp_path, key, options):
    tasks = [{"data": {"text": text, key: label}} for text, label in [("play jazz", 1), ("stop", 2)]]
    (path := tmp_path / "tasks.json").write_text(json.dumps(tasks))
    file(path, **options).accept("1", "2")
    file(path, **options).export(in_place=True)
    assert json.loads(path.read_text()) == [{"data": {"text": text, key: 2}} for text in ("play jazz", "stop")]


def test_links_are_never_the_text_and_a_transcript_may_be(exports):
    def exported(name):
        typed = ([answer(name, "textarea") | {"value": {"text": [text]}}] for text in ("play some jazz", "stop it now"))
        tasks = (
            ({"audio": f"/data/{n}.wav"}, (1, [answer("intent", "choices", "a"), *t])) for n, t in enumerate(typed)
        )
        return exports({"intent": "Choices", name: "TextArea"}, *tasks)

    for path in exported("transcription"):
        assert queries(path)[0][1:3] == ["play some jazz", "a"]
    with pytest.raises(TempuraError, match=r"only links or paths under 'audio'.*--text-column heard"):
        queries(exported("heard")[0])
    assert queries(exported("heard")[0], text_column="heard")[0][1] == "play some jazz"
    for path in exports({"intent": "Choices"}, ({"text": "s3://b/a.txt"}, (1, [answer("intent", "choices", "a")]))):
        with pytest.raises(TempuraError, match="only links or paths under 'text'"):
            queries(path)


def test_an_export_says_whose_turns_it_guessed_and_takes_another_speaker(tmp_path):
    (path := tmp_path / "tasks.json").write_text(json.dumps([{"data": {"d": turns("Ann: hello", "Bo: play jazz")}}]))
    (source := file(path)).labels()
    assert "such as 'Ann'. --speaker" in source.notes[0]
    assert queries(path, speaker="Bo")[0][1] == "play jazz"


def test_a_project_of_links_says_so():
    studio = FakeStudio()
    studio.add("/data/upload/3/note.txt", "music")
    with pytest.raises(TempuraError, match="Task 1 is skipped because its text is only a link"):
        studio.origin().read()
