// The buttons that mend a finding or a label. Each change is one action, with one undo.
import { post, route } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { labelAs, pickAndLabel } from "../../shared/labelling.js";
import { reviewer } from "../../shared/reviewer.js";
import { checkSource } from "../../shared/source.js";
import { queries } from "../../shared/text.js";
import { complain, say } from "../../shared/toast.js";
import { undo } from "../../shared/verdicts.js";
import { refresh } from "../../shared/view.js";

const button = (title, hint, onclick) => h("button", { title: hint, onclick }, title);

/** A button that gives a verdict which changes no label. The second click of a double click is ignored. */
function verdictButton(title, hint, path, body, onDone) {
  return button(title, hint, async ({ currentTarget: pressed, detail }) => {
    if (detail > 1 || pressed.ariaBusy === "true") return;
    pressed.ariaBusy = "true";
    const action = await post(path, { ...body, reviewer: reviewer() }).catch(complain);
    pressed.ariaBusy = "false";
    if (!action) return;
    say(`${action.summary}.`, h("button", { onclick: () => undo(action) }, "Undo"));
    refresh();
    checkSource();
    onDone?.();
  });
}

export const mute = (labels, onDone) =>
  verdictButton("Allow both", "Mute this pair, which stops its flags and findings", "mute", { labels }, onDone);

export const dismiss = (finding, onDone) =>
  verdictButton("Dismiss for good", "Never list this finding again", "findings/dismiss", { finding }, onDone);

export const merge = (from, into, title = `Merge ${from} into ${into}`) =>
  button(title, `Give every query of ${from} the label ${into}`, () =>
    labelAs({ from }, into, { title: `Merge “${from}” into “${into}”` }),
  );

export function relabel(ids, name) {
  const title = `Label ${queries(ids.length)}`;
  if (!name) return button("Label all…", "Give them all one label", () => pickAndLabel({ ids }, { title }));
  return button(`Label all as ${name}`, "", () => labelAs({ ids }, name, { title }));
}

export const retrain = ({ id, ids }) =>
  h(
    "a.button",
    { href: route("findings/queries", { finding: id, format: "csv" }), download: "" },
    `Download ${queries(ids.length)} to train on`,
  );

/** With `from`, a query that has several labels keeps its others. */
export const split = (from, { ids, name }) =>
  button("Split off…", "Give this group a new label, or another", () =>
    pickAndLabel({ ids, from }, { title: `Split “${name}” off “${from}”` }),
  );
