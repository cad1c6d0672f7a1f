// Giving verdicts and undoing them, and telling the reviewer how each ended.
import { route } from "./api.js";
import { confirm } from "./confirm.js";
import { h } from "./dom.js";
import { discard, failed, keep, submit, waiting } from "./outbox.js";
import { isOwn } from "./reviewer.js";
import { queries as counted } from "./text.js";
import { complain, say, withdraw } from "./toast.js";

const STACK = `verdicts ${route("")}`;
/**
 * This tab's verdicts that are not undone, as `{key, ids, action}`. One that failed, or whose undo was refused, stays
 * here, so that the undo key never reaches past it to an earlier one.
 */
let stack = JSON.parse(sessionStorage.getItem(STACK) ?? "[]");
const awaited = new Map();
/** The most rows that an undo marks while it runs: a page of the API. The outbox cannot hold a whole log's ids. */
const MARKED = 1000;

const setStack = (verdicts) => sessionStorage.setItem(STACK, JSON.stringify((stack = verdicts)));
const undos = () => waiting().filter(({ kind }) => kind === "undo");
const named = (queries) => (queries.length > 1 ? counted(queries.length) : `“${queries[0].text}”`);

/** Give one verdict on these queries, as one action. Resolves to whether all of it was saved. */
export function give(kind, shown, newLabel = (query) => query.new_label ?? "") {
  const ids = shown.map(({ id }) => id);
  const { key } = submit({ kind, queries: shown.map((query) => ({ ...query, new_label: newLabel(query) })) });
  const replaced = unmark(ids).filter((entry) => !entry.partial);
  setStack([...stack.filter((verdict) => !replaced.some((entry) => entry.key === verdict.key)), { key, ids }]);
  return new Promise((resolve) => awaited.set(key, resolve));
}

/** Forget that verdicts on these queries failed. Returns the entries of which nothing is then left. */
export function unmark(ids) {
  const touched = failed().filter((entry) => entry.queries.some(({ id }) => ids.includes(id)));
  for (const entry of touched) {
    entry.queries = entry.queries.filter(({ id }) => !ids.includes(id));
    (entry.queries.length ? keep : discard)(entry);
  }
  if (touched.length && !failed().length) withdraw();
  return touched.filter((entry) => !entry.queries.length);
}

/** Take back this tab's last verdict, even if it is still being saved. Returns the ids of its queries. */
export function undoLast() {
  withdraw();
  const last = stack.findLast(({ key }) => !undos().some(({ of }) => of === key));
  if (last) submit({ kind: "undo", of: last.key, after: undos().at(-1)?.key, queries: [], ids: last.ids });
  else say("Nothing of yours to undo.");
  return last?.ids ?? [];
}

/** Take back one action, after asking if it is another person's. */
export async function undo({ id, reviewer, summary, choices }) {
  if (undos().some(({ action }) => action === id)) return;
  if (isOwn(reviewer) || (await confirm(`Undo what ${reviewer} did?`, `${summary}. History will name you.`, "Undo it")))
    submit({ kind: "undo", action: id, queries: [], ids: choices.slice(0, MARKED).map((choice) => choice.id) });
}

/** A failed verdict with its cause, and buttons that give it again on the `retried` queries or let it go. */
export function failure(entry, retried = entry.queries) {
  return h(
    "p.notice.bad.offer",
    h("span", { dir: "auto" }, unsaved(entry)),
    retried.length > 0 && h("button", { onclick: ({ detail }) => detail < 2 && give(entry.kind, retried) }, "Retry"),
    h("button", { onclick: () => unmark(entry.queries.map(({ id }) => id)) }, "Discard"),
  );
}

export const failureWord = (entry) => (entry.unknown ? "Not confirmed" : "Not saved");
const unsaved = (entry) => `${failureWord(entry)}: ${named(entry.queries)}. ${entry.error}`;

function endVerdict({ entry, action, error }) {
  setStack(stack.map((verdict) => (verdict.key === entry.key ? { ...verdict, action: action?.id } : verdict)));
  const missed = entry.queries.filter((query) => !action?.choices.some(({ id }) => id === query.id));
  if (error && missed.length) {
    const [unknown, partial] = [action?.state === "unknown", Boolean(action) && action.state !== "failed"];
    keep(Object.assign(entry, { queries: missed, error, unknown, partial, failedAction: action?.id }));
    complain(new Error(unsaved(entry)));
  } else {
    discard(entry);
    if (error) complain(new Error(error));
    else if (action.undone) say(`Undone: ${action.summary}`);
    else say(action.summary, h("button", { onclick: () => undo(action) }, "Undo"));
  }
  awaited.get(entry.key)?.(!error);
}

function endUndo({ entry, action, error }) {
  if (!error) setStack(stack.filter((verdict) => verdict.key !== entry.of && verdict.action !== action.id));
  discard(entry);
  if (error) complain(new Error(error));
  else say(`Undone: ${action.summary}`);
}

document.addEventListener("receipt", ({ detail }) => (detail.entry.kind === "undo" ? endUndo : endVerdict)(detail));
