// The type-ahead dialog for choosing a label.
import { byId, element, label } from "./parts.js";

const dialog = byId("picker");
const input = dialog.querySelector("input");
const list = byId("labels");
const plain = (text) => text.toLowerCase().replace(/[\s_-]+/g, " ").trim();

/** Ask for one of `labels`. With a `separator`, a query can have several, and Shift picks more than one. */
export function pickLabel(labels, separator, onPick) {
  const picked = new Set();
  let shown = labels;
  let at = 0;

  function draw() {
    list.replaceChildren(
      ...shown.map((name, i) => {
        const state = { ariaSelected: String(i === at), className: picked.has(name) ? "picked" : "" };
        return element("li", { id: `label-${i}`, role: "option", ...state, onclick: (event) => pick(name, event) }, label(name));
      }),
    );
    input.setAttribute("aria-activedescendant", shown.length ? `label-${at}` : "");
    list.children[at]?.scrollIntoView({ block: "nearest" });
    const hint = separator ? "Enter applies. Shift+Enter picks several." : "Enter applies. Esc cancels.";
    dialog.querySelector("p").textContent = shown.length ? hint : "No label has that in its name.";
  }

  function filter() {
    const typed = plain(input.value);
    const rank = (name) => (plain(name) === typed ? 0 : plain(name).startsWith(typed) ? 1 : 2);
    shown = labels.filter((name) => typed.split(" ").every((word) => plain(name).includes(word)));
    shown.sort((a, b) => rank(a) - rank(b));
    at = 0;
    draw();
  }

  function pick(name, event) {
    if (separator && event.shiftKey) {
      if (!picked.delete(name)) picked.add(name);
      return draw();
    }
    dialog.close();
    input.blur();
    onPick([...picked.add(name)].sort().join(separator));
  }

  input.oninput = filter;
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!shown.length || event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (!step) return pick(shown[at], event);
    at = (at + step + shown.length) % shown.length;
    draw();
  };
  input.value = "";
  filter();
  dialog.showModal();
}
