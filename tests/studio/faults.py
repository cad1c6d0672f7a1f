"""Seeded rounds of one fault in one command, against a real Label Studio behind a proxy on loopback."""

import json
import random
import resource
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from ls_tempura.settings import Settings
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.studio.project import Project, create_project
from tests.studio.fake import CONFIG, region
from tests.studio.real import QUERIES, WRONG, command, content, predictions, tabs

OPERATIONS = ("push", "fix", "bulk fix", "undo", "label", "undo label")
AT_A_WRITE = ("kill before", "kill after", "error after", "time-out", "lost reply", "second process")
AT_ANY_CALL = ("error before", "outage", "cut reply", "expired token", "person", "full disk", "too many")
FAULTS = AT_A_WRITE + AT_ANY_CALL

TIMEOUT = 3
WITH_NOTES = CONFIG.replace("</View>", '<TextArea name="note" toName="query"/></View>')
LAUNCHER = """import sys
from ls_tempura import retries
from ls_tempura.cli import main
from ls_tempura.studio import client
client.TIMEOUT, retries.PAUSES = float(sys.argv[1]), (0.1, 0.1)
main(sys.argv[2:])"""


@contextmanager
def proxy(upstream):
    """Yields a server. Its `relay(request)` gives the reply to each call, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = server.relay(
                httpx.Request(self.command, upstream + self.path, headers=dict(self.headers), content=body)
            )
            with suppress(OSError):  # the caller may be dead
                if reply is not None:
                    self.send_response(reply.status_code)
                    for name in ("Content-Type", "Content-Length", "Retry-After"):
                        self.send_header(name, reply.headers.get(name, "0"))
                    self.end_headers()
                    self.wfile.write(reply.content)

        do_POST = do_PATCH = do_DELETE = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, httpx.Client(timeout=60) as client:
        server.relay = server.forward = client.send
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def note(text):
    return {"from_name": "note", "to_name": "query", "type": "textarea", "value": {"text": [text]}}


def is_write(request):
    return request.method != "GET" and "/token/" not in request.url.path


class Round:
    """A new project with two annotations a task, and a tab and a prediction of its owner's."""

    def __init__(self, server, studio, environment, operation):
        self.server, self.operation = server, operation
        self.environment = environment | {"LABEL_STUDIO_URL": f"http://127.0.0.1:{server.server_port}"}
        labels = QUERIES | {WRONG: "music"}
        tasks = [{"data": {"text": t}, "annotations": [{"result": [note(t), region(labels[t])]}] * 2} for t in labels]
        tasks[4]["predictions"] = [{"model_version": "hers", "result": [region("timer")]}]
        self.project = Project(studio, create_project(studio, operation, WITH_NOTES, tasks))
        studio.post("dm/views/", {"project": self.project.id, "data": {"title": "Hers"}})
        self.ids, self.original = list(content(self.project)), self.results()
        targets = self.ids[4:5] if operation == "fix" else [self.ids[4], self.ids[13], self.ids[14]]
        self.targets = [annotation[0] for id in targets for annotation in content(self.project)[id][1]]
        accept = ["accept", *targets, "--label", "weather"]
        self.words = {"push": ["sync"], "undo": ["undo"]}.get(operation, accept)
        self.processes, self.edited = [], {}
        if operation != "push":
            self.run("sync")
        if operation == "undo":
            self.run(*accept)

    def run(self, name, *arguments, **options):
        return command(self.environment, name, self.project, *arguments, **options)

    def start(self, name, *arguments, timeout=60):
        words = [sys.executable, "-c", LAUNCHER, timeout, name, f"project:{self.project.id}", *arguments]
        pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self.processes.append(subprocess.Popen(list(map(str, words)), env=self.environment, **pipe))

    def results(self):
        return {id: result for _, annotations in content(self.project).values() for id, result, *_ in annotations}

    def footprint(self):
        """Tabs, predictions and templates, with each task as its place in the project."""
        return (
            {title: sorted(map(self.ids.index, ids)) for title, ids in tabs(self.project).items()},
            [(self.ids.index(task), *rest) for task, *rest in predictions(self.project)],
            [(data["text"], data.get("tempura_template")) for data, _ in content(self.project).values()],
        )

    @contextmanager
    def relaying(self, relay):
        self.server.relay = relay
        try:
            yield
        finally:
            self.server.relay = self.server.forward

    def calls(self, *words):
        """What a command sends when nothing goes wrong."""
        sent = []
        with self.relaying(lambda request: sent.append(request) or self.server.forward(request)):
            self.run(*words)
        return sent

    def suffer(self, fault, place, chance):
        """Run the command, with the fault at its call or write of this number. Returns its exit code."""
        counted, struck = [], []

        def relay(request):
            if struck:
                return self.aftermath(fault, struck[0], request)
            counted.extend([request] * (fault in AT_ANY_CALL or is_write(request)))
            if len(counted) <= place:
                return self.server.forward(request)
            struck.append(request)
            self.has_planned = any("draft_exists" in str(call.url) for call in counted)
            return self.strike(fault, request, chance)

        with self.relaying(relay):
            self.start(*self.words, timeout=TIMEOUT if fault == "time-out" else 60)
            for process in self.processes:  # the list grows when a second one starts
                output = process.communicate(timeout=180)[0]
                assert "Traceback" not in output and process.returncode in (0, 2, -9), output
        assert struck, "the fault never struck"
        return self.processes[0].returncode

    def strike(self, fault, request, chance):
        victim = self.processes[0]
        if fault in ("error before", "outage", "expired token"):
            return httpx.Response(500) if fault == "error before" else self.aftermath(fault, request, request)
        if fault == "too many":
            return httpx.Response(429, headers={"Retry-After": "1"})
        if fault == "full disk":
            resource.prlimit(victim.pid, resource.RLIMIT_FSIZE, (0, 0))
        if fault == "second process":
            self.start(*chance.choice([self.words, ["sync"]]))
            with suppress(subprocess.TimeoutExpired):  # until it has ended, or must be waiting for the first
                self.processes[1].wait(10)
        if fault == "person" and not is_write(request):  # nothing can guard the moment between a read and its write
            self.edit(chance)
        reply = None if fault == "kill before" else self.server.forward(request)
        if fault == "person" and is_write(request):
            self.edit(chance)
        if fault.startswith("kill"):
            victim.kill()
        time.sleep(TIMEOUT + 1 if fault == "time-out" else 0)
        if fault == "cut reply":
            return httpx.Response(
                200, headers={"Content-Length": str(len(reply.content) + 1)}, content=reply.content[:99]
            )
        return {"lost reply": None, "error after": httpx.Response(500)}.get(fault, reply)

    def aftermath(self, fault, first, request):
        if fault == "expired token" and request.headers.get("Authorization") == first.headers.get("Authorization", ""):
            request = httpx.Request(request.method, request.url, headers={"Authorization": "Bearer a.b.c"})
        return httpx.Response(503) if fault == "outage" else self.server.forward(request)

    def edit(self, chance):
        """A person changes a targeted annotation's note, and perhaps its label."""
        id, label = chance.choice(self.targets), chance.choice(["timer", None])
        now = self.project.studio.get(f"annotations/{id}/")["result"]
        self.project.studio.patch(f"annotations/{id}/", {"result": [note("mine"), region(label) if label else now[1]]})
        self.edited[id] = [note("mine"), region(label) if label else self.original[id][1]]

    def check_history(self, fixed):
        """History has settled every write, and the edits that it says stand are the annotations that are `fixed`."""
        listed = json.loads(self.run("history", "--format", "json").stdout)
        actions = ProjectOrigin(self.project, Settings()).store.actions()[::-1]
        assert [row["state"] for row in listed] == [action.state for action in actions]
        assert not {"planned", "unknown"} & {action.state for action in actions}
        overwritten = {id for id, result in self.edited.items() if result[1] == region("timer")} - fixed
        assert {edit.annotation for action in actions for edit in action.edits if edit.stands} - overwritten == fixed
        for action in actions:
            own = {edit.annotation for edit in action.edits} - overwritten
            assert action.state != "done" or own <= fixed, action
            assert action.state != "partial" or fixed or overwritten, action

    def check(self, exit_code, clean):
        """Nothing is lost or doubled, success means all of it, and every fix can be undone."""
        before = self.original | self.edited
        changed = [] if self.operation == "push" else [id for id in self.targets if before[id][1] != region("timer")]
        results = self.results()
        if not self.has_planned:  # an edit from before the fix read the task is fixed like any other label
            changed += [id for id in self.edited if "fix" in self.operation and results[id][1] == region("weather")]
        fixed = before | {id: [before[id][0], region("weather")] for id in changed}
        assert results.keys() == before.keys() and all(results[id] in (before[id], fixed[id]) for id in results)
        if exit_code == 0:
            assert results == (before if self.operation == "undo" else fixed)
            assert self.operation != "push" or self.edited or self.footprint() == clean
        self.check_history({id for id in changed if results[id] == fixed[id]})
        self.run("sync")
        for _ in range(2):  # a second process may have made a fix too
            self.run("undo", exit_codes=(0, 2))
        assert self.results() == before
        self.check_history(set())
        self.run("sync")
        shown, suggested, templates = self.footprint()
        assert len({prediction[:2] for prediction in suggested}) == len(suggested), "a prediction is doubled"
        assert (shown, suggested, templates) == clean or (self.edited and templates == clean[2])
        assert not any(map(is_write, self.calls("sync")))


