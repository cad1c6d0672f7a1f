"""The JSON API, on the sample."""

import csv
import io
import json
import re
from pathlib import Path

import pytest

from ls_tempura.corpus.writers import to_records
from ls_tempura.live.registry import LiveSources
from ls_tempura.paths import home
from ls_tempura.sources import shown
from ls_tempura.web.app import create_app
from ls_tempura.web.config import ServerConfig
from tests.web.support import choice, eventually, settled

ALARMS = "set an alarm for ..."


def rows(api, route, **params):
    return api.get(route, params={"limit": 1000, **params}).raise_for_status().json()["rows"]


def test_every_route_is_documented():
    manual = (Path(__file__).parents[2] / "docs/api.md").read_text()
    for rule in create_app(LiveSources(), ServerConfig()).url_map.iter_rules():
        if rule.rule.startswith("/api/sources/<slug>/"):
            path = rule.rule.removeprefix("/api/sources/<slug>/").replace("<path:name>", "NAME")
            assert f"`{min(rule.methods - {'HEAD', 'OPTIONS'})} {path}`" in manual


def test_lists_are_what_the_analysis_gives(api, live):
    analysis = live.snapshot.analysis
    assert rows(api, "templates", objective="errors", cover=0.3) == to_records(analysis.templates(0.3, "errors"))
    assert rows(api, "traverse", template="play $NOUN") == to_records(analysis.traverse("play $NOUN"))
    assert rows(api, "forms", query="1") == to_records(analysis.forms("1"))
    assert rows(api, "families") == to_records(analysis.families())
    assert [row["summary"] for row in rows(api, "findings")] == analysis.findings()["summary"].tolist()
    assert rows(api, "flags", all="true") == to_records(analysis.flags(all=True, limit=1000).assign(action=0))
    assert api.get("status").json()["lines"] == analysis.status().lines
    assert [row["id"] for row in rows(api, "flags", queue="audit")[:50]] == analysis.audit()["id"].tolist()
    assert len(rows(api, "flags", items="true")) == len(analysis.flags()) == live.snapshot.counts["flags"]
    assert api.get("stats", params={"pattern": ALARMS}).json() == analysis.statistics(ALARMS)
    assert api.get("templates").json()["cover"] == analysis.templates().attrs["cover"]


def test_a_list_is_paged_filtered_sorted_and_downloaded(api):
    every = rows(api, "match", pattern=ALARMS)
    page = api.get("match", params={"pattern": ALARMS, "offset": 3, "limit": 4}).json()
    assert (page["total"], page["rows"]) == (len(every), every[3:7])
    assert rows(api, "match", pattern=ALARMS, offset=10**30) == []
    assert [row["text"] for row in rows(api, "match", pattern=ALARMS, label="set_timer")] == ["Set an alarm for 7 AM."]
    assert [row["text"] for row in rows(api, "match", pattern=ALARMS, q="NOON")] == ["set an alarm for noon"]
    assert rows(api, "match", pattern=ALARMS, sort="-text") == sorted(every, key=lambda row: row["text"], reverse=True)
    download = api.get("match", params={"pattern": ALARMS, "format": "csv", "limit": 1}).content.decode("utf-8-sig")
    assert [row["id"] for row in csv.DictReader(io.StringIO(download))] == [row["id"] for row in every]


def test_a_list_is_filtered_by_ranges_and_by_its_queries(api, live):
    analysis = live.snapshot.analysis
    table = analysis.templates()
    wanted = table[(table["coverage"] >= 10) & (table["purity"] <= 0.8)]
    assert rows(api, "templates", min_coverage=10, max_purity=0.8) == to_records(wanted) != []
    found = rows(api, "templates", regex="^SET an? ", wrong="true")
    assert found and all(
        row["matching"] == len(rows(api, "match", pattern=row["template"], regex="^SET an? ", wrong="true")) > 0
        for row in found
    )
    assert rows(api, "templates", objective="paper", cover=0.1) == to_records(analysis.templates(0.1, "paper"))


def test_an_upload_that_cannot_be_read_is_refused_and_not_kept(api):
    response = api.post(api.base_url.join("/api/files"), files={"file": ("../../odd.csv", b"one,two\n1,2\n")})
    assert response.status_code == 400 and str(home()) not in response.json()["error"]
    assert not list(home().parent.rglob("odd.csv"))


def test_the_corrected_data_has_a_fix(api):
    flag = rows(api, "flags", kind="conflict")[0]
    api.post("accept", json={"choices": [choice(flag, flag["suggestion"])]}).raise_for_status()
    exported = csv.DictReader(io.StringIO(api.get("export").content.decode("utf-8-sig")))
    assert {row["label"] for row in exported if row["id"] == flag["id"]} - {""} == {flag["suggestion"]}


