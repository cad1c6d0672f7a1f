"""A source as its users meet it. Python, the commands and the site's routes all call this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import pandas as pd

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.audit.dismissals import Subject
from ls_tempura.corpus.saving import check_outputs, write_file
from ls_tempura.corpus.search import spellings
from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.progress import Progress, silent
from ls_tempura.review.actions import Action
from ls_tempura.review.verdicts import (
    Choice,
    Defer,
    Dismiss,
    DismissFinding,
    GoldSet,
    Label,
    Move,
    Mute,
    Protect,
    Rename,
)
from ls_tempura.sources import labelling, shown
from ls_tempura.sources.arguments import Ids, as_ids, as_label
from ls_tempura.sources.file import FileOrigin
from ls_tempura.sources.origin import Origin
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.sources.project.publisher import Publisher
from ls_tempura.sources.review import Review, Seen, own_name
from ls_tempura.templates.notation import show
from ls_tempura.templates.saved import spelled_out

if TYPE_CHECKING:
    from ls_tempura.studio.plan import SyncResult

SEEN_AT_ONCE = 25
"""The most queries that a page shows for one confirmation. The labels of a larger action are not trusted."""
LEAST_DOUBT = 0.02
"""Below this score a suggestion must be named to be taken, so that a mistyped id spoils no label. It is a judgement."""


class Source:
    """A file or a Label Studio project, with what people said about it. `ls_tempura.open` gives one.

    Each verdict is one action, which one `undo` takes back. It is refused whole, with a `TempuraError`, if one of its
    queries has changed since it was shown. `reviewer` defaults to TEMPURA_REVIEWER, or else the login name.
    """

    def __init__(
        self, origin: Origin, progress: Progress = silent, latest: Callable[[], Analysis] | None = None
    ) -> None:
        """A server analyses in the background, and gives its `latest` analysis."""
        self._origin, self._review, self._progress, self._latest = origin, Review(origin), progress, latest
        self._analysed: tuple[object, Analysis] | None = None

    def __repr__(self) -> str:
        return f"<Source {self.name}>"

    def _repr_html_(self) -> str:
        corpus, history = self._origin.read(self._progress), self.history()
        counts = f"{len(corpus):,} queries, {len(self._origin.labels()):,} labels, {len(history):,} actions"
        recent = history.head()[["action", "reviewer", "summary", "state"]].to_html(index=False)
        return f"<p><b>{escape(self.title)}</b>: {counts}</p>{recent * bool(len(history))}"

    @property
    def name(self) -> str:
        return self._origin.name

    @property
    def title(self) -> str:
        return self._origin.title

    @property
    def url(self) -> str:
        """A project's address in Label Studio."""
        return self._origin.url

    @property
    def notes(self) -> list[str]:
        """What to know about its stored state, such as verdicts that were given on the file under another name."""
        return self._origin.notes()

    def analysis(self) -> Analysis:
        """The current analysis. After a verdict, only the scoring is done again."""
        analysis = self._current()
        if not self._latest:  # a page sends what it showed with each verdict
            shown.remember(self._origin, analysis.corpus)
            self.note_shown()
        return analysis

    def note_shown(self) -> None:
        """Store the suggestions of the last analysis, if they were computed, for an `accept` in another process."""
        results = results_of(self._analysed[1]) if self._analysed else None
        flags = results.flags(False) if results and results.memo.has("flags", True) else None
        shown.remember_suggestions(self._origin, flags)

    def labels(self) -> list[str]:
        """The labels that a fix may give."""
        self._catch_up()
        return self._origin.labels()

    def together(self, ids: str | int | Iterable[str | int]) -> list[str]:
        """The ids of all the queries that share an item of the review queue with these, to answer them at once."""
        wanted = [str(ids)] if isinstance(ids, str | int) else list(map(str, ids))
        queue = results_of(self._analyse()).flags(True)
        others = queue["id"][queue["item"].isin(queue["item"][queue["id"].isin(wanted)])]
        return list(dict.fromkeys([*wanted, *others]))

    # Verdicts

    def accept(self, ids: Ids, label: str | None = None, reviewer: str = "", *, seen: Seen | None = None) -> Action:
        """Give queries `label`, or else each its suggestion. In a project, this changes the annotations."""
        choices, seen = self._chosen(ids, reviewer, seen, suggest=label is None)
        if label is not None:
            choices = [choice._replace(new_label=as_label(label)) for choice in choices]
        return self._review.fix(choices, reviewer, seen)

    def label(
        self,
        label: str,
        ids: Ids | None = None,
        pattern: str | None = None,
        from_label: str | None = None,
        new: bool = False,
        *,
        batch: str | None = None,
        dry_run: bool = False,
        reviewer: str = "",
        seen: Seen | None = None,
    ) -> Action | pd.DataFrame:
        """Give `label` to the queries that pass every filter, labelled or not. `new` adds it to the labels.

        With `dry_run`, nothing is changed, and the result lists the queries that would be.
        """
        label, move, listed = as_label(label), None, None if ids is None else as_ids(ids)
        labelling.check_filters(ids=listed, pattern=pattern, from_label=from_label, batch=batch)
        if listed and isinstance(listed[0], Choice):
            choices, seen = [one._replace(new_label=one.new_label or label) for one in listed], seen or {}
            was_seen = len({choice.text for choice in choices}) <= SEEN_AT_ONCE
        else:
            is_by_id = pattern is None and from_label is None and batch is None
            with self._briefly(listed or ()) if is_by_id else nullcontext():
                corpus, was_seen = self._origin.read(self._progress), len(listed or ()) == 1
            if self._latest:  # a page has its own preview, so what a command last showed is no matter
                shown.existing(corpus, listed or ())
            else:
                shown.choices_for(self._origin, corpus, listed or (), reviewer or own_name())
            pattern, seen = pattern and self._spelled_out(pattern), _last_answers(corpus.table)
            queries = labelling.select(corpus, cache(self._current), listed, pattern, batch)
            move = None if from_label is None else Move(self._spelled(from_label), label, corpus.label_sep)
            each_vote = self._origin.by_id
            choices = labelling.moving(corpus, queries, move, each_vote) if move else labelling.giving(queries, label)
        if not choices:
            raise TempuraError(
                "No query passes those filters, so none was labelled. `ls-tempura match` lists a pattern's."
            )
        cells = [label] if move else [choice.new_label for choice in choices]
        added = labelling.new_labels(cells, self.labels(), self._origin.corpus([])) if new else []
        verdict = Label(tuple(choices), {"new": added, "seen": was_seen, "move": move})
        if dry_run:
            return pd.DataFrame(self._review.preview(verdict, reviewer, seen)[0].choices, columns=list(Choice._fields))
        return self._review.label(verdict, reviewer, seen)

    def dismiss(self, ids: Ids, reviewer: str = "", *, seen: Seen | None = None) -> Action:
        """Keep queries' labels, and trust them."""
        choices, seen = self._chosen(ids, reviewer, seen)
        return self._review.answer(Dismiss(tuple(choices)), reviewer, seen)

    def dismiss_finding(self, finding: str | pd.Series, reviewer: str = "") -> Action:
        """Never list a finding again. Give its `id`, or its row of `findings()`."""
        if not isinstance(finding, pd.Series):
            if (found := (table := self._current().findings())[table["id"] == finding]).empty:
                raise TempuraError(f"There is no finding {str(finding)[:80]!r}. `ls-tempura findings` lists their ids.")
            finding = found.iloc[0]
        return self._review.record(
            DismissFinding(detail=finding[["id", "title", *Subject._fields]].to_dict()), reviewer
        )

    def defer(self, ids: Ids, note: str = "", reviewer: str = "", *, seen: Seen | None = None) -> Action:
        """Put flags off for later."""
        choices, seen = self._chosen(ids, reviewer, seen)
        return self._review.answer(Defer(tuple(choices), note.strip() or "for later"), reviewer, seen)

    def mute(self, label: str, other: str, reviewer: str = "") -> Action:
        """Stop flags between two labels that are known to overlap."""
        label, other, known = as_label(label), as_label(other), self.labels()
        if unknown := [name for name in (label, other) if name not in known]:
            raise unknown_label(unknown[0], known)
        if label == other:
            raise TempuraError("A label cannot overlap with itself. Name two labels.")
        return self._review.record(Mute(detail=sorted((label, other))), reviewer)

    def unmute(self, label: str, other: str, reviewer: str = "") -> Action:
        return self._review.lift(
            Mute(detail=sorted(map(as_label, (label, other)))), reviewer, "Those labels are not muted"
        )

    def protect(self, pattern: str = "", where: str = "", ground_truth: bool = False, reviewer: str = "") -> Action:
        """Trust a gold set, and the queries that join it later: by pattern, by COLUMN=VALUE, or as ground truth."""
        gold = GoldSet.of(self._spelled_out(pattern), where, ground_truth)  # a pattern's name can be forgotten
        self._catch_up()
        if not len(self._current().rows(gold.value) if pattern else self._origin.members(gold)):
            raise TempuraError(f"Nothing would be protected: there are none of {gold}. Check the filter.")
        return self._review.record(Protect(detail=list(gold)), reviewer)

    def unprotect(self, pattern: str = "", where: str = "", ground_truth: bool = False, reviewer: str = "") -> Action:
        gold = GoldSet.of(self._spelled_out(pattern), where, ground_truth)
        return self._review.lift(Protect(detail=list(gold)), reviewer, "That gold set is not protected")

    def rename(self, old: str, new: str, reviewer: str = "") -> Action:
        """Make what is stored follow a label that was renamed in the source. No annotation is changed."""
        old, new, known = as_label(old), as_label(new), self.labels()
        if new not in known:
            raise unknown_label(new, known)
        corpus = self._origin.corpus([])
        if old == new or any(old in corpus.split(cell) for cell in corpus.table["label"].unique()):
            raise TempuraError(f"The label {old!r} is still in use. Rename it in {self.name} first.")
        return self._review.record(Rename(detail=[{old: new}, corpus.label_sep]), reviewer)

    def undo(
        self,
        action: Action | int | None = None,
        reviewer: str | None = None,
        by: str = "",
        confirm: Callable[[Action], bool] = lambda action: True,
    ) -> Action:
        """Take back the last action, a given one or its number, or the last of `reviewer`.

        `by` is recorded as having undone it. If the action is someone else's, `confirm` is asked first.
        """
        number = action.id if isinstance(action, Action) else action
        last = self._review.undoable(reviewer, None if number is None else int(number))
        if last.reviewer != (by or own_name()) and not confirm(last):
            raise TempuraError(f"Action {last.id} is {last.reviewer}'s, and was not undone.")
        return self._review.undo(last.id, by)

    def actions(self) -> list[Action]:
        """What reviewers did, newest first."""
        return self._review.history()

    def history(self) -> pd.DataFrame:
        """The `actions` as a table."""
        fields = ["id", "at", "reviewer", "kind", "summary", "undone", "state", "undone_by", "failure", "texts"]
        rows = [[getattr(action, field) for field in fields] for action in self.actions()]
        table = pd.DataFrame(rows, columns=fields).rename(columns={"id": "action"})
        return table.assign(undone_by=table["undone_by"].where(table["undone"].astype(bool), ""))

    def take_over(self, path: str | PathLike[str]) -> int:
        """Move here the verdicts, patterns and sets of a file that this one replaces. Returns how many actions."""
        if not isinstance(self._origin, FileOrigin):
            raise TempuraError("Only a file can take over another's verdicts. A project keeps its own.")
        return self._origin.take_over(Path(path))

    # Saved patterns and exports

    def patterns(self) -> pd.DataFrame:
        """The patterns that can be used as @name."""
        return pd.DataFrame(self._origin.patterns().items(), columns=["name", "pattern"])

    def save_pattern(self, name: str, pattern: str) -> None:
        self._origin.store.save_pattern(name, show(results_of(self._current()).parse(self._spelled_out(pattern))))

    def forget_pattern(self, name: str) -> None:
        self._origin.store.forget_pattern(name)

    def export(
        self,
        output: str | PathLike[str] | BinaryIO | None = None,
        *,
        format: str = "",
        history: bool = False,
        in_place: bool = False,
    ) -> tuple[str, ...]:
        """Write it with its fixes: to a path in the format of its ending, to a binary stream, or into the file itself.

        Returns notes: how many fixes were applied, which no longer apply, and what the format cannot hold.
        """
        from ls_tempura.sources import exporting

        if (output is None) != in_place or (in_place and (format or history)):
            raise TempuraError("Give either an output or --in-place, which takes no --format or --history.")
        if output is None:
            made = exporting.write_in_place(self._origin, self._progress)
        elif isinstance(output, str | PathLike):
            made = exporting.write(self._origin, Path(output), format, history, self._progress)
        else:
            made = exporting.export(self._origin, format, history, self._progress)
            output.write(made.content)
        return made.notes

    def report(self, output: str | PathLike[str] | None = None) -> str:
        """One HTML page on the state of the data and on what the fixes changed. It is also written to any `output`."""
        from ls_tempura.sources.reporting import report_job

        path = None if output is None else Path(output)
        check_outputs(path, inputs=self._origin.files() if isinstance(self._origin, FileOrigin) else [])
        if path and path.suffix.lower() not in ("", ".html", ".htm"):
            raise TempuraError(
                f"The report is HTML, not {path.suffix}. Name it report.html; a browser prints it as PDF."
            )
        page = report_job(self._origin, self._analysed and self._analysed[1], self._progress)()
        if path:
            write_file(path, page)
        return page

    # Our footprint in a project

    def sync(self, dry_run: bool = False, rebuild: bool = False, alongside: bool = False) -> "SyncResult":
        """Write our columns, tabs and predictions. The result's `lines` say what was written, or would be."""
        publisher, analysis = self._publisher(), self._current()
        results_of(analysis).prepare()  # before any lock is taken
        if dry_run:
            return publisher.plan(analysis, rebuild, alongside)
        publisher.resume(alongside=alongside or None)
        result = publisher.push(analysis, self._progress, rebuild)
        if not self._latest:
            publisher.keep_copy()
            self.note_shown()
        return result

    def connect(
        self, url: str, credentials: tuple[str, str] | None = None, dry_run: bool = False, alongside: bool = False
    ) -> str:
        """Register the `serve` at `url` as the project's ML backend, unless it has another. Says what was done."""
        publisher = self._publisher()
        self._origin.check()
        return publisher.connect(url, credentials, dry_run, alongside)

    def tab(
        self, pattern: str = "", cluster: Iterable[str] = (), next: int | None = None, ids: Ids | None = None
    ) -> str:
        """Add a tab of a pattern's or a cluster's queries, or of the `next` to label. Returns its address.

        With `ids`, the tab holds only those of the pattern's or cluster's queries, and no later ones.
        """
        publisher, path = self._publisher(), cluster.split() if isinstance(cluster, str) else list(cluster)
        if bool(pattern) + bool(path) + (next is not None) != 1:
            raise TempuraError("A tab shows one group. Give one of `pattern`, `cluster` and `next`.")
        listed = None if ids is None else as_ids(ids)
        with self._briefly():
            if next is not None:
                url = publisher.add_label_next(labelling.next_ids(self._current(), next), self._progress)
            else:
                url = publisher.add_tab(self._current(), self._spelled_out(pattern), path, self._progress, listed)
        if not self._latest:
            publisher.keep_copy()
        return url

    def disconnect(self, purge: bool = True) -> list[str]:
        """Remove all that we added, except fixes. Without `purge`, our keys stay, blank. Returns notes."""
        return self._publisher().disconnect(purge, self._progress)

    def _current(self) -> Analysis:
        return self._latest() if self._latest else self._analyse()

    def _analyse(self) -> Analysis:
        state = self._origin.state(self._progress)
        revision, previous = self._analysed or (None, None)
        analysis = previous if previous and revision == state.revision else state.analyse(self._progress, previous)
        self._analysed = state.revision, analysis
        return analysis

    def _catch_up(self) -> None:
        if not self._latest:  # a server's follower does that
            self._origin.catch_up(self._progress)

    def _chosen(self, ids: Ids, reviewer: str, seen: Seen | None, suggest: bool = False) -> tuple[list[Choice], Seen]:
        """The choices that `ids` stand for, with the last action on each that the reviewer knows of."""
        listed = as_ids(ids)
        if all(isinstance(one, Choice) for one in listed):
            return listed, seen or {}
        with self._briefly(listed):
            corpus = self._origin.read(self._progress)
        choices = shown.choices_for(self._origin, corpus, listed, reviewer or own_name())
        return self._suggested(choices) if suggest else choices, _last_answers(corpus.table)

    def _briefly(self, ids: Sequence[str] = ()) -> AbstractContextManager[None]:
        return nullcontext() if self._latest else self._origin.briefly(ids)

    def _suggested(self, choices: list[Choice]) -> list[Choice]:
        """The suggestions that were shown come first, since each verdict can change the others."""

        def suggestions(analysis: Analysis) -> Mapping[Choice, str]:
            queue = results_of(analysis).flags(True)
            queue = queue[queue["id"].isin([choice.id for choice in choices])]
            doubted = queue[(queue["kind"] != "") | (queue["score"] >= LEAST_DOUBT)]
            flags = doubted[["id", "text", "label", "suggestion"]].itertuples(index=False)
            return {Choice(id, text, label): suggestion for id, text, label, suggestion in flags if suggestion}

        found = suggestions(self._analysed[1]) if self._analysed else shown.suggestions(self._origin, choices)
        if not found.keys() >= set(choices):
            found = {**suggestions(self._analyse()), **found}
        if missing := [choice.id for choice in choices if choice not in found]:
            raise TempuraError(f"Query {missing[0]} has no suggestion that is likely. Name its label with --label.")
        return [choice._replace(new_label=found[choice]) for choice in choices]

    def _spelled(self, label: str) -> str:
        """The source's spelling of a label that was typed in any case."""
        found = spellings(as_label(label), self.labels())
        return found[0] if len(found) == 1 else as_label(label)

    def _spelled_out(self, pattern: str) -> str:
        return spelled_out(pattern, self._origin.patterns())

    def _publisher(self) -> Publisher:
        if not isinstance(self._origin, ProjectOrigin):
            raise TempuraError(f"{self.name!r} names no project, and a file has no tabs. Write project:ID.")
        return self._origin.publisher


def _last_answers(table: pd.DataFrame) -> Seen:
    return dict(zip(table["id"].tolist(), table["action"].tolist(), strict=True))
