// The form that says how a file is read: its first rows, and a choice of column for each role.
import { fill, forForm, h } from "./dom.js";
import { counted, number } from "./text.js";

const ROLES = { text: "Text", label: "Label" };

/** Keep `form`'s preview current. `load` takes the form's data, and resolves to the server's preview. */
export function previewIn(form, load) {
  const [fields, node] = [form.querySelector("fieldset"), form.querySelector(".preview")];
  let latest;

  function offer(select, { options, columns, controls, found }) {
    const role = select.name.replace("_column", "");
    const [chosen, own] = [options[select.name], role === "label" ? controls : []];
    const names = [...new Set([...own, ...columns, chosen])].filter(Boolean);
    const title = (name) => (own.includes(name) ? `${name} (control)` : name);
    const unchosen = !chosen && found[role] ? `${title(found[role])} (found)` : "Found by name";
    fill(
      select,
      h("option", { value: "" }, unchosen),
      names.map((value) => h("option", { value }, title(value))),
    ).value = chosen;
  }

  function draw(preview) {
    const { options, columns, rows, found, counts, notes, error } = preview;
    for (const select of fields.querySelectorAll("select")) offer(select, preview);
    for (const input of fields.querySelectorAll("input")) input.value = options[input.name] ?? "";
    const roleOf = (name) => Object.keys(ROLES).find((role) => found[role] === name);
    const head = (name) => h("th", { scope: "col" }, name, roleOf(name) && h("span.tag", ROLES[roleOf(name)]));
    const row = (cells) => h("tr", ...cells.map((cell) => h("td", { dir: "auto", title: cell }, cell)));
    const sheet = h("table", h("thead", h("tr", columns.map(head))), h("tbody", rows.map(row)));
    const read = counts.labelled
      ? `${number(counts.labelled)} labelled, with ${counted(counts.labels, "label")}.`
      : "none with a label. If the file has labels, pick their column.";
    fill(
      node,
      columns.length > 0 && h("div.rows", { tabIndex: 0, role: "region", ariaLabel: "The first rows" }, sheet),
      h(
        error ? "p.notice.bad" : "p",
        { role: "status" },
        error ? forForm(error, form) : `${counted(counts.queries, "query", "queries")}, ${read}`,
      ),
      notes.map((note) => h("p.notice", forForm(note, form))),
    );
    fields.hidden = fields.disabled = false;
  }

  /** With `anew`, the choices so far are dropped, as for another file. */
  async function update(anew) {
    if (anew) fields.hidden = fields.disabled = true;
    if (anew) fill(node, h("p.quiet", "Reading the file…"));
    form.querySelector("[role=alert]")?.remove();
    const request = (latest = load(new FormData(form)));
    await request.then(
      (preview) => request === latest && draw(preview),
      (error) => request === latest && fill(node, h("p.notice.bad", error.message)),
    );
  }

  form.onchange = ({ target }) => update(target.type === "file");
  return update;
}