def test_an_upload_is_downloaded_as_it_came(api):
    content = "text\tlabel\tphone\r\nthé\ta\t+44 20\r\nplay\tb\t 1\r\n".encode("cp1252")
    added = api.post(api.base_url.join("/api/files"), files={"file": ("March.tsv", content)}).json()
    address = api.base_url.join(f"/api/sources/{added['id']}/export")
    own, other = api.get(address), api.get(address, params={"type": "csv"})
    api.delete(address.join(f"../{added['id']}")).raise_for_status()
    assert (own.content, own.headers["Content-Disposition"]) == (content, "attachment; filename=March.tsv")
    assert json.loads(own.headers["Tempura-Notes"]) == ["Applied 0 fixes."]
    assert "March.csv" in other.headers["Content-Disposition"] and "apostrophe" in other.headers["Tempura-Notes"]


def test_findings_follow_a_new_analysis(api, live):
    before = rows(api, "findings", kind="inconsistent")[0]
    queries = rows(api, "findings/queries", finding=before["id"])
    api.post("accept", json={"choices": [choice(query, before["labels"][0]) for query in queries]}).raise_for_status()
    settled(live)
    eventually(lambda: api.get("findings").json()["current"])
    assert before["id"] not in [row["id"] for row in rows(api, "findings")]


def test_a_match_says_what_each_slot_took(api):
    (row,) = rows(api, "match", pattern="what $be the capital of $GPE", q="peru")
    assert row["slots"] == ["is", "Peru"]
    assert row["marks"][0] == {"start": 5, "end": 7, "slot": "$be"}


def test_each_arrow_is_one_list_of_neighbours(api):
    pattern = "how do i ..."
    moves = api.get("positions", params={"pattern": pattern}).json()["rows"][-1]["moves"]
    (more,) = (move for move in moves if (move["way"], move["move"]) == ("down", "edge"))
    chosen = {"template": pattern, "position": 4, "direction": "child", "move": "edge", "sort": "-coverage"}
    listed = api.get("traverse", params=chosen).json()
    assert more["count"] == listed["total"]
    assert more["sizes"] == [row["coverage"] for row in listed["rows"][:12]]


def test_a_wrong_pattern_is_pointed_at(api):
    response = api.get("match", params={"pattern": "play $NUON"})
    assert response.status_code == 400
    assert "$NOUN" in response.json()["error"] and response.json()["at"] == 5


def test_a_saved_pattern_works_at_once(api):
    assert api.put("patterns/alarms", json={"pattern": "(unclosed"}).status_code == 400
    assert api.put("patterns/alarms", json={"pattern": ALARMS}).json()["rows"] == [
        {"name": "alarms", "pattern": ALARMS}
    ]
    assert rows(api, "match", pattern="@alarms") == rows(api, "match", pattern=ALARMS)
    assert api.delete("patterns/alarms").json()["rows"] == []


def test_clusters_are_browsed_searched_filtered_and_compared(api):
    first, second = rows(api, "clusters")[:2]
    path = first["node"]
    assert api.get("clusters/stats", params={"path": path}).json()["queries"] == first["queries"]
    assert sum(row["frequency"] for row in rows(api, "clusters/queries", path=path)) == first["frequency"]
    late = rows(api, "clusters/export", label="weather", since="2026-05-01")
    assert late and all(row["label"] == "weather" and row["date"] >= "2026-05-01" for row in late)
    found = rows(api, "clusters/find", word="timer")
    assert found and all("timer" in row["path"].split()[-1] for row in found)
    (sizes,) = rows(api, "clusters/compare", path=path, other=second["node"], measure="queries")
    assert (sizes["first"], sizes["second"]) == (first["queries"], second["queries"])


def test_evidence_has_the_queries_that_the_reason_counts(api):
    flag = next(flag for flag in rows(api, "flags", kind="conflict") if flag["template"])
    evidence = api.get("evidence", params={"id": flag["id"], "limit": 2}).json()
    assert int(re.search(r"\d+", flag["reason"])[0]) == evidence["agreeing"]["total"]
    assert [row["label"] for row in evidence["agreeing"]["rows"]] == [flag["suggestion"]] * 2
    assert {vote["label"] for vote in evidence["votes"]} == {flag["label"]}


def test_flags_are_filtered_by_annotator(api):
    own = rows(api, "flags", annotator="annotator_1")
    assert 0 < len(own) < len(rows(api, "flags"))
    assert rows(api, "flags", annotator="nobody") == []


