// Verdicts and undos that the server has not confirmed. They are kept in the browser until it has.
//
// Each is handed to the server at once, and waits there for its turn, so closing the page loses none. The server
// carries out a key only once, so any page may send an entry again. The document gets a `receipt` event when one ends,
// and an `outbox` event at every change.
import { post, repeat, route } from "./api.js";
import { browser, randomKey, reviewer } from "./reviewer.js";
import { checkSource } from "./source.js";
import { refresh } from "./view.js";

const PREFIX = `outbox ${route("")} `;
const received = new Set();
const announce = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));

/** Oldest first. An entry is a submission of the API with its `queries`, and once it has failed its `error`. */
let entries = Object.keys(localStorage)
  .filter((name) => name.startsWith(PREFIX))
  .map((name) => JSON.parse(localStorage.getItem(name)))
  .sort((a, b) => a.at - b.at);

/** Why the server could not be asked the last time, if it could not. */
export let unreachable = "";
export const waiting = () => entries.filter((entry) => !entry.error);
export const failed = () => entries.filter((entry) => entry.error);

export function submit(submission) {
  const entry = { ...submission, key: randomKey(), at: Date.now(), reviewer: reviewer() };
  keep(entry);
  // The earlier ones go along until they have arrived, so that this one cannot overtake them.
  const unsent = waiting().filter(({ key }) => !received.has(key));
  deliver(unsent, { keepalive: true }).then(poll, poll);
  return entry;
}

/** Add an entry, or store a change to it. */
export function keep(entry) {
  localStorage.setItem(PREFIX + entry.key, JSON.stringify(entry));
  if (!entries.includes(entry)) entries.push(entry);
  announce("outbox");
}

export function discard(entry) {
  localStorage.removeItem(PREFIX + entry.key);
  entries = entries.filter((other) => other !== entry);
  announce("outbox");
}

async function deliver(sent, options) {
  const { receipts } = await post("submissions", { browser, submissions: sent.map(asSubmission) }, options);
  for (const { key } of sent) received.add(key);
  const ended = waiting().filter(({ key }) => receipts[key]);
  for (const entry of ended) announce("receipt", { entry, ...receipts[entry.key] });
  if (!ended.length) return;
  refresh();
  checkSource();
}

function asSubmission({ queries, ...submission }) {
  const choices = queries.map(({ id, text, label, action, new_label }) => ({ id, text, label, action, new_label }));
  return { ...submission, choices, ...(queries.some((query) => query.isNew) && { new: true }) };
}

async function askForReceipts() {
  const before = unreachable;
  try {
    if (waiting().length) await deliver(waiting());
    unreachable = "";
  } catch (error) {
    unreachable = error.message;
  }
  if (unreachable !== before) announce("outbox");
}

const poll = repeat(askForReceipts, () => (waiting().length && !unreachable ? 100 : 1000));

// A failure that was retried or discarded in another tab goes from this one too.
addEventListener("storage", ({ key, newValue }) => {
  const entry = failed().find((entry) => PREFIX + entry.key === key);
  if (entry && !newValue) discard(entry);
});
