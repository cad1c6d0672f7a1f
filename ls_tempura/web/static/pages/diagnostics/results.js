// How a model did on a set: labels or templates against kinds of test, and the queries that changed since a run.
import { picked, state } from "../../shared/address.js";
import { route } from "../../shared/api.js";
import { figure } from "../../shared/columns.js";
import { byId, fill, h } from "../../shared/dom.js";
import { rate } from "../../shared/glyphs.js";
import { table } from "../../shared/table.js";
import { label, marked, number, percent, template } from "../../shared/text.js";

export const passRate = (share) => rate(share, share < 0.9 ? "var(--bad)" : "var(--good)");
export const titled = (word) => word[0].toUpperCase() + word.slice(1);
export const rowsOf = () => state.by || "label";

function failures(row) {
  const items = row.failures.map((failure) => h("li", failure));
  return items.length ? h("ul.pairs", items) : h("p.quiet", "Every query passes.");
}

function kindColumn({ kind, meaning, pass_rate }) {
  function cell(row) {
    if (!row.counts[kind]) return h("span.quiet", { title: "Not tested" }, "–");
    return h("span.passed", { style: { "--failed": 1 - row[kind] } }, row.counts[kind].join("/"));
  }
  return { title: titled(kind), kind: "test", sort: kind, hint: `${titled(meaning)}. ${percent(pass_rate)} pass.`, cell };
}

function columns({ by, kinds, since }) {
  const name = (row) => (by === "label" ? label(row.label) : template(row.template || "..."));
  return [
    { title: `${titled(by)}, the worst first`, kind: "main", sort: by, cell: name },
    { title: "Passed", kind: "size", sort: "-queries", cell: (row) => `${number(row.passed)}/${number(row.queries)}` },
    { title: "Rate", kind: "size", sort: "-pass_rate", cell: (row) => passRate(row.pass_rate) },
    since && { title: "Before", kind: "size", sort: "before", cell: (row) => passRate(row.before) },
    since && figure("Broken", "broken"),
    since && figure("Mended", "mended"),
    ...kinds.map(kindColumn),
  ];
}

/** The tables of the set `name`, which go blank once another is chosen. */
export function results(name) {
  const asked = (path, more) => state.name === name && route(path, { ...picked("name", "run", "against"), ...more });
  const matrix = table(h("div.by-kind"), {
    name: "results",
    url: () => asked("sets/results", { by: rowsOf() }),
    limit: 10,
    expand: { param: "test", key: (row) => `of ${row.label ?? row.template}`, draw: failures },
    onAnswer: ({ summary, since }) => fill(byId("verdict"), summary, since && ` ${since}`),
    columns,
  });
  const changes = table(h("div.changes"), {
    name: "changes",
    url: () => state.against && asked("sets/changes"),
    limit: 10,
    empty: "No query broke, and none was mended.",
    columns: [
      {
        title: "Query that changed",
        kind: "main",
        sort: "text",
        cell: (row) => [marked(row.text), h("span.tag", row.change)],
      },
      { title: "Expected", kind: "name", sort: "expected", cell: (row) => label(row.expected) },
      { title: "Before", kind: "name", sort: "before", cell: (row) => label(row.before) },
      { title: "Now", kind: "name", sort: "prediction", cell: (row) => label(row.prediction) },
    ],
  });
  return [matrix, changes];
}
