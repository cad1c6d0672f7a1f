// The pattern box: it completes slots and saved names, counts as one types, and saves or sends the pattern.
import { go, state, watchParameters } from "../../shared/address.js";
import { get, route, send } from "../../shared/api.js";
import { byId, combobox, fill, h, onSubmit, whenTyped } from "../../shared/dom.js";
import { table } from "../../shared/table.js";
import { sendsTab } from "../../shared/tabs.js";
import { explain, number, queries, sentence, template, term } from "../../shared/text.js";
import { complain, say } from "../../shared/toast.js";
import { refresh } from "../../shared/view.js";
import { focusLink, focusOn, QUERY_FILTERS } from "./focusing.js";

const OFFERED = 8;
const input = byId("pattern");
const offer = combobox(input, byId("completions"), ({ shown }) => shown, complete);
const typed = () => input.value.trim();
/** The slot or saved name that is being typed at the caret. */
const begun = () => input.value.slice(0, input.selectionStart).match(/(?<![\\\p{L}])\$[\p{L}_]*$|^@\S*$/u)?.[0];
const forget = (name) => send("DELETE", `patterns/${encodeURIComponent(name)}`).then(refresh, complain);

async function completions(prefix) {
  if (prefix.startsWith("@")) {
    const { rows } = await get("patterns", { q: prefix.slice(1), limit: OFFERED });
    return rows.map(({ name, pattern }) => ({ text: `@${name}`, shown: [`@${name}`, template(pattern)] }));
  }
  const { rows } = await get("slots", { prefix, limit: OFFERED });
  return rows.map(({ slot, units }) => ({
    text: slot,
    shown: [term(slot), h("span.quiet", `${explain(slot).meaning} · ${number(units)}`)],
  }));
}

function complete({ text }) {
  input.setRangeText(`${text} `, input.selectionStart - (begun()?.length ?? 0), input.selectionStart, "end");
  update();
}

async function update() {
  const [pattern, prefix] = [typed(), input === document.activeElement && begun()];
  const offered = prefix ? await completions(prefix).catch(() => []) : [];
  const isUnfinished = offered.length > 0 && !offered.some(({ text }) => text === prefix);
  if (pattern !== typed()) return;
  offer(isUnfinished ? offered : []);
  const answer = pattern && !isUnfinished && (await get("match", { pattern, limit: 1 }).catch((error) => error));
  if (pattern !== typed()) return;
  fill(byId("count"), answer?.rows && queries(answer.total));
  fill(byId("fault"), sentence(answer?.message ?? "")).hidden = !answer?.message;
  for (const button of document.querySelectorAll(".needs-pattern")) button.disabled = !answer?.rows;
}

const updateSoon = whenTyped(update);
input.oninput = () => {
  offer([]);
  byId("fault").hidden = true;
  updateSoon();
};
input.onblur = () => offer([]);
input.onkeyup = ({ key }) => {
  if (key === "Escape") offer([]);
};
input.form.onsubmit = (event) => {
  event.preventDefault();
  if (byId("fault").hidden) go(focusOn(typed()));
};
watchParameters(["pattern"], () => {
  input.value = state.pattern;
  update();
});

sendsTab(byId("send-tab"), () => ({ pattern: typed() }), QUERY_FILTERS);
onSubmit(byId("save").querySelector("form"), async (form) => {
  const name = form.get("name").replace(/^@/, "");
  await send("PUT", `patterns/${encodeURIComponent(name)}`, { pattern: typed() });
  say(`Saved. Type @${name} wherever you would type the pattern.`);
  refresh();
});
table(byId("saved-patterns"), {
  name: "saved",
  url: () => route("patterns"),
  limit: 8,
  empty: "No pattern is saved yet. Type one in the box, and press Save.",
  columns: [
    { title: "Name", kind: "name", sort: "name", cell: ({ name }) => `@${name}` },
    { title: "Pattern", kind: "main", cell: ({ pattern }) => focusLink(pattern, template(pattern)) },
    {
      title: "Action",
      kind: "size",
      cell: ({ name }) => h("button", { ariaLabel: `Forget ${name}`, onclick: () => forget(name) }, "Forget"),
    },
  ],
});
byId("saved").onclick = ({ target }) => {
  if (target.closest("td a")) byId("saved").close();
};
