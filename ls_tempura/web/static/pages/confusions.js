// Labels against predictions, and for one cell the templates and queries behind it.
import { go, href, link, picked, state, watch } from "../shared/address.js";
import { route } from "../shared/api.js";
import { queryTable } from "../shared/choosing.js";
import { coverage, figure, ofQueries, ofTemplates, statistics } from "../shared/columns.js";
import { byId, fill, h } from "../shared/dom.js";
import { rate } from "../shared/glyphs.js";
import { source } from "../shared/source.js";
import { table } from "../shared/table.js";
import { label, number, percent, queries, template } from "../shared/text.js";
import { view } from "../shared/view.js";

const pair = (cell) => ({ label: cell.label, prediction: cell.prediction });
const isChosen = (cell) => cell.label === state.label && cell.prediction === state.prediction;
const ofCell = (path) => state.label && state.prediction && route(path, picked("label", "prediction", "held_out"));

function square(cell, worst) {
  if (!cell) return h("td");
  const isRight = cell.label === cell.prediction;
  const hint = `${queries(cell.queries)} labelled ${cell.label} and predicted ${cell.prediction}: ${percent(cell.share)} of the label`;
  const count = cell.queries < 1000 ? cell.queries : `${Math.round(cell.queries / 1000)}k`;
  const properties = {
    cell,
    title: hint,
    ariaLabel: hint,
    className: isRight ? "right" : "",
    style: { "--share": cell.queries / worst },
  };
  return h("td", link(pair(cell), properties, count));
}

function markChosen() {
  for (const node of byId("picture").querySelectorAll("a")) node.ariaCurrent = String(isChosen(node.cell));
}

function picture({ picture: { labels, of, cells }, rows: [worst], model }) {
  if (!labels.length) return h("p.nothing", "No query has both a label and a prediction.");
  const at = (row, column) => cells.find((cell) => cell.label === row && cell.prediction === column);
  const which = labels.length < of ? `The ${labels.length} most confused of ${number(of)} labels. ` : "";
  if (!state.label && worst) go(pair(worst), true);
  queueMicrotask(markChosen);
  return [
    h("p.quiet", `${which}Rows are labels, and columns their predictions. Model: ${model}.`),
    h(
      "table.matrix",
      h(
        "tr",
        h("td"),
        labels.map((name) => h("th", { scope: "col", title: name }, h("span", name))),
      ),
      labels.map((row) =>
        h(
          "tr",
          h("th", { scope: "row" }, label(row)),
          labels.map((column) => square(at(row, column), worst?.queries)),
        ),
      ),
    ),
  ];
}

view(byId("picture"), () => route("confusions", { limit: 1, ...picked("held_out") }), picture);
table(byId("pairs"), {
  url: () => route("confusions", picked("held_out")),
  limit: 15,
  empty: "No label is mistaken for another.",
  isCurrent: isChosen,
  columns: [
    {
      title: "Label → prediction",
      kind: "main",
      sort: "label",
      cell: (row) => link(pair(row), label(row.label), " → ", label(row.prediction)),
    },
    figure("Queries", "queries"),
    { title: "Of label", kind: "size", sort: "-share", cell: (row) => rate(row.share, "var(--bad)") },
  ],
});
table(byId("behind"), {
  name: "templates",
  url: () => ofCell("confusions/templates"),
  empty: "No two of these queries share a template.",
  columns: () => [
    ...ofTemplates((row) => h("a", { href: href({ pattern: row.template }, "templates") }, template(row.template))),
    figure("Here", "among", "How many of its queries are in this cell"),
    coverage,
    statistics(true)[1],
  ],
});
queryTable(byId("queries"), {
  name: "queries",
  url: () => ofCell("confusions/queries"),
  limit: 25,
  empty: "No query has this label and this prediction any more.",
  columns: () => ofQueries().slice(0, 1),
});
watch(() => {
  byId("whose").hidden = !source.has_model;
  byId("cell").hidden = !state.label;
  fill(byId("cell-title"), label(state.label), h("span.quiet", " predicted as "), label(state.prediction));
  markChosen();
});
