// The inbox page. One key labels a sheet of queries, and the next sheet comes from the inbox as it was last sorted.
import { go, offerCounts, picked, state, watch, watchParameters } from "../shared/address.js";
import { get, post, repeat, route } from "../shared/api.js";
import { byId, fill, h, onSubmit } from "../shared/dom.js";
import { failed, unreachable, waiting } from "../shared/outbox.js";
import { pickLabel } from "../shared/picker.js";
import { source, stamp } from "../shared/source.js";
import { tellOfTab } from "../shared/tabs.js";
import { number, queries as counted, template } from "../shared/text.js";
import { failure, give, undoLast } from "../shared/verdicts.js";
import { Sheet } from "./inbox/sheet.js";

/** A sheet holds up to 25 texts, and no more lines than fit between its header and a toast, so that all are seen. */
const sheetSize = () => Math.min(25, Math.max(5, Math.floor((innerHeight - 330) / 23)));
const BATCHES = 200;
/** The longest list that the API gives. */
const MOST = 1000;
/** Milliseconds for which a new sheet takes no label, so that a key pressed twice cannot label what nobody read. */
const GLANCE = 400;
const STATUSES = {
  confident: ["Confident", "The suggestion is nearly always right."],
  uncertain: ["Uncertain", "Read each query before you label them."],
  new: ["New", "No label seems to fit these, so they may be a new intent."],
  outlier: ["Outliers", "No label fits these, and they form no group."],
  like: ["Similar", "The nearest unlabelled queries come first."],
};
const ALIASES = { arrowdown: "j", arrowup: "k", " ": "x" };
const ON_SHEET = {
  a: () => (sheet.suggestion || sheet.ticked.every((row) => row.own) ? labelTicked(sheet.suggestion) : ON_SHEET.l()),
  l: () => pick(labelTicked),
  s: () => leave(sheet.rows),
  j: () => sheet.step(1),
  k: () => sheet.step(-1),
  x: () => (sheet.current.isTicked = !sheet.current.isTicked),
  r: () => pick((own) => Object.assign(sheet.current, { own, isTicked: true })),
  m: () => go({ like: sheet.current.query.id, batch: "" }),
};
const KEYS = {
  ...ON_SHEET,
  n: () => stepBatch(1),
  p: () => stepBatch(-1),
  u: undo,
  "?": () => byId("help").showModal(),
};
const buttonFor = (key) => document.querySelector(`[data-key="${key}"]`);

/** The latest answer of `inbox/batches`, and why the last request failed if it did. */
let [inbox, error] = [null, ""];
let sheet = null;
let readableAt = Infinity;
/** Counts the times that another sheet was asked for, so that a late answer is dropped. */
let turn = 0;
let [followedAt, drawnBatches, drawnFailures] = ["", "", ""];
/** The texts that were skipped or left unticked. They stay in the inbox, but are not shown again unasked. */
const passed = new Set();
/** The sheets that were labelled, so that an undo can bring one back as it was. */
const labelled = [];

const news = () => JSON.stringify([stamp(), state.status, turn, waiting().length]);
const pick = (then) => pickLabel((name, isNew) => (then({ name, isNew }), draw()), { allowNew: true });

function labelTicked(shared) {
  const { ticked, rows } = sheet;
  if (!ticked.length) return;
  labelled.push(Object.assign(sheet, { suggestion: shared }));
  give(
    "label",
    ticked.flatMap((row) => row.labelled(shared)),
  );
  leave(rows.filter((row) => !ticked.includes(row)));
}

/** Go on to the rest of this batch or else to the first, and pass over these rows. */
function leave(rows) {
  for (const { query } of rows) passed.add(query.text);
  go({ like: "" }, true);
  show(null);
}

function undo() {
  const ids = undoLast();
  const undone = labelled.findLast((one) => one.ids.some((id) => ids.includes(id)));
  if (!undone) return;
  for (const row of undone.rows) passed.delete(row.query.text);
  show(undone);
}

function stepBatch(by) {
  const names = inbox?.rows.map(({ batch }) => batch) ?? [];
  if (names.length) openBatch(names.at((names.indexOf(state.batch) + by) % names.length));
}

