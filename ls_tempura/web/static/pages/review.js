// The review page: keys in, verdicts out. A verdict is drawn at once, and taken back if the server refuses it.
import { go, offerCounts, picked, state, watch } from "../shared/address.js";
import { get, route } from "../shared/api.js";
import { byId, fill } from "../shared/dom.js";
import { pickLabel } from "../shared/picker.js";
import { stamp } from "../shared/source.js";
import { number } from "../shared/text.js";
import { complain } from "../shared/toast.js";
import { give, undo } from "../shared/verdicts.js";
import { view } from "../shared/view.js";
import { KINDS, showEvidence, showFlag } from "./review/detail.js";
import { Queue } from "./review/queue.js";

const FILTERS = ["kind", "label", "annotator", "template"];
const SIBLINGS = 5;
const ARROWS = { arrowdown: "j", arrowup: "k" };
const KEYS = {
  j: () => queue.step(1),
  k: () => queue.step(-1),
  a: () => fix([queue.current], (flag) => flag.suggestion),
  g: () => acceptGroup(queue.current.group),
  d: () => answer("dismiss", [queue.current], () => "Dismissed"),
  l: () => pickLabel((name) => fix([queue.current], () => name)),
  s: () => answer("defer", [queue.current], () => "Deferred"),
  u: () => undo(),
  "?": () => byId("help").showModal(),
};
const buttonFor = (key) => document.querySelector(`[data-key="${key}"]`);
const fix = (rows, newLabel) => answer("accept", rows, (flag) => `Changed to ${newLabel(flag)}`, newLabel);
const acceptGroup = (group) => fix(queue.acceptable(group), (flag) => flag.suggestion);

let queue = null;
let followedAt = "";
let drawn;

function answer(verdict, rows, outcome, newLabel) {
  const answered = queue;
  function close(closed) {
    for (const row of closed) answered.answer(row, outcome(row.flag));
    if (answered.current?.outcome) answered.advance();
    else draw();
  }
  /** In a file, a verdict also reaches the other rows with the same text and label. */
  function closeRepeats({ choices }) {
    const repeats = answered.rowsOf(choices).filter((row) => !rows.includes(row));
    if (repeats.length) close(repeats);
  }
  close(rows);
  give(
    verdict,
    rows.map((row) => row.flag),
    newLabel,
  ).then(closeRepeats, (error) => {
    for (const row of rows) answered.answer(row, "", true);
    complain(
      new Error(`${rows.length > 1 ? "The group" : `“${rows[0].flag.text}”`} was not changed. ${error.message}`),
    );
    answered.revise().catch(draw); // a second complaint would replace the one that names the query
  });
}

/** It is kept, since the analysis that follows a verdict has no evidence for a flag that is then reopened. */
async function evidenceFor(flag) {
  return (flag.evidence ??= await get("evidence", { id: flag.id, limit: SIBLINGS }));
}

function draw() {
  const { flag, outcome, group } = queue.current ?? {};
  const inGroup = group ? queue.acceptable(group).length : 0;
  fill(byId("left"), number(queue.open.length + queue.unloaded), state.deferred ? " deferred" : " to review");
  fill(byId("outcome"), outcome);
  fill(byId("in-group"), inGroup);
  byId("finished").hidden = Boolean(flag) || !queue.isLoaded;
  byId("flag").hidden = !flag;
  for (const key of "dls") buttonFor(key).disabled = !flag || Boolean(outcome);
  buttonFor("a").disabled = !flag?.suggestion || Boolean(outcome);
  buttonFor("g").hidden = buttonFor("g").disabled = inGroup < 2;
  if (flag === drawn) return;
  drawn = flag;
  if (queue.isLoaded) go({ flag: flag?.id }, true);
  if (!flag) return;
  showFlag(flag);
  evidenceFor(flag).then((found) => flag === drawn && showEvidence(flag, found), complain);
  if (queue.unloaded && queue.open.slice(-10).includes(queue.current)) queue.extend().catch(complain);
}

/** Other filters start another queue; news of the source only revises this one. */
async function follow() {
  const url = route("flags", { grouped: true, ...picked(...FILTERS, "deferred") });
  if (url === queue?.url && followedAt === stamp()) return;
  if (url !== queue?.url)
    fill(byId("queue"), (queue = new Queue(url, { onChange: draw, onAcceptGroup: acceptGroup })).node);
  const followed = queue;
  followedAt = stamp();
  if (followed.rows.size) await followed.revise();
  await followed.extend();
  const linked = !followed.isLoaded && state.flag && (await followed.find(state.flag));
  followed.isLoaded = true;
  if (!followed.current) followed.select(linked || followed.open[0]);
}

for (const [key, act] of Object.entries(KEYS)) buttonFor(key).onclick = act;
for (const key of "agdls") buttonFor(key).disabled = true;

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog")) return;
  const key = ARROWS[event.key.toLowerCase()] ?? event.key.toLowerCase();
  if (!Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) buttonFor(key).click(); // a key held down never gives a run of verdicts
});

// Once a filter is chosen with the mouse, the keys work again.
for (const select of document.querySelectorAll(".toolbar select")) {
  select.onpointerdown = () => select.addEventListener("change", () => select.blur(), { once: true });
}

document.addEventListener("undone", ({ detail: action }) => {
  const rows = queue.rowsOf(action.choices);
  for (const row of rows) queue.answer(row, "");
  if (rows.length) queue.select(rows[0]);
});

watch(() => follow().catch(complain));
watch(() => (byId("download").href = route("flags", { ...picked(...FILTERS, "deferred"), format: "csv" })));
view(
  byId("facets"),
  () => route("flags/facets", picked("deferred")),
  (facets) => {
    for (const name of FILTERS) {
      const title = (value) => (name === "kind" && KINDS[value]) || value;
      offerCounts(document.querySelector(`[data-param=${name}]`), facets[name], title);
    }
  },
);