def test_verdicts_mutes_and_protections_outlast_the_next_analysis(api, live):
    fixed, dismissed, muted, protected = rows(api, "flags", kind="conflict")[:4]
    pair, gold = {"labels": [muted["label"], muted["suggestion"]]}, {"kind": "pattern", "value": protected["text"]}
    api.post("accept", json={"choices": [choice(fixed, fixed["suggestion"])], "reviewer": "ada"}).raise_for_status()
    api.post("dismiss", json={"choices": [choice(dismissed)], "reviewer": "bo"}).raise_for_status()
    api.post("mute", json=pair).raise_for_status()
    api.post("protect", json=gold).raise_for_status()
    ids = {flag["id"] for flag in (fixed, dismissed, muted, protected)}
    assert not ids & set(settled(live).analysis.flags()["id"])

    assert api.post("accept", json={"choices": [choice(fixed, "weather")]}).status_code == 400  # it has changed
    assert api.post("undo", json={"reviewer": "ada"}).json()["kind"] == "accept"
    api.post("unmute", json=pair).raise_for_status()
    api.post("unprotect", json=gold).raise_for_status()
    assert ids - set(settled(live).analysis.flags()["id"]) == {dismissed["id"]}
    assert [action["undone"] for action in rows(api, "history")[:4]] == [True, True, False, True]


@pytest.mark.parametrize(
    "path",
    [
        "match",
        "flags?limit=-1",
        "flags?limit=many",
        "flags?all=yes",
        "flags?sort=nothing",
        "flags?format=xml",
        "templates?sort=labels",
        "templates?cover=nan",
        "templates?objective=best",
        "templates?search=(",
        "templates?min_coverage=many",
        "findings/queries?finding=nothing",
        "sets/results?name=nothing",
        "compare",
        "export?type=exe",
        "evidence?id=nothing",
        "clusters?path=nothing",
        "clusters?since=yesterday",
    ],
)
def test_a_bad_parameter_gets_one_line(api, path):
    response = api.get(path)
    assert response.status_code == 400 and "\n" not in response.json()["error"]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("accept", {}),
        ("accept", {"choices": []}),
        ("accept", {"choices": [None]}),
        ("dismiss", {"choices": [{"id": 1, "text": "", "label": ""}]}),
        ("undo", {"action": "last"}),
        ("mute", {"labels": ["weather"]}),
        ("protect", {"kind": "all"}),
        ("tabs", {"pattern": ALARMS}),
    ],
)
def test_a_bad_body_gets_one_line(api, path, body):
    response = api.post(path, json=body)
    assert response.status_code == 400 and "\n" not in response.json()["error"]


def test_a_clusters_queries_are_searched_in_order_of_frequency(api):
    every = api.get("clusters/queries", params={"limit": 1000}).json()["rows"]
    found = api.get("clusters/queries", params={"q": "THE", "limit": 5}).json()["rows"]
    assert len(found) == 5
    assert found == [row for row in every if "the" in row["text"].lower()][:5]


def test_a_preview_by_ids_does_not_depend_on_what_a_command_showed(api, live):
    shown.remember(live.origin, live.snapshot.analysis.corpus)
    first, second = rows(api, "match", pattern=ALARMS, label="set_alarm")[:2]
    api.post("accept", json={"reviewer": "ada", "choices": [choice(first, "weather")]}).raise_for_status()
    body = {"reviewer": "bob", "label": "recipe", "ids": [first["id"], second["id"]], "dry_run": True}
    assert {change["label"] for change in api.post("label", json=body).json()["changes"]} == {"weather", "set_alarm"}


def test_a_pattern_is_previewed_and_labelled(api, live):
    matches = rows(api, "match", pattern=ALARMS, limit=1000)
    listed = api.get("match", params={"pattern": ALARMS, "format": "ids"}).json()["rows"]
    assert listed == [{"id": row["id"]} for row in matches]
    body, before = {"label": "waking", "pattern": ALARMS, "new": True}, len(live.source.actions())
    preview = api.post("label", json=body | {"dry_run": True}).json()
    assert preview["total"] == sum(change["queries"] for change in preview["changes"]) == len(matches)
    assert len(live.source.actions()) == before
    action = api.post("label", json=body).json()
    assert {choice["id"] for choice in action["choices"]} == {row["id"] for row in matches}


@pytest.mark.parametrize(
    "body",
    [
        {"label": "weather"},
        {"label": "weather", "ids": [], "choices": []},
        {"label": "weather", "ids": [], "from": "recipe"},
        {"label": "weather", "ids": ["no such id"]},
        {"from": "weather"},
        {"label": "", "from": "weather", "new": True},
        {"label": "unheard of", "from": "weather"},
        {"label": "weather", "ids": [1]},
        {"label": "weather", "from": "recipe", "dry_run": "yes"},
    ],
)
def test_a_bad_labelling_is_refused(api, live, body):
    before = len(live.source.actions())
    assert api.post("label", json=body).status_code == 400
    assert len(live.source.actions()) == before
