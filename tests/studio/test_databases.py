"""What depends on Label Studio's database: the order of keys and of tied rows, and a write that it refuses."""

import json

import pytest

from ls_tempura.settings import Settings
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.studio.project import Project, create_project
from ls_tempura.studio.writer import Cell, ColumnWriter
from tests.studio.fake import CONFIG, ChosenAnalysis, region
from tests.studio.real import QUERIES, WRONG, command, content, tabs
from tests.studio_server import sql

pytestmark = pytest.mark.studio


@pytest.fixture(params=["label_studio", "on_postgresql"])
def on_either(request):
    return request.getfixturevalue(request.param)


def labelled(text, label):
    return {"data": {"text": text, "a_key_that_is_longer_than_ours": 1}, "annotations": [{"result": [region(label)]}]}


def new_project(server, tasks):
    client = server.client()
    return Project(client, create_project(client, "Queries", CONFIG, tasks))


def push(project, flags):
    source = ProjectOrigin(project, Settings())
    return source.publisher.push(ChosenAnalysis(source, flags))


def paged(project, title, size):
    """A tab's task ids, page by page as the Data Manager reads them."""
    view = next(view["id"] for view in project.listed("dm/views/") if view["data"]["title"] == title)
    pages = range(1, -(-project.studio.get("tasks/", view=view, include="id")["total"] // size) + 1)
    read = (project.studio.get("tasks/", view=view, include="id", page=page, page_size=size) for page in pages)
    return [task["id"] for page in read for task in page["tasks"]]


def remove_duplicates(project):
    """Run Label Studio's own action. Returns how many tasks are left."""
    everything = {"selectedItems": {"all": True, "excluded": []}}
    project.studio.post("dm/actions/", everything, project=project.id, id="remove_duplicates")
    return project.totals()[0]


def test_label_conflicts_pages_through_every_flag_once(on_postgresql):
    project = new_project(on_postgresql, [labelled(f"play {number}", "timer") for number in range(60)])
    ids = list(content(project))
    flags = dict.fromkeys(ids[::-1], ("music", 0.999))
    push(project, flags)
    assert paged(project, "Label conflicts", 7) == list(flags)

    list(ColumnWriter(project).write([Cell("tempura_score", "0.99", list(map(str, ids)))]))  # as 0.2.0 left them
    assert sorted(paged(project, "Label conflicts", 7)) != ids
    assert push(project, flags).lines == ["set the column tempura_score on 59 tasks"]
    assert paged(project, "Label conflicts", 7) == list(flags)
    assert push(project, flags).lines == []


def test_remove_duplicated_tasks_works_while_connected_and_after_disconnect(on_either):
    texts = ["play jazz", "play rock", "set a timer", "will it rain"]
    project = new_project(on_either, [labelled(text, "timer") for text in texts * 2])
    ids, unlabelled = list(content(project)), [{"data": labelled(text, "")["data"]} for text in texts]
    push(project, dict.fromkeys([ids[0], ids[4]], ("music", 0.9)))
    flags = {ids[0]: ("music", 0.9), ids[4]: ("music", 0.9), ids[5]: ("music", 0.8)}
    push(project, flags)  # "play rock" gets its keys in another order than "play jazz"
    assert sorted(tabs(project)["Label conflicts"]) == list(flags)

    project.studio.post(f"projects/{project.id}/import", unlabelled)
    push(project, flags)
    assert (sorted(tabs(project)["Label conflicts"]), push(project, flags).lines) == (list(flags), [])
    assert remove_duplicates(project) == len(texts)

    command(on_either.environment, "disconnect", project)
    project.studio.post(f"projects/{project.id}/import", unlabelled)
    assert remove_duplicates(project) == len(texts)


def test_duplicates_that_an_earlier_release_parted_are_found_again(on_either):
    project = new_project(on_either, [labelled("play jazz", "timer")] * 2)
    first, second = map(str, content(project))
    cells = [Cell("tempura_score", "0.90", [first]), Cell("tempura_template", "play", [first, second])]
    list(ColumnWriter(project).write(cells))
    push(project, {first: ("music", 0.9)})
    assert (tabs(project)["Label conflicts"], remove_duplicates(project)) == ([int(first)], 1)


def test_a_bulk_fix_that_the_database_stops_halfway_is_reported_and_undone_as_it_is(on_postgresql):
    project = new_project(on_postgresql, [labelled(text, label) for text, label in QUERIES.items() if text != WRONG])
    original = content(project)
    earlier, *group = list(original)[:5]

    def run(*words, exit_code=0):
        return command(on_postgresql.environment, words[0], project, *words[1:], exit_codes=[exit_code])

    def fixed():
        return [id for id, task in content(project).items() if task != original[id]]

    def states():
        return [row["state"] for row in json.loads(run("history", "--format", "json").stdout)]

    run("accept", earlier, "--label", "music")
    refusal = f"CHECK (task_id <> {group[2]} OR result::text NOT LIKE '%timer%')"
    sql(on_postgresql, f"ALTER TABLE task_completion ADD CONSTRAINT refusal {refusal}")
    message = run("accept", *group, "--label", "timer", exit_code=2).output
    assert "500" in message and "2 of 4" in message
    assert (fixed(), states()) == ([earlier, *group[:2]], ["partial", "done"])
    assert "2 of 4" in run("undo").output
    assert (fixed(), states()) == ([earlier], ["undone", "done"])
    run("undo")
    assert fixed() == []


def test_label_next_pages_and_streams_in_order_and_keeps_duplicates_equal(on_either):
    texts = [f"convert {number} dollars to {to}" for number in (5, 20, 70) for to in ("euros", "yen", "pesos", "rand")]
    new = [{"data": {"text": text}} for text in [*texts, *texts, "play some opera", "book a table for two"]]
    project = new_project(on_either, [*(labelled(*query) for query in QUERIES.items()), *new])
    listed = command(on_either.environment, "inbox", project, "--next", 12, "--format", "json").stdout
    ranked = [int(row["id"]) for row in json.loads(listed)]
    command(on_either.environment, "tab", project, "--next", 3)
    command(on_either.environment, "tab", project, "--next", 12)
    command(on_either.environment, "sync", project)
    assert paged(project, "Label next", 5) == tabs(project)["Label next"] == ranked != sorted(ranked)

    (view,) = (view["data"] for view in project.listed("dm/views/") if view["data"]["title"] == "Label next")
    as_displayed = {"filters": view["filters"], "ordering": view["ordering"]}
    for id in ranked[:3]:
        task = project.studio.post("dm/actions/", as_displayed, project=project.id, id="next_task")
        assert (task["id"], task["predictions"]) == (id, [])
        project.studio.post(f"tasks/{id}/annotations/", {"result": [region("music")]})
    assert remove_duplicates(project) == len(QUERIES) + len(new) - len(texts)
    command(on_either.environment, "disconnect", project)
    assert "Label next" not in tabs(project) and "tempura" not in json.dumps(content(project))
