// The review page: keys in, verdicts out. The cursor moves on at once, and a row shows what the server confirms.
import { go, offerCounts, picked, state, watch } from "../shared/address.js";
import { get, repeat, route, send } from "../shared/api.js";
import { byId, fill, h } from "../shared/dom.js";
import { failed, unreachable, waiting } from "../shared/outbox.js";
import { pickLabel } from "../shared/picker.js";
import { browser, reviewer } from "../shared/reviewer.js";
import { source, stamp } from "../shared/source.js";
import { offerStrays } from "../shared/strays.js";
import { number } from "../shared/text.js";
import { complain } from "../shared/toast.js";
import { failure, give, undoLast } from "../shared/verdicts.js";
import { view } from "../shared/view.js";
import { KINDS, showEvidence, showFlag, sides } from "./review/detail.js";
import { Queue } from "./review/queue.js";

const FILTERS = ["kind", "label", "annotator", "template"];
const SIBLINGS = 5;
/** Milliseconds for which a query that appears unasked takes no verdict: about twice a person's reaction time. */
const SURPRISE = 500;
const ARROWS = { arrowdown: "j", arrowup: "k" };
const VERDICTS = {
  a: (row) => answer("accept", [row], suggested),
  g: (row) => acceptGroup(row.group),
  d: (row) => answer("dismiss", [row]),
  l: (row) => pickLabel((name) => answer("accept", [row], () => name)),
  s: (row) => answer("defer", [row]),
};
const KEYS = {
  j: () => queue.step(1),
  k: () => queue.step(-1),
  u: () => queue.select(queue.rowsOf(undoLast())[0] ?? queue.current),
  "?": () => byId("help").showModal(),
};
const buttonFor = (key) => document.querySelector(`[data-key="${key}"]`);
const acceptGroup = (group) => answer("accept", queue.acceptable(group), suggested);
/** All sides of a duplicate take one label. In any other item, each query takes its own suggestion. */
const suggested = (query, flag) => (flag.kind === "duplicate" ? flag : query).suggestion || query.label;
const settle = (row, name, event) => row?.isOpen && name && isDeliberate(event) && answer("accept", [row], () => name);
/** Evidence is kept, since the analysis that follows a verdict has none for a flag that is then reopened. */
const evidence = new Map();

let queue = null;
let followedAt = "";
let drawn;
let drawnFailure = "";
/** When the query on the screen could first be read. */
let readableAt = Infinity;

const isCurrent = () => queue.isLoaded && followedAt === stamp() + queue.receipts;

/** One verdict on all the queries of these items. A query that has no row of its own names the `lead` that shows it. */
function answer(verdict, rows, newLabel = () => "") {
  const queriesOf = ({ flag }) => {
    const others = (flag.members ?? []).filter(({ id }) => id !== flag.id).map((one) => ({ ...one, lead: flag.id }));
    return [flag, ...others].map((query) => ({ ...query, members: [], new_label: newLabel(query, flag) }));
  };
  give(verdict, rows.flatMap(queriesOf));
  if (!queue.current?.isOpen) queue.advance();
}

/** Neither the second click of a double click, nor a key pressed before the query was painted, is a verdict on it. */
const isDeliberate = (event) => event.detail < 2 && event.timeStamp >= readableAt;

function press(key, event) {
  if (buttonFor(key).disabled) return;
  if (Object.hasOwn(VERDICTS, key)) isDeliberate(event) && VERDICTS[key](queue.current);
  else if (key !== "u" || event.detail < 2) KEYS[key]();
}

/** `delay` is how long a query that this puts on the screen takes no verdict. */
function draw(delay = 0) {
  const row = queue.current;
  const inGroup = row ? queue.acceptable(row.group).length : 0;
  const other = row?.isOpen && queue.others.get(row.flag.id);
  queue.draw();
  drawCounts();
  drawFailure(row?.failure);
  fill(byId("outcome"), row?.outcome || (other && `${other} is looking at this one too`));
  fill(byId("in-group"), inGroup);
  byId("flag").hidden = !row;
  for (const key of "dls") buttonFor(key).disabled = !row?.isOpen;
  buttonFor("a").disabled = !row?.isOpen || !row.flag.suggestion;
  for (const side of byId("sides").querySelectorAll("button")) side.disabled = !row?.isOpen;
  buttonFor("g").hidden = buttonFor("g").disabled = inGroup < 2;
  if (row?.flag !== drawn) drawFlag((drawn = row?.flag), delay);
}

function drawCounts() {
  const [saving, unsaved] = [waiting().length, queue.all.filter((row) => row.failure).length];
  const isIdle = !queue.current && queue.isLoaded;
  const isFinished = !queue.total && !saving && !source.pending && !source.error && isCurrent();
  fill(byId("left"), queue.total !== null && [number(queue.total), state.deferred ? " deferred" : state.queue ? " not reviewed" : " to review"]);
  fill(byId("saving"), saving > 0 && `${number(saving)} ${unreachable ? "not sent yet" : "saving"}`);
  fill(byId("unsaved"), `${number(unsaved)} not saved`).hidden = !unsaved;
  fill(byId("unfinished"), h("h2", saving ? "Saving your verdicts" : "Looking for more flags"));
  byId("unfinished").hidden = !isIdle || isFinished;
  byId("finished").hidden = !isIdle || !isFinished;
}

function drawFailure(entry) {
  const retried = entry?.queries.filter(({ id, lead }) => queue.rows.get(lead ?? id)?.isOpen);
  const shown = JSON.stringify([entry, retried]);
  if (shown !== drawnFailure) fill(byId("refusal"), entry && failure(entry, retried));
  drawnFailure = shown;
}

