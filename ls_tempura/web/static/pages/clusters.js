// SyntaViz's interface: sub-clusters on the left, and on the right a cluster's histograms and queries, or two clusters'.
import { go, link, offer, picked, state, watch } from "../shared/address.js";
import { get, route } from "../shared/api.js";
import { queryTable } from "../shared/choosing.js";
import { figure, hasLabels, hasPredictions, modelNote, ofQueries } from "../shared/columns.js";
import { byId, fill, h } from "../shared/dom.js";
import { readNode } from "../shared/glossary.js";
import { amount, errorRate, figures, histogram } from "../shared/glyphs.js";
import { watchLabels } from "../shared/picker.js";
import { source } from "../shared/source.js";
import { table } from "../shared/table.js";
import { sendsTab } from "../shared/tabs.js";
import { marked, number } from "../shared/text.js";
import { view } from "../shared/view.js";
import { tree } from "./clusters/tree.js";

const FILTERS = ["label", "prediction", "since", "until"];
const BARS = 5;
/** The value of a URL parameter for the cluster of all queries, since an empty value means no cluster. */
const TOP = " ";

const frequency = figure("Times", "frequency", "How often it was asked");
const nodesOf = (path) => path.split(" ").filter(Boolean);
const wordsOf = (path) =>
  nodesOf(path)
    .map((node) => readNode(node).word)
    .join(" › ");
const enter = (path, ...children) => link({ path: path.trim(), word: "" }, ...children);
const of = (path, ending = "", more = {}) => route(`clusters${ending}`, { path, ...picked(...FILTERS), ...more });

function named(node) {
  const { word, tag, role } = readNode(node);
  return [h("b", word), " ", h("span.quiet", { title: node }, [tag, role].filter(Boolean).join(", "))];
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

function summary(found) {
  const chart = (title, counts, param) => h("div", h("h3", title), histogram(counts, { limit: BARS, param }));
  return [
    figures(
      ["Unique queries", number(found.queries)],
      ["Times asked", number(found.traffic)],
      hasLabels() && ["Errors", errorRate(found.error_rate)],
    ),
    h(
      "div.charts",
      hasLabels() && chart("Labels", found.labels, "label"),
      hasPredictions() &&
        chart(
          ["Predictions", h("span.quiet", ` · ${modelNote()}`)],
          found.predictions,
          source.has_model && "prediction",
        ),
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
  view(node.querySelector(".summary"), () => url("/stats"), summary);
  queryTable(node.querySelector(".queries"), {
    name: param,
    url: () => url("/queries", picked("q", "other")), // with `other`, so that pinning draws the narrower columns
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
    node.querySelector(".export").href = of(state[param], "/export", { ...picked("q"), format: "csv" });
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

table(byId("subclusters"), {
  url: () => (state.word.trim() ? of(state.path, "/find", picked("word")) : of(state.path)),
  empty: "No cluster below this one.",
  columns: ({ rows }) => [
    { title: state.word ? "Clusters with the word" : "Sub-cluster", kind: "main", cell: subcluster },
    {
      title: "Queries",
      kind: "size",
      sort: "-queries",
      cell: (row) => amount(row.queries, Math.max(...rows.map((one) => one.queries))),
    },
  ],
});
side(byId("pinned"), "other", () => Boolean(state.other));
side(byId("cluster"), "path", () => true);

byId("pin").onclick = () => go({ other: state.path || TOP });
byId("unpin").onclick = () => go({ other: "", other_query: "" });
sendsTab(byId("send-tab"), () => ({ cluster: nodesOf(state.path) }), ["q", ...FILTERS]);
watch(() => {
  breadcrumb();
  byId("differences").href = of(state.other, "/compare", { other: state.path, format: "csv" });
  byId("pin").hidden = Boolean(state.other);
  if (byId("send-tab")) byId("send-tab").disabled = !state.path;
});

function offerNames(param, counts) {
  const select = document.querySelector(`[data-param=${param}]`);
  const choices = Object.keys(counts).map((name) => [name, name]);
  offer(select, choices.sort());
  select.hidden = select.length === 1;
}

watchLabels(async () => {
  const { labels, predictions } = await get("clusters/stats");
  offerNames("label", labels);
  offerNames("prediction", source.has_model ? predictions : {});
});
