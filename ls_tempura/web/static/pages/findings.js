// What is wrong with whole groups of queries, and the remedies and queries of the finding that is chosen.
import { go, href, link, notify, offerCounts, picked, state } from "../shared/address.js";
import { route } from "../shared/api.js";
import { queryTable } from "../shared/choosing.js";
import { figure, hasLabels } from "../shared/columns.js";
import { byId, h } from "../shared/dom.js";
import { labels } from "../shared/picker.js";
import { table } from "../shared/table.js";
import { label, sentence } from "../shared/text.js";
import { view } from "../shared/view.js";
import { details, mergeOrRename, withModel } from "./findings/health.js";
import { dismiss, merge, mute, relabel, retrain } from "./findings/remedies.js";

const THIN_SHOWN = 8;
const ABOUT_ONE_LABEL = ["weak_label", "grab_bag"];
/** The finding that is shown, once it has arrived. */
let shown = null;
let listed = [];

const showFirst = () => go({ finding: listed.find(({ id }) => id !== state.finding)?.id }, true);
const leadTo = (page, changes, title) => h("a.button", { href: href(changes, page) }, title);

const isAboutModel = ({ actions }) => actions.includes("retrain");

function remedies(finding) {
  const { id, kind, ids, actions, annotator, labels: own } = finding;
  const [one, other] = own;
  const isPair = own.length === 2 && own.every((name) => labels().includes(name)); // and no sets of labels
  const offered = isAboutModel(finding) ? [] : own.slice(annotator ? 1 : 0); // an annotator's own label comes first
  return [
    isAboutModel(finding) && retrain(finding),
    actions.includes("relabel") && [offered.map((name) => relabel(ids, name)), relabel(ids)],
    actions.includes("merge") && isPair && [merge(one, other), merge(other, one)],
    actions.includes("mute") && isPair && mute(own, showFirst),
    ABOUT_ONE_LABEL.includes(kind) && mergeOrRename(one),
    dismiss(id, showFirst),
  ];
}

function links({ kind, template, labels: [one, other] }) {
  const cell = (label, prediction) =>
    leadTo("confusions", { label, prediction, held_out: "true" }, `See ${label} → ${prediction}`);
  return [
    template && leadTo("templates", { pattern: template }, "Open the template"),
    template && leadTo("diagnostics", { template }, "Build a set from it"),
    kind === "overlap" && [cell(one, other), cell(other, one)],
    kind === "thin_labels" && leadTo("labels", { only: "thin" }, "See every thin label"),
  ];
}

function about({ rows: [finding] }) {
  shown = finding;
  queueMicrotask(notify);
  if (!finding) {
    const next = h("p", h("button", { onclick: showFirst }, "Show the next"));
    const why = h("p.lead", "It was dismissed or muted, or the labels have changed.");
    return h("div.gone", h("h2", "This finding no longer holds"), why, next);
  }
  const thin = (name) => h("li", label(name), h("span"), mergeOrRename(name));
  return [
    h("h2", finding.title),
    h("p.lead", sentence(finding.summary)),
    h("p.quiet", finding.remedy),
    h("p.row", remedies(finding)),
    h("p.row", links(finding)),
    finding.kind === "thin_labels" && h("ul.remedies", finding.labels.slice(0, THIN_SHOWN).map(thin)),
  ];
}

function offerKinds({ kinds, titles, rows, current }) {
  offerCounts(byId("kinds"), kinds, (kind) => titles[kind]);
  byId("stale").hidden = current;
  listed = rows;
  if (!state.finding && rows.length) go({ finding: rows[0].id }, true);
}

function whyNone() {
  if (state.kind || state.q) return "No finding fits. Clear the search or the kind.";
  if (!hasLabels()) return "No group of queries stands out. Most findings are about labels, and no query has one yet.";
  return "No finding is open. The Labels view ranks every label all the same, and History lists what was dismissed.";
}

const isShown = () => shown?.id === state.finding;

table(byId("findings"), {
  url: () => route("findings", picked("kind", "q")),
  limit: 25,
  empty: whyNone,
  isCurrent: (row) => row.id === state.finding,
  onAnswer: offerKinds,
  columns: [
    {
      title: "Finding, the most important first",
      kind: "main",
      cell: (row) => link({ finding: row.id }, h("b", row.title), h("p.brief", sentence(row.summary))),
    },
    figure("Queries", "queries"),
  ],
});
view(byId("about"), () => state.finding && route("findings", { id: state.finding }), about);
view(
  byId("details"),
  () => isShown() && ABOUT_ONE_LABEL.includes(shown.kind) && route("health", { label: shown.labels[0], finding: shown.id }),
  ({ rows: [row] }) => row && details(row, shown?.kind),
);
queryTable(byId("queries"), {
  name: "queries",
  url: () => isShown() && route("findings/queries", { finding: shown.id, held_out: !isAboutModel(shown) }),
  limit: 25,
  empty: "Its queries are gone.",
  columns: withModel,
});
