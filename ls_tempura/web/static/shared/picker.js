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
const offer = combobox(input, byId("picker-labels"), option, pick);
/** With a `separator`, a query can have several labels, and Shift picks more than one. */
let known = await get("labels");
let knownAt = source.version;
let onPick, offersNew;
const watchers = [];

export const labels = () => known.labels;

/** Call `watcher(labels)` now, and after each new analysis. */
export function watchLabels(watcher) {
  watchers.push(watcher);
  watcher(known.labels);
}

const isNew = (name) => !known.labels.includes(name);

/** What naming a new label does to the source. */
export const NEW_LABEL_NOTE = source.url
  ? "A new label changes the project's labelling config in Label Studio. Undo removes it."
  : "A new label joins this source's labels. Undo removes it.";

/**
 * Call `then(name, isNew)` with the label that is picked. With `allowNew`, the user may type one that the source lacks.
 * `isNew` is then true, and is what the API takes as `new`.
 */
export function pickLabel(then, { allowNew = false } = {}) {
  [onPick, offersNew] = [then, allowNew];
  picked.clear();
  input.value = "";
  input.placeholder = allowNew ? "Type a label, or name a new one" : "Type a label";
  filter();
  dialog.showModal();
}

function option(name) {
  return [label(name), h("span.quiet", isNew(name) && "New label", picked.has(name) && " ✓")];
}

function filter() {
  const [name, typed] = [input.value.trim(), plain(input.value)];
  const rank = (one) => (plain(one) === typed ? 0 : plain(one).startsWith(typed) ? 1 : 2);
  const shown = known.labels.filter((one) => typed.split(" ").every((word) => plain(one).includes(word)));
  const canAdd = offersNew && name && !known.labels.some((one) => one.toLowerCase() === name.toLowerCase());
  // The new label comes last, so that Enter after a few letters still picks a present one.
  offer([...shown.sort((a, b) => rank(a) - rank(b)), ...(canAdd ? [name] : [])]);
  const keys = known.separator ? "Enter applies. Shift+Enter picks several." : "Enter applies. Esc cancels.";
  const none = offersNew ? "There is no label yet. Type the name of the first." : "No label has that in its name.";
  dialog.querySelector("p").textContent = canAdd ? NEW_LABEL_NOTE : shown.length ? keys : none;
}

function pick(name, event) {
  if (known.separator && event.shiftKey) {
    if (!picked.delete(name)) picked.add(name);
    return filter();
  }
  dialog.close();
  input.blur();
  const names = [...picked.add(name)].sort();
  onPick(names.join(known.separator), names.some(isNew));
}

input.oninput = filter;
watch(async () => {
  if (knownAt === source.version) return;
  knownAt = source.version;
  known = await get("labels").catch(() => known);
  for (const watcher of watchers) watcher(known.labels);
});