function openBatch(batch) {
  passed.clear();
  go({ batch, like: "" });
  show(null);
}

/** Put a sheet on the screen. With none, the next update finds one. */
function show(next) {
  [sheet, turn, readableAt] = [next, turn + 1, performance.now() + GLANCE];
  if (sheet) go(sheet.place, true);
  fill(
    byId("rows"),
    sheet?.rows.map((row) => row.node),
  ).scrollTop = 0;
  draw();
  update();
}

/** The first queries that these parameters list, without those that are passed over or on their way. */
async function unhandled(parameters) {
  const sent = waiting().flatMap((entry) => entry.queries.map(({ text }) => text));
  const isLeft = ({ text }) => !sent.includes(text) && !passed.has(text);
  const limit = Math.min(MOST, sheetSize() + passed.size + sent.length);
  const { rows } = await get("inbox", { ...parameters, distinct: true, limit });
  return rows.filter(isLeft).slice(0, sheetSize());
}

async function sheetLike(like) {
  const queries = await unhandled({ like });
  if (!queries.length) return null;
  const [{ id, text, suggestion, batch }] = queries;
  const isOdd = (query) => (suggestion ? query.suggestion !== suggestion : query.batch !== batch);
  const name = id === like ? `Like “${text}”` : `Like query ${like}`;
  const details = { place: { like, batch: "" }, status: "like", name, suggestion: suggestion && { name: suggestion } };
  return new Sheet(queries, isOdd, details, draw);
}

async function sheetOfBatch() {
  const asked = state.batch ? (await get("inbox/batches", picked("batch", "status"))).rows : [];
  for (const { batch, status, suggestion, queries: size } of [...asked, ...inbox.rows]) {
    const queries = await unhandled({ batch });
    if (!queries.length) continue;
    // The rest of a group that was just named is offered that name, until the inbox has learnt it.
    const named = status === "new" && labelled.at(-1)?.name === batch && labelled.at(-1).suggestion;
    const details = { place: { batch, like: "" }, status, size, name: batch };
    details.suggestion = suggestion ? { name: suggestion } : named;
    return new Sheet(queries, (query) => query.odd, details, draw);
  }
  return null;
}

/** Mark the rows that someone else has labelled. */
async function revise(revised) {
  const { rows, current } = await get("inbox", { id: revised.ids });
  for (const row of revised.rows) row.isGone = current && !rows.some(({ id }) => id === row.query.id);
}

/** Bring the page up to date, one request at a time. One that fails is tried again. */
const update = repeat(
  async () => {
    const [at, asked] = [news(), turn];
    if (at === followedAt && inbox.current) return;
    try {
      inbox = await get("inbox/batches", { ...picked("status"), limit: BATCHES });
      const next = sheet
        ? await revise(sheet)
        : (state.like && (await sheetLike(state.like))) || (await sheetOfBatch());
      if (next && asked === turn) show(next);
      [followedAt, error] = [at, ""];
    } catch ({ message }) {
      error = message;
    }
    draw();
  },
  () => (inbox?.current === false && !error ? 400 : 1000),
);

function draw() {
  const saving = waiting().length;
  const total = inbox && Object.values(inbox.statuses).reduce((sum, count) => sum + count, 0);
  const activity = inbox?.current === false && "sorting again";
  fill(byId("left"), inbox && `${number(total)} to label`);
  fill(byId("saving"), saving ? `${number(saving)} ${unreachable ? "not sent yet" : "saving"}` : activity);
  byId("download").href = route("inbox", { ...picked("status"), format: "csv" });
  byId("sheet").hidden = !sheet;
  byId("idle").hidden = Boolean(sheet);
  for (const key of "xrm") buttonFor(key).disabled = !sheet;
  drawFailures();
  if (inbox) drawBatches();
  if (sheet) drawSheet();
  else fill(byId("idle"), whyNoSheet(total, saving));
}

function whyNoSheet(total, saving) {
  if (error) return [h("h2", "The inbox cannot be shown"), h("p", error), h("p", h("a", { href: "?" }, "Start again"))];
  if (followedAt !== news()) return h("p", inbox ? "Loading…" : "Sorting the unlabelled queries…");
  if (saving || !inbox.current) return h("h2", saving ? "Saving your labels" : "Sorting again");
  if (!total) return [h("h2", "Every query has a label"), h("p", "New queries appear here when they arrive.")];
  if (!inbox.total) return h("h2", "No batch has that status");
  return [h("h2", "You have skipped the rest"), h("p", "Choose a batch to see its queries again.")];
}

