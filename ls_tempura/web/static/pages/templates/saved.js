// Saving the box's pattern under a name, and the list of those that are saved.
import { get, route, send } from "../../shared/api.js";
import { confirm } from "../../shared/confirm.js";
import { byId, fill, h, onSubmit } from "../../shared/dom.js";
import { table } from "../../shared/table.js";
import { template } from "../../shared/text.js";
import { say } from "../../shared/toast.js";
import { refresh } from "../../shared/view.js";
import { typed } from "./box.js";
import { focusLink } from "./focusing.js";

const form = byId("save").querySelector("form");
const address = (name) => `patterns/${encodeURIComponent(name)}`;

/** Throws if the name is in use, and the user keeps the pattern that has it. */
async function save(name, pattern) {
  const earlier = (await get("patterns", { name })).rows.find((row) => row.pattern !== pattern);
  if (earlier && !(await confirm(`Replace @${name}?`, ["It is now ", template(earlier.pattern)], "Replace it")))
    throw new Error(`@${name} stays as it was.`);
  await send("PUT", address(name), { pattern });
  refresh();
}

/** The notice is in the dialog, since the rest of the page cannot be clicked meanwhile. */
async function forget({ name, pattern }) {
  const notice = h("p.notice.offer", { role: "status" });
  const fail = (error) => fill(notice, h("span", error.message), undo);
  const undo = h("button", { onclick: () => save(name, pattern).then(() => notice.remove(), fail) }, "Undo");
  try {
    await send("DELETE", address(name));
    fill(notice, h("span", `Forgot @${name}: `, template(pattern)), undo);
  } catch (error) {
    fill(notice, error.message).classList.add("bad");
  }
  byId("saved-patterns").after(notice);
  refresh();
}

document.querySelector("[data-opens=save]").onclick = () => {
  form.reset();
  fill(byId("to-save"), template(typed()));
};
onSubmit(form, async (fields) => {
  const name = fields.get("name").replace(/^@/, "");
  await save(name, typed());
  say(`Saved. Type @${name} wherever you would type the pattern.`);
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
      cell: (row) => h("button", { ariaLabel: `Forget ${row.name}`, onclick: () => forget(row) }, "Forget"),
    },
  ],
});
byId("saved").onclick = ({ target }) => {
  if (target.closest("td a")) byId("saved").close();
};