async function drawFlag(flag, delay) {
  readableAt = Infinity;
  requestAnimationFrame(() => flag === drawn && (readableAt = performance.now() + delay));
  if (queue.isLoaded) go({ flag: flag?.id }, true);
  if (queue.isLoaded && queue.runsShort) update();
  if (!flag) return;
  showFlag(flag, (name, event) => settle(queue.current, name, event));
  const key = JSON.stringify([flag.id, flag.text, flag.label, flag.suggestion, flag.template]);
  try {
    if (!evidence.has(key)) evidence.set(key, await get("evidence", { id: flag.id, limit: SIBLINGS }));
    if (flag === drawn) showEvidence(flag, evidence.get(key));
  } catch (error) {
    if (flag === drawn) fill(byId("evidence"), h("p.quiet", error.message));
  }
}

/** Tell the server which of these rows this page is on, and learn where the other reviewers are. */
async function moveCursor(rows, options) {
  const body = { browser, reviewer: reviewer(), ids: rows.map((row) => row.flag.id) };
  const { id, others } = await send("PUT", "cursor", body, options);
  queue.others = new Map(Object.entries(others));
  return queue.rows.get(id);
}

/** The linked flag, or else the first in a group that nobody else has started on. */
async function firstRow(started) {
  for (const entry of failed()) for (const query of entry.queries) query.lead || (await addFailed(started, query));
  const linked = state.flag && (await started.find(state.flag));
  if (linked && !linked.sending) return linked;
  await moveCursor([]);
  const isFree = ({ group }) => !group.rows.some((row) => started.others.has(row.flag.id));
  const firsts = started.open.filter((row) => isFree(row) && row === row.group.rows.find((one) => one.isOpen));
  return moveCursor([...firsts, ...started.open]);
}

/** A verdict that failed on an earlier visit keeps its row, even if its flag has gone since. */
async function addFailed(started, query) {
  const isUnfiltered = !FILTERS.some((name) => state[name]) && Boolean(query.deferred) === Boolean(state.deferred);
  if (!(await started.find(query.id)) && query.group && isUnfiltered) started.add(query).isListed = false;
}

/** Bring the queue up to date, one request at a time. One that fails is tried again a second later. */
const update = repeat(async () => {
  const [updated, at] = [queue, stamp()];
  if (!updated || (isCurrent() && !updated.runsShort)) return;
  const delay = updated.isLoaded ? SURPRISE : 0;
  const { receipts } = updated;
  try {
    await updated.update();
    const first = !updated.isLoaded && (await firstRow(updated));
    if (updated !== queue) return;
    [followedAt, queue.isLoaded] = [at + receipts, true];
    if (!queue.current) queue.moveTo(first || queue.open[0]);
  } catch (error) {
    if (!updated.isLoaded) complain(error);
  }
  draw(delay);
});

// Other filters start another queue; news of the source only revises this one.
watch(() => {
  const filters = { items: true, grouped: !state.queue, ...picked(...FILTERS, "deferred", "queue") };
  if (JSON.stringify(filters) !== JSON.stringify(queue?.filters)) {
    const onAcceptGroup = (event, group) => event.detail < 2 && acceptGroup(group);
    fill(byId("queue"), (queue = new Queue(filters, { onChange: draw, onAcceptGroup })).node);
    draw();
  }
  update();
});

document.addEventListener("outbox", () => draw(SURPRISE));
document.addEventListener("receipt", ({ detail: { entry, action } }) => {
  const leads = new Map(entry.queries.map(({ id, lead }) => [id, lead]));
  // An item's own choice comes last, since its row tells what became of that one.
  for (const choice of action?.choices ?? []) queue.rows.get(leads.get(choice.id))?.confirm(action, choice);
  for (const choice of action?.choices ?? []) queue.rows.get(choice.id)?.confirm(action, choice);
  queue.receipts += 1;
  draw();
});

repeat(
  async () =>
    queue.isLoaded &&
    moveCursor([queue.current].filter(Boolean)).then(
      () => draw(),
      () => {},
    ),
);
addEventListener("pagehide", () => moveCursor([], { keepalive: true }).catch(() => {}));

for (const key of Object.keys({ ...VERDICTS, ...KEYS })) buttonFor(key).onclick = (event) => press(key, event);
byId("unsaved").onclick = () => {
  const marked = queue.all.filter((row) => row.failure);
  queue.select(marked[marked.indexOf(queue.current) + 1] ?? marked[0]);
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog")) return;
  const key = ARROWS[event.key.toLowerCase()] ?? event.key.toLowerCase();
  if (/^[1-9]$/.test(key) && !event.repeat) settle(queue.current, sides(queue.current?.flag)[key - 1], event);
  if (!Object.hasOwn({ ...VERDICTS, ...KEYS }, key)) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) press(key, event); // a key held down never gives a run of verdicts
});

// Once a filter is chosen with the mouse, the keys work again.
for (const select of document.querySelectorAll(".toolbar select")) {
  select.onpointerdown = () => select.addEventListener("change", () => select.blur(), { once: true });
}

offerStrays(byId("strays"));
watch(() => (byId("download").href = route("flags", { ...picked(...FILTERS, "deferred", "queue"), format: "csv" })));
view(
  byId("status"),
  () => route("status"),
  ({ lines }) => lines.map((line) => h("p", line)),
);
view(
  byId("facets"),
  () => state.queue !== "audit" && route("flags/facets", picked("deferred", "queue")),
  (facets) => {
    for (const name of FILTERS) {
      const title = (value) => (name === "kind" && KINDS[value]) || value;
      offerCounts(document.querySelector(`[data-param=${name}]`), facets[name], title);
    }
  },
);
