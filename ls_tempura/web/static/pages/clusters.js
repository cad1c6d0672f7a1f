// SyntaViz's interface: sub-clusters on the left, and on the right a cluster's histograms and queries, or two clusters'.
import { go, link, notify, picked, state, watch } from "../shared/address.js";
import { route } from "../shared/api.js";
import { queryTable } from "../shared/choosing.js";
import { figure, hasLabels, hasPredictions, modelNote, ofQueries } from "../shared/columns.js";
import { byId, fill, h } from "../shared/dom.js";
import "../shared/filters.js";
import { readNode } from "../shared/glossary.js";
import { amount, errorRate, figures, histogram } from "../shared/glyphs.js";
import { table } from "../shared/table.js";
import { sendsTab } from "../shared/tabs.js";
import { marked, number } from "../shared/text.js";
import { view } from "../shared/view.js";
import { tree } from "./clusters/tree.js";

const FILTERS = ["search", "label", "prediction", "since", "until"];
const BARS = 5;
/** The value of a URL parameter for the cluster of all queries, since an empty value means no cluster. */
const TOP = " ";

const frequency = figure("Times", "frequency", "How often it was asked");
const nodesOf = (path) => path.split(" ").filter(Boolean);
const wordsOf = (path) =>
  nodesOf(path)
    .map((node) => readNode(node).word)
    .join(" › ");
const enter = (path, ...children) => link({ path: path.trim(), word: "", path_query: "" }, ...children);
const of = (path, ending = "", more = {}) => route(`clusters${ending}`, { path, ...picked(...FILTERS), ...more });

function named(node) {
  const { word, tag, role } = readNode(node);
  return [h("b", word), role && h("span.quiet", { title: node }, ` ${[tag, role].filter(Boolean).join(", ")}`)];
}

function breadcrumb() {
  const nodes = nodesOf(state.path);
  const crumb = (path, content) =>
    h("li", enter(path, { ariaCurrent: path === state.path ? "location" : null }, content));
  fill(
    byId("breadcrumb"),
    crumb("", h("b", "⌂ All queries")),
    nodes.map((node, i) => crumb(nodes.slice(0, i + 1).join(" "), named(node))),
  );
}

function summary(found, side) {
  const chart = (title, counts, share, param) =>
    h("div", h("h3", title), histogram(counts, share, { limit: BARS, param }));
  const unique = h("span", number(found.queries));
  unique.dataset.counts = `${side}-queries`;
  return [
    figures(
      ["Unique queries", unique],
      found.coverage !== found.queries && ["With repeats, as exported", number(found.coverage)],
      found.traffic !== found.coverage && ["Times asked", number(found.traffic)],
      hasLabels() && ["Errors", errorRate(found.error_rate)],
    ),
    h(
      "div.charts",
      hasLabels() && chart("Labels", found.labels, found.purity, "label"),
      hasPredictions() &&
        chart(["Predictions", h("span.quiet", ` · ${modelNote()}`)], found.predictions, found.agreement, "prediction"),
    ),
  ];
}

/** A table cell with a query, and under it the sub-clusters that it is in. */
function placed(row, path) {
  const chip = (node) => enter(`${path} ${node}`, { title: node }, readNode(node).word);
  return [marked(row.text), h("span.chips", row.subclusters.map(chip))];
}

/** Draws one side of the page, for the cluster that this URL parameter names. */
function side(node, param, isShown) {
  const url = (ending, more) => isShown() && of(state[param], ending, more);
  view(node.querySelector(".summary"), () => url("/stats"), (found) => summary(found, param));
  queryTable(node.querySelector(".queries"), {
    name: param,
    url: () => url("/queries", picked("other")), // with `other`, so that pinning draws the narrower columns
    limit: 25,
    empty: "No query of this cluster passes the filters.",
    expand: {
      param: `${param}_query`,
      key: (row) => row.id,
      draw: ({ id }) => view(h("div.tree"), () => route("clusters/tree", { id, limit: 200 }), tree),
    },
    columns: () =>
      state.other ? ofQueries().slice(0, 2) : [...ofQueries((row) => placed(row, state[param])), frequency],
  });
  watch(() => {
    node.hidden = !isShown();
    fill(node.querySelector("h2"), wordsOf(state[param]) || "All queries");
    node.querySelector(".export").href = of(state[param], "/export", { format: "csv" });
  });
}

function subcluster(row) {
  if (row.node) return enter(`${state.path} ${row.node}`, named(row.node));
  const nodes = nodesOf(row.path);
  return enter(
    row.path,
    nodes.length > 1 && h("span.quiet", `${wordsOf(nodes.slice(0, -1).join(" "))} › `),
    named(nodes.at(-1)),
  );
}

const size = {
  title: "Queries",
  kind: "size",
  sort: "-queries",
  cell: (row, { rows }) => amount(row.queries, Math.max(...rows.map((one) => one.queries))),
};

table(byId("subclusters"), {
  url: () => (state.word.trim() ? of(state.path, "/find", picked("word")) : of(state.path)),
  empty: "No cluster below this one.",
  columns: () => [{ title: state.word ? "Clusters with the word" : "Sub-cluster", kind: "main", cell: subcluster }, size],
});
table(byId("nodes"), {
  name: "nodes",
  url: () => byId("as-nodes").open && of(state.path, "/nodes"),
  limit: 10,
  columns: [{ title: "Word/tag/relation", kind: "main", cell: (row) => enter(row.path, row.path) }, size],
});
byId("as-nodes").ontoggle = () => notify();
side(byId("pinned"), "other", () => Boolean(state.other));
side(byId("cluster"), "path", () => true);

byId("pin").onclick = () => go({ other: state.path || TOP });
byId("unpin").onclick = () => go({ other: "", other_query: "" });
sendsTab(byId("send-tab"), () => ({
  cluster: nodesOf(state.path),
  filtered: FILTERS.some((name) => state[name]) && of(state.path, "/queries"),
}));
watch(() => {
  breadcrumb();
  byId("differences").href = of(state.other, "/compare", { other: state.path, format: "csv" });
  byId("pin").hidden = Boolean(state.other);
  if (byId("send-tab")) byId("send-tab").disabled = !state.path;
});
