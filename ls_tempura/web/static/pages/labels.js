// Every label's health, the weakest first, and the mistakes or groups of the one that is chosen.
import { go, link, offerCounts, picked, state, watch } from "../shared/address.js";
import { route } from "../shared/api.js";
import { queryTable } from "../shared/choosing.js";
import { figure, hasLabels } from "../shared/columns.js";
import { byId, fill, h } from "../shared/dom.js";
import { table } from "../shared/table.js";
import { label } from "../shared/text.js";
import { view } from "../shared/view.js";
import { details, interval, MEASURES, mergeOrRename, STANDINGS, tags, withModel } from "./findings/health.js";

const choice = (row) => ({ label: row.label, show: "", other: "", group: "" });

function offerStandings({ standings, rows, current }) {
  offerCounts(byId("standings"), standings, (name) => STANDINGS[name]);
  byId("stale").hidden = current;
  if (!state.label && rows.length) go(choice(rows[0]), true);
}

function about({ rows: [row] }) {
  if (!row) return h("div.gone", h("h2", label(state.label)), h("p.lead", "No query has this label any more."));
  const heading = h("header.row", h("h2", label(row.label)), tags(row), h("span.end"), mergeOrRename(row.label));
  return [heading, details(row)];
}

/** The parameters of the list of queries, and its heading. */
function listed() {
  const named = (name) => (name ? label(name) : "another label");
  if (state.group) return [picked("label", "group"), `Group ${state.group}`];
  const [given, read] = state.show ? [state.other, state.label] : [state.label, state.other];
  return [{ label: given, read_as: read }, ["Queries of ", named(given), " that read like ", named(read)]];
}

const measure = (title, name) => ({
  title,
  hint: `${MEASURES[name]}, with a 95% interval`,
  kind: "interval",
  sort: name,
  cell: (row) => interval(row, name),
});

table(byId("health"), {
  url: () => route("health", picked("only", "q")),
  empty: () => (hasLabels() ? "No label fits. Clear the search or the filter." : "No query has a label yet."),
  isCurrent: (row) => row.label === state.label,
  onAnswer: offerStandings,
  columns: [
    {
      title: "Label, the weakest first",
      kind: "main",
      sort: "label",
      cell: (row) => [link(choice(row), label(row.label)), tags(row)],
    },
    figure("Queries", "queries"),
    measure("Recall", "recall"),
    measure("Precision", "precision"),
  ],
});
view(byId("about"), () => state.label && route("health", picked("label")), about);
watch(() => fill(byId("listed"), state.label && listed()[1]));
queryTable(byId("queries"), {
  name: "queries",
  url: () => state.label && route("health/queries", listed()[0]),
  limit: 25,
  empty: "There are none.",
  columns: withModel,
});
