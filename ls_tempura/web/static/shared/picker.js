// The type-ahead dialog for choosing a label.
import { watch } from "./address.js";
import { get } from "./api.js";
import { byId, combobox, h } from "./dom.js";
import { source } from "./source.js";
import { label } from "./text.js";

const dialog = byId("picker");
const input = dialog.querySelector("input");
const plain = (text) =>
  text
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();
const picked = new Set();
const offer = combobox(input, byId("picker-labels"), (name) => [label(name), picked.has(name) && h("span", "✓")], pick);
/** With a `separator`, a query can have several labels, and Shift picks more than one. */
let known = await get("labels");
let knownAt = source.version;
let onPick;

export const labels = () => known.labels;

export function pickLabel(then) {
  onPick = then;
  picked.clear();
  input.value = "";
  filter();
  dialog.showModal();
}

function filter() {
  const typed = plain(input.value);
  const rank = (name) => (plain(name) === typed ? 0 : plain(name).startsWith(typed) ? 1 : 2);
  const shown = known.labels.filter((name) => typed.split(" ").every((word) => plain(name).includes(word)));
  offer(shown.sort((a, b) => rank(a) - rank(b)));
  const hint = known.separator ? "Enter applies. Shift+Enter picks several." : "Enter applies. Esc cancels.";
  dialog.querySelector("p").textContent = shown.length ? hint : "No label has that in its name.";
}

function pick(name, event) {
  if (known.separator && event.shiftKey) {
    if (!picked.delete(name)) picked.add(name);
    return filter();
  }
  dialog.close();
  input.blur();
  onPick([...picked.add(name)].sort().join(known.separator));
}

input.oninput = filter;
watch(async () => {
  if (knownAt === source.version) return;
  knownAt = source.version;
  known = await get("labels").catch(() => known);
});
