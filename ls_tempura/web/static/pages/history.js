// Every action on the source, each with its undo.
import { picked } from "../shared/address.js";
import { route } from "../shared/api.js";
import { byId, h } from "../shared/dom.js";
import "../shared/source.js";
import { table } from "../shared/table.js";
import { label, marked, moment } from "../shared/text.js";
import { undo } from "../shared/verdicts.js";

function changes({ choices, annotators }) {
  const line = (one) =>
    h("li", marked(one.text), h("span.row", label(one.label), one.new_label && ["→", label(one.new_label)]));
  return [
    h("ul.pairs", choices.map(line)),
    annotators.length > 0 && h("p.quiet", `Changed the annotations of ${annotators.join(", ")}.`),
  ];
}

table(byId("actions"), {
  url: () => route("history", picked("kind", "q")),
  empty: "Nothing yet. Each fix, dismissal and deferral will be listed here.",
  expand: { param: "action", key: (row) => String(row.id), draw: changes },
  columns: [
    { title: "Action", kind: "main", cell: (row) => h(row.undone ? "s.quiet" : "span", row.summary) },
    { title: "Reviewer", kind: "name", sort: "reviewer", cell: (row) => row.reviewer },
    { title: "When", kind: "date", sort: "id", cell: (row) => moment(row.at) },
    {
      title: "Undo",
      kind: "size",
      cell: (row) => (row.undone ? h("span.quiet", "Undone") : h("button", { onclick: () => undo(row.id) }, "Undo")),
    },
  ],
});
