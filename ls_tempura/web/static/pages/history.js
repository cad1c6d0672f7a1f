// Every action on the source, with what became of it and its undo.
import { picked } from "../shared/address.js";
import { route } from "../shared/api.js";
import { byId, fill, h } from "../shared/dom.js";
import { failed, unreachable, waiting } from "../shared/outbox.js";
import { table } from "../shared/table.js";
import { counted, label, marked, moment, number } from "../shared/text.js";
import { failure, undo } from "../shared/verdicts.js";

const TEXTS_SHOWN = 3;
const CHANGES_SHOWN = 200; // a labelling can have a whole log's queries, which would stall the page
const STATES = {
  planned: "Saving…",
  unknown: "Not confirmed yet",
  failed: "Failed",
  partial: "Partly done",
  done: "Done",
};

function action({ summary, undone, choices, missed }) {
  const texts = [...new Set([...choices, ...missed].map(({ text }) => text))];
  const more = texts.length > TEXTS_SHOWN && ` and ${counted(texts.length - TEXTS_SHOWN, "other")}`;
  const quoted = texts.slice(0, TEXTS_SHOWN).map((text, i) => [i > 0 && ", ", "“", h("bdi", text), "”"]);
  return [h(undone ? "s.quiet" : "span", summary), h("p.brief", quoted, more)];
}

function outcome({ state, failure, undone_by }) {
  if (state === "undone") return h("span.quiet", undone_by ? `Undone by ${undone_by}` : "Undone");
  const isFault = failure || ["failed", "partial"].includes(state);
  return [h(isFault ? "span.fault" : "span", STATES[state]), failure && h("p.quiet", failure)];
}

function changes({ choices, missed, annotators }) {
  const line = (one) =>
    h("li", marked(one.text), h("span.row", label(one.label), one.new_label && ["→", label(one.new_label)]));
  const list = (all) => [
    h("ul.pairs", all.slice(0, CHANGES_SHOWN).map(line)),
    all.length > CHANGES_SHOWN && h("p.quiet", `And ${number(all.length - CHANGES_SHOWN)} more.`),
  ];
  return [
    list(choices),
    missed.length > 0 && [h("p.fault", "Not changed:"), list(missed)],
    annotators.length > 0 && h("p.quiet", `Changed the annotations of ${annotators.join(", ")}.`),
  ];
}

/** This browser's verdicts that are not in the list yet, or that were refused. */
function drawOutbox() {
  const left = counted(waiting().length, "action");
  const news = unreachable ? `Not sent yet: ${left} of yours. ${unreachable}` : `Still saving ${left} of yours.`;
  fill(
    byId("outbox"),
    waiting().length > 0 && h("p.notice", news),
    failed().map((entry) => failure(entry)),
  );
}

table(byId("actions"), {
  url: () => route("history", picked("kind", "q")),
  empty: () =>
    Object.values(picked("kind", "q")).some(Boolean)
      ? "No action fits. Clear the search or the filter."
      : "Nothing yet. Each fix, labelling, dismissal and deferral will be listed here.",
  expand: { param: "action", key: (row) => String(row.id), draw: changes },
  columns: [
    { title: "Action", kind: "main", cell: action },
    { title: "State", kind: "state-cell", sort: "state", cell: outcome },
    { title: "Reviewer", kind: "name", sort: "reviewer", cell: (row) => row.reviewer },
    { title: "When", kind: "date", sort: "id", cell: (row) => moment(row.at) },
    {
      title: "Undo",
      kind: "size",
      cell: (row) => !row.undone && row.state !== "failed" && h("button", { onclick: () => undo(row) }, "Undo"),
    },
  ],
});
document.addEventListener("outbox", drawOutbox);
drawOutbox();
