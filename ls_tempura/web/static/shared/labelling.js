// Labelling many queries as one action: the label is picked, the change is previewed, and its outcome stays in view.
//
// The request goes straight to the server, because the outbox cannot hold tens of thousands of queries.
import { href } from "./address.js";
import { post } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { waiting } from "./outbox.js";
import { NEW_LABEL_NOTE, pickLabel } from "./picker.js";
import { reviewer } from "./reviewer.js";
import { checkSource, source } from "./source.js";
import { label, marked, number, queries, sentence } from "./text.js";
import { undo } from "./verdicts.js";
import { refresh } from "./view.js";

/** The most queries that the server trusts a person to have read, as `SEEN_AT_ONCE` in sources/source.py. */
const SEEN_AT_ONCE = 25;
const dialog = byId("preview");
const [body, button] = [byId("preview-body"), dialog.querySelector(".primary")];
let previewed = null;

/** Label these rows of a table, with their `repeats`. `onDone` is called once all of them have the label. */
export function labelQueries(rows, onDone) {
  const ids = rows.flatMap(({ id, repeats = [] }) => [id, ...repeats]);
  const wereSeen = ids.length <= SEEN_AT_ONCE && ids.length === rows.length && rows.every((row) => "text" in row);
  const selection = wereSeen ? { choices: rows.map(asChoice) } : { ids };
  const note = ({ total }) =>
    total !== rows.length &&
    `You chose ${number(rows.length)}. Repeats of a query are included, and queries that have the label are left out.`;
  pickAndLabel(selection, { title: `Label ${queries(rows.length)}`, note, onDone });
}

const asChoice = ({ id, text, label, action }) => ({ id, text, label, action });

/** Give all the queries of one label another label: a present one to merge them, or a new one to rename it. */
export function replaceLabel(name) {
  const note = () => source.url && `“${name}” stays in the project's config, where you can remove it afterwards.`;
  pickAndLabel({ from: name }, { title: `Merge or rename “${name}”`, note });
}

/** `selection` holds the API's filters. */
export function pickAndLabel(selection, options) {
  pickLabel((name, isNew) => preview({ ...selection, label: name, new: isNew }, options), { allowNew: true });
}

/** The same, when the label is known. */
export const labelAs = (selection, name, options) => preview({ ...selection, label: name }, options);

const send = (request) => post("label", { ...request, reviewer: reviewer() });

/** `note(answer)` may add a sentence. `replaces` is the notice of an earlier try, which goes when this one starts. */
async function preview(request, { title, note, onDone, replaces }) {
  previewed = request;
  fill(byId("preview-title"), title);
  fill(body, h("label.progress", h("progress"), "Checking what would change"));
  fill(button, "Label").disabled = true;
  dialog.showModal();
  const answer = await send({ ...request, dry_run: true }).catch((error) => error);
  if (request !== previewed) return;
  if (answer instanceof Error) return fill(body, h("p.notice.bad", { role: "alert" }, sentence(answer.message)));
  if (!answer.total) return fill(body, h("p", "These queries have that label already, so nothing would change."));
  const notes = [note?.(answer), request.new && NEW_LABEL_NOTE].filter(Boolean);
  fill(
    body,
    notes.map((text) => h("p.notice", text)),
    h("ul.pairs", answer.changes.map(change)),
    h("h3", answer.rows.length < answer.total ? `The first ${answer.rows.length} queries` : "The queries"),
    h("ul.pairs", answer.rows.map(example)),
  );
  fill(button, `Label ${queries(answer.total)}`).disabled = false;
  button.focus();
  button.form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    replaces?.remove();
    write(request, answer.total, onDone);
  };
}

function change(row) {
  // A query that has the label already is changed only where its annotators disagree.
  const stays = row.label === row.new_label;
  const after = stays ? h("span.quiet", "stays, and some votes change") : ["→", label(row.new_label)];
  return h("li", h("span.row", label(row.label), after), queries(row.queries));
}

const example = (row) => h("li", marked(row.text), label(row.label));

async function write(request, count, onDone) {
  for (const earlier of byId("labelled").querySelectorAll(".done")) earlier.remove();
  const notice = byId("labelled").appendChild(h("p.notice.offer"));
  const tell = (text, ...buttons) =>
    fill(notice, h("span", text), buttons, h("a", { href: href({ kind: "label" }, "history") }, "History"));
  const close = h("button.plain", { onclick: () => notice.remove() }, "Close");
  tell(`Labelling ${queries(count)} as “${request.label}”. It goes on if you leave this page.`, h("progress"));
  try {
    const action = await send(request);
    tell(`${action.summary}.`, undoButton(action, notice)).classList.add("done");
    onDone?.();
  } catch (error) {
    const { action, status } = error;
    // Only a refusal or a journalled action says for certain what was written.
    const isCertain = action || (status >= 400 && status < 500);
    const outcome = action ? "" : isCertain ? "Nothing was labelled. " : "Not confirmed: History says what was done. ";
    const missed = new Set(action?.missed.map(({ id }) => id));
    // The rest is previewed again, because an annotator may have labelled some of it meanwhile.
    const choices = request.choices?.filter(({ id }) => missed.has(id));
    const retry = () => preview({ ...request, choices }, { title: "Label the rest", onDone, replaces: notice });
    tell(
      [outcome, error.message.replace("`undo`", "Undo")],
      missed.size > 0 && h("button", { onclick: retry }, "Try again"),
      action && action.state !== "failed" && undoButton(action, notice),
    ).classList.add("bad");
  }
  notice.append(close);
  refresh();
  checkSource();
}

/** It spins while the undo runs. The notice goes once the action is undone, and stays if that is refused. */
function undoButton(action, notice) {
  const button = h("button", { onclick: () => undo(action) }, "Undo");
  document.addEventListener("outbox", () => {
    button.ariaBusy = String(waiting().some((entry) => entry.action === action.id));
  });
  document.addEventListener("receipt", ({ detail }) => {
    if (detail.action?.id === action.id && detail.action.undone) notice.remove();
  });
  return button;
}
