// The review page: keys in, verdicts out. A verdict is drawn at once, and taken back if the server refuses it.
import { get, post, repeat } from "./api.js";
import { showEvidence, showFlag } from "./detail.js";
import { byId } from "./parts.js";
import { pickLabel } from "./picker.js";
import { Queue } from "./queue.js";

const { api, flags } = byId("review").dataset;
const queue = new Queue(byId("queue"), flags, draw);
const reviewer = byId("reviewer");
/** The ids of the actions made in this tab, which are the only ones that its undo key takes back. */
const made = JSON.parse(sessionStorage.getItem(api) ?? "[]");
let version = 0;
let labels = null;
let drawn = null;
let sending = Promise.resolve();

const KEYS = {
  j: () => queue.step(1),
  k: () => queue.step(-1),
  a: () => give("accept", `Changed to ${queue.current.flag.suggestion}`, queue.current.flag.suggestion),
  d: () => give("dismiss", "Dismissed"),
  l: () => pickLabel(labels.labels, labels.separator, (name) => give("accept", `Changed to ${name}`, name)),
  s: () => give("defer", "Deferred"),
  u: () => send(undo),
  "?": () => byId("help").showModal(),
};
const ARROWS = { arrowdown: "j", arrowup: "k" };
const buttonFor = (key) => document.querySelector(`[data-key="${key}"]`);

function draw() {
  const { flag, outcome } = queue.current ?? {};
  byId("left").textContent = (queue.open.length + queue.unloaded).toLocaleString();
  byId("loading").hidden = true;
  byId("finished").hidden = Boolean(flag);
  byId("flag").hidden = !flag;
  byId("outcome").textContent = outcome ?? "";
  for (const key of "dls") buttonFor(key).disabled = !flag || Boolean(outcome);
  buttonFor("a").disabled = !flag?.suggestion || Boolean(outcome);
  if (flag === drawn) return;
  drawn = flag;
  history.replaceState(null, "", flag ? `#${encodeURIComponent(flag.id)}` : location.pathname + location.search);
  if (!flag) return;
  showFlag(flag);
  get(`${api}/evidence`, { id: flag.id, limit: 6 }).then((found) => flag === drawn && showEvidence(flag, found), complain);
  if (queue.unloaded && queue.open.slice(-10).includes(queue.current)) queue.extend().catch(complain);
}

function give(verdict, outcome, newLabel = "") {
  const row = queue.current;
  const { id, text, label } = row.flag;
  queue.answer(row, outcome);
  queue.advance();
  send(async () => {
    try {
      const choices = [{ id, text, label, new_label: newLabel }];
      const action = await post(`${api}/${verdict}`, { choices, reviewer: reviewer.value });
      made.push(action.id);
      say(action.summary);
    } catch (error) {
      queue.answer(row, "", true);
      version = -1; // so the rows are fetched again
      draw();
      throw new Error(`“${text}” was not changed. ${error.message}`);
    }
  });
}

async function undo() {
  if (!made.length) return say("Nothing to undo.");
  const action = await post(`${api}/undo`, { action: made.at(-1) }).catch((error) => {
    if (error.refused) made.pop(); // or it would bar the way to the earlier ones
    throw error;
  });
  made.pop();
  say(`Undone: ${action.summary}`);
  const row = queue.rows.get(action.choices[0].id);
  if (!row) return;
  queue.answer(row, "");
  queue.select(row);
}

/** Requests go one at a time, so an undo never overtakes its verdict. */
function send(request) {
  sending = sending
    .then(request)
    .catch(complain)
    .then(() => sessionStorage.setItem(api, JSON.stringify(made)));
}

function say(sentence, className = "") {
  Object.assign(byId("said"), { textContent: sentence, className });
}

function complain(error) {
  say(error.message, "bad");
}

async function follow() {
  const source = await get(api);
  showState(source);
  if (source.version === version) return;
  const linked = decodeURIComponent(location.hash.slice(1));
  labels = await get(`${api}/labels`);
  if (queue.rows.size) await queue.revise();
  await queue.extend();
  if (!queue.current) queue.select((linked && (await queue.find(linked))) || queue.open[0]);
  version = source.version;
}

function showState({ state, activity, error, notes = [] }) {
  byId("state").dataset.state = state;
  byId("state").textContent = activity;
  Object.assign(byId("failure"), { textContent: error, hidden: !error });
  byId("notes").textContent = notes.join(" ");
  byId("loading").hidden = Boolean(version || error);
}

for (const [key, act] of Object.entries(KEYS)) buttonFor(key).onclick = act;
for (const key of "adls") buttonFor(key).disabled = true;

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, dialog")) return;
  const key = ARROWS[event.key.toLowerCase()] ?? event.key.toLowerCase();
  if (!Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) buttonFor(key).click(); // a key held down never gives a run of verdicts
});

reviewer.value = localStorage.getItem("reviewer") ?? "";
reviewer.oninput = () => localStorage.setItem("reviewer", reviewer.value);
reviewer.onkeydown = (event) => ["Enter", "Escape"].includes(event.key) && reviewer.blur();

repeat(() => follow().catch((error) => showState({ state: "failed", activity: "Not connected", error: error.message })), 1000);
