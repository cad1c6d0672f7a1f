// Sends verdicts under the reviewer's name, one at a time, so that an undo never overtakes what it undoes.
import { post, route } from "./api.js";
import { byId, h } from "./dom.js";
import { checkSource } from "./source.js";
import { complain, say } from "./toast.js";
import { refresh } from "./view.js";

const reviewer = byId("reviewer");
/** The ids of the actions made in this browser tab, which are the only ones that its undo key takes back. */
const made = JSON.parse(sessionStorage.getItem(route("")) ?? "[]");
let sending = Promise.resolve();

/** Give one verdict on these queries, as one action. `newLabel` says what each is to be labelled. Returns it. */
export function give(verdict, queries, newLabel = () => "") {
  const choices = queries.map((query) => ({
    id: query.id,
    text: query.text,
    label: query.label,
    new_label: newLabel(query),
  }));
  return inTurn(async () => {
    const action = await post(verdict, { choices, reviewer: reviewer.value });
    made.push(action.id);
    say(action.summary, h("button", { onclick: () => undo(action.id) }, "Undo"));
    return action;
  });
}

/** Take back an action, by default this tab's last. The document then gets an `undone` event. */
export function undo(id) {
  return inTurn(async () => {
    const chosen = id ?? made.at(-1);
    if (!chosen) return say("Nothing of yours to undo.");
    const forget = () => made.includes(chosen) && made.splice(made.indexOf(chosen), 1);
    const action = await post("undo", { action: chosen }).catch((error) => {
      if (error.refused) forget(); // or it would bar the way to the earlier ones
      throw error;
    });
    forget();
    say(`Undone: ${action.summary}`);
    document.dispatchEvent(new CustomEvent("undone", { detail: action }));
  }).catch(complain);
}

function inTurn(request) {
  const sent = sending.then(request).finally(() => {
    sessionStorage.setItem(route(""), JSON.stringify(made));
    refresh();
    checkSource();
  });
  sending = sent.catch(() => {});
  return sent;
}

reviewer.value = localStorage.getItem("reviewer") ?? "";
reviewer.oninput = () => localStorage.setItem("reviewer", reviewer.value);
reviewer.onkeydown = ({ key }) => {
  if (["Enter", "Escape"].includes(key)) reviewer.blur();
};
