// The few templates that sum up the queries. The filters of the Queries panel narrow this list too.
import { link, picked, state } from "../../shared/address.js";
import { route } from "../../shared/api.js";
import { coverage, figure, ofTemplates, statistics } from "../../shared/columns.js";
import { byId, fill, h } from "../../shared/dom.js";
import { table } from "../../shared/table.js";
import { counted, percent, template } from "../../shared/text.js";
import { focusLink, QUERY_FILTERS } from "./focusing.js";

const OWN_FILTERS = [
  "search",
  "majority",
  "predicted",
  "min_coverage",
  "min_error_rate",
  "max_purity",
  "max_agreement",
];
const BY_QUERY = ["query", ...QUERY_FILTERS];

function caption({ total, cover }) {
  const active = [...OWN_FILTERS, ...BY_QUERY].filter((name) => state[name]);
  if (!active.length) return `${counted(total, "template")} for ${percent(cover)} of the queries`;
  const which = state.query
    ? "with the open query"
    : QUERY_FILTERS.some((name) => state[name])
      ? "with the queries found"
      : "found";
  return [
    `${counted(total, "template")} ${which} · `,
    link(Object.fromEntries(active.map((name) => [name, ""])), "Show all"),
  ];
}

const flagged = (row) => [
  focusLink(row.template, template(row.template)),
  row.flags > 0 && h("span.badge", { title: counted(row.flags, "flag") }, `⚑ ${row.flags}`),
];

byId("more-filters").open = OWN_FILTERS.slice(1).some((name) => state[name]);

table(byId("overview"), {
  url: () => route("templates", picked("cover", "objective", ...OWN_FILTERS, ...BY_QUERY)),
  empty: "No template of the overview fits. Cover more of the queries, or clear a filter.",
  isCurrent: (row) => row.template === state.pattern,
  onAnswer: (answer) => fill(byId("overview-caption"), caption(answer)),
  columns: ({ rows }) => [
    ...ofTemplates(flagged, "template"),
    rows[0]?.matching &&
      !state.query &&
      figure("Found", "matching", "How many of its queries pass the filters of the Queries panel"),
    coverage,
    ...statistics(true),
  ],
});
