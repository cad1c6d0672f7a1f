// What is wrong with whole groups of queries, and the queries of the finding that is chosen.
import { go, href, link, offerCounts, picked, state } from "../shared/address.js";
import { route } from "../shared/api.js";
import { queryTable } from "../shared/choosing.js";
import { figure, hasLabels, ofQueries } from "../shared/columns.js";
import { byId, h } from "../shared/dom.js";
import { table } from "../shared/table.js";
import { sentence } from "../shared/text.js";
import { view } from "../shared/view.js";

function about({ rows: [finding] }) {
  if (!finding) return null;
  const [label, prediction] = finding.labels;
  const button = (page, changes, title) => h("a.button", { href: href(changes, page) }, title);
  return [
    h("h2", finding.title),
    h("p.lead", sentence(finding.summary)),
    h("p.quiet", finding.remedy),
    h(
      "p.row",
      finding.template && button("templates", { pattern: finding.template }, "Open the template"),
      finding.template && button("diagnostics", { template: finding.template }, "Build a set from it"),
      finding.kind === "overlap" && button("confusions", { label, prediction }, "See the confusion"),
    ),
  ];
}

function offerKinds({ kinds, titles, rows }) {
  offerCounts(byId("kinds"), kinds, (kind) => titles[kind]);
  if (!state.finding && rows.length) go({ finding: rows[0].id }, true);
}

function whyNone() {
  if (state.kind || state.q) return "No finding fits. Clear the search or the kind.";
  if (!hasLabels()) return "No group of queries stands out. Most findings are about labels, and no query has one yet.";
  return "No group of queries stands out. A finding must be statistically significant, so a small or tidy source has few.";
}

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
queryTable(byId("queries"), {
  name: "queries",
  url: () => state.finding && route("findings/queries", picked("finding")),
  limit: 25,
  empty: "Its queries are gone.",
  columns: () => ofQueries(),
});
