// The pattern box: it completes slots and saved names, counts as one types, and sends the pattern as a tab.
import { go, state, watchParameters } from "../../shared/address.js";
import { get } from "../../shared/api.js";
import { byId, combobox, fill, h, whenTyped } from "../../shared/dom.js";
import { sendsTab } from "../../shared/tabs.js";
import { explain, number, queries, sentence, template, term } from "../../shared/text.js";
import { focusOn, QUERY_FILTERS, shownQueries } from "./focusing.js";

const OFFERED = 8;
const input = byId("pattern");
const offer = combobox(input, byId("completions"), ({ shown }) => shown, complete);
export const typed = () => input.value.trim();
/** The slot or saved name that is being typed at the caret. */
const begun = () => input.value.slice(0, input.selectionStart).match(/(?<![\\\p{L}])\$[\p{L}_]*$|^@\S*$/u)?.[0];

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

/** Put a pattern in the box, which is the one that Save and "Send as a tab" take. */
export function propose(pattern) {
  input.value = pattern;
  update();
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
watchParameters(["pattern"], () => propose(state.pattern));

sendsTab(byId("send-tab"), () => {
  if (typed() !== state.pattern) go(focusOn(typed())); // so that what is sent is what is shown
  return { pattern: state.pattern, filtered: QUERY_FILTERS.some((name) => state[name]) && shownQueries() };
});