function drawFailures() {
  const entries = failed().filter(({ kind }) => kind === "label");
  const shown = JSON.stringify([entries, sheet && error]);
  const notices = entries.map((entry) => failure(entry));
  if (shown !== drawnFailures) fill(byId("refusals"), notices, sheet && error && h("p.notice.bad", error));
  drawnFailures = shown;
}

/** The list keeps its order while the pointer is on it. */
function drawBatches() {
  const [list, shown] = [byId("batches"), JSON.stringify([inbox.rows, inbox.statuses])];
  if (shown !== drawnBatches && !(list.matches(":hover") && list.children.length)) {
    const item = ({ batch, status, queries, examples }) =>
      h(
        "button",
        { value: batch, tabIndex: -1, onclick: ({ currentTarget }) => (currentTarget.blur(), openBatch(batch)) },
        h("b", { dir: "auto" }, template(batch)),
        h("span", number(queries)),
        h("small", { dir: "auto" }, examples[0]),
        h(`small.${status}`, status),
      );
    const more = inbox.total - inbox.rows.length;
    const rest = more > 0 && h("li.nothing", `${number(more)} smaller ones follow.`);
    fill(
      list,
      inbox.rows.map((batch) => h("li", item(batch))),
      rest,
    );
    offerCounts(document.querySelector("[data-param=status]"), inbox.statuses, (status) => STATUSES[status][0]);
    drawnBatches = shown;
  }
  for (const button of list.querySelectorAll("button")) button.ariaCurrent = String(button.value === state.batch);
}

function drawSheet() {
  const { status, size, rows, ticked, suggestion } = sheet;
  const count = (some) => some.reduce((sum, row) => sum + 1 + row.query.repeats.length, 0);
  const [shared, own] = [count(ticked.filter((row) => !row.own)), count(ticked.filter((row) => row.own))];
  const part = size > count(rows) ? `These are ${number(count(rows))} of its ${counted(size)}.` : "";
  const offer = suggestion ? `Label ${number(shared)} as ${suggestion.name}` : `Name a label for ${number(shared)}`;
  fill(byId("status"), STATUSES[status][0]).className = `tag ${status}`;
  fill(byId("about"), `${STATUSES[status][1]} ${part}`);
  fill(byId("name"), status === "like" ? sheet.name : template(sheet.name));
  fill(byId("offer"), own && !shared ? `Label ${number(own)}` : [offer, own > 0 && `, and ${number(own)} otherwise`]);
  buttonFor("a").disabled = buttonFor("l").disabled = !ticked.length;
  buttonFor("l").hidden = !suggestion;
  sheet.draw();
}

function press(key, event) {
  if ((Object.hasOwn(ON_SHEET, key) && !sheet) || buttonFor(key)?.disabled) return;
  if ((key === "a" && event.timeStamp < readableAt) || ("asu".includes(key) && event.detail > 1)) return;
  KEYS[key]();
  draw();
}

for (const button of document.querySelectorAll("[data-key]")) {
  button.onclick = (event) => (button.blur(), press(button.dataset.key, event));
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog")) return;
  if (event.key === " " && event.target.closest("button")) return;
  const key = ALIASES[event.key.toLowerCase()] ?? event.key.toLowerCase();
  if (!Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) press(key, event); // a key held down never labels a run of sheets
});

document.addEventListener("outbox", draw);
byId("batches").onpointerleave = draw;
document.querySelector("[data-param=status]").onchange = ({ target }) => target.blur();
watch(update);
watchParameters(["status"], () => sheet && show(null));
watchParameters(["batch", "like"], () => {
  if (sheet && (sheet.place.batch !== state.batch || sheet.place.like !== state.like)) show(null);
});
if (source.url) {
  onSubmit(byId("label-next").firstElementChild, async (form) =>
    tellOfTab(await post("tabs", { next: Number(form.get("next")) })),
  );
}