class LabellingRound(Round):
    """One action adds a label to the config, and gives it to two new tasks and an annotated one."""

    def __init__(self, server, studio, environment, operation):
        super().__init__(server, studio, environment, "push")
        studio.post(f"projects/{self.project.id}/import", [{"text": "book a cab"}, {"text": "call a taxi"}])
        self.targets, self.annotated = [*list(content(self.project))[-2:], self.ids[0]], set()
        self.original, self.operation = self.labels(), operation
        self.words = ["label", "taxi", *self.targets, "--new"]
        if operation == "undo label":
            self.run(*self.words)
            self.words = ["undo"]

    def labels(self):
        """Each task's labels, with the config's own as task 0."""
        given = {id: [a[1][-1]["value"]["choices"][0] for a in own] for id, (_, own) in content(self.project).items()}
        return given | {0: ["taxi"] * ("taxi" in self.project.details()["label_config"])}

    def edit(self, chance):
        """A person annotates one of the new tasks."""
        self.annotated.add(id := chance.choice(self.targets[:2]))
        self.project.studio.post(f"tasks/{id}/annotations/", {"result": [region("timer")]})

    def check(self, exit_code, clean):
        """Nothing is doubled, History counts each write, and undo gives the original data and config."""
        for finally_undone in False, True:
            self.run("history")
            actions, now = ProjectOrigin(self.project, Settings()).store.actions(), self.labels()
            journalled = Counter(int(e.query or 0) for action in actions for e in action.edits if e.stands)
            assert journalled == Counter({id: given.count("taxi") for id, given in now.items()}), actions
            assert all(now[id].count("taxi") <= 1 for id in self.targets[:2])
            if exit_code == 0 and not finally_undone:
                assert journalled.total() == (5 if self.operation == "label" else 0)
            for _ in range(0 if finally_undone else 2):
                self.run("undo", exit_codes=(0, 2))
        assert now == self.original | {id: ["timer"] for id in self.annotated}
        assert self.project.details()["label_config"] == WITH_NOTES


@contextmanager
def rounds(studio, environment):
    """Yields a function that plays one round, and returns the command's exit code."""
    with proxy(studio.url) as server:
        first = Round(server, studio, environment, "push")
        calls, clean = {"push": first.calls("sync")}, first.footprint()

        def play(operation, fault, seed):
            kind = LabellingRound if "label" in operation else Round
            if operation not in calls:
                rehearsal = kind(server, studio, environment, operation)
                calls[operation] = rehearsal.calls(*rehearsal.words)
            chance, round = random.Random(seed), kind(server, studio, environment, operation)
            place = chance.randrange(sum(fault in AT_ANY_CALL or is_write(call) for call in calls[operation]))
            exit_code = round.suffer(fault, place, chance)
            round.check(exit_code, clean)
            return exit_code

        yield play
