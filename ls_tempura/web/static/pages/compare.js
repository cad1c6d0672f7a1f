// How two sources, or two parts of one, differ.
import { go, href, offerCounts, picked, state, watchParameters } from "../shared/address.js";
import { get, repeat, route } from "../shared/api.js";
import { example, figure } from "../shared/columns.js";
import { byId, fill, h } from "../shared/dom.js";
import "../shared/source.js";
import { table } from "../shared/table.js";
import { number, queries, sentence } from "../shared/text.js";
import { refresh } from "../shared/view.js";

const SIDES = ["first", "other", "second"];
const KINDS = {
  only_first: "Only in the first",
  only_second: "Only in the second",
  share: "Share differs",
  label: "Label differs",
  leak: "Leak",
  near_leak: "Near leak",
};
const form = byId("sides");
const isAsked = () => SIDES.some((name) => state[name]);

/** Links a difference's template to a source that has it. */
function difference({ template, summary, first }) {
  const page = state.other && !first ? `../${encodeURIComponent(state.other)}/templates` : "templates";
  return template ? h("a", { href: href({ pattern: template }, page) }, sentence(summary)) : sentence(summary);
}

form.onsubmit = (event) => {
  event.preventDefault();
  go({ ...Object.fromEntries(new FormData(form)), kind: "" });
};
watchParameters(SIDES, () => {
  for (const name of SIDES) form.elements[name].value = state[name];
  byId("unasked").hidden = isAsked();
  byId("result").hidden = !isAsked();
});
// The page hears of its own source's changes in any case.
let otherWas = null;
repeat(async () => {
  if (!state.other) return;
  const { version, error } = await get(`../${encodeURIComponent(state.other)}`).catch(() => ({}));
  if (otherWas !== (otherWas = JSON.stringify([state.other, version, error]))) refresh();
});
table(byId("differences"), {
  url: () => isAsked() && route("compare", picked(...SIDES, "kind")),
  empty: () =>
    state.kind
      ? "No difference is of this kind. Choose “Any kind” to see the others."
      : "No difference is statistically significant, and no query leaks from the first into the second.",
  onAnswer: ({ sizes, kinds, outdated }) => {
    fill(byId("outdated"), outdated).hidden = !outdated;
    fill(byId("sizes"), `${queries(sizes[0])} against ${number(sizes[1])}`);
    offerCounts(byId("kinds"), kinds, (kind) => KINDS[kind]);
  },
  columns: [
    { title: "Kind", kind: "spread", sort: "kind", cell: (row) => h("span.tag", KINDS[row.kind]) },
    { title: "Difference", kind: "main", cell: (row) => [difference(row), row.example && example(row)] },
    figure("First", "first", "Its queries in the first"),
    figure("Second", "second", "Its queries in the second"),
  ],
});
