// One label's health: its figures, the labels that it is confused with and the groups that it would split into.
import { href, link } from "../../shared/address.js";
import { ofQueries } from "../../shared/columns.js";
import { h } from "../../shared/dom.js";
import { figures } from "../../shared/glyphs.js";
import { replaceLabel } from "../../shared/labelling.js";
import { label, number, percent, queries } from "../../shared/text.js";
import { merge, mute, split } from "./remedies.js";

export const STANDINGS = { weak: "Weak", grab_bag: "Grab bag", thin: "Thin" };
export const MEASURES = {
  recall: "The share of its different queries that are recognised when their own label is hidden",
  precision: "The share of the different queries that are predicted as it that have it",
};

export const tags = (row) => Object.keys(STANDINGS).map((name) => row[name] && h("span.tag", STANDINGS[name]));

/** A share with its 95% interval, in figures and as a range on a line. */
export function interval(row, measure) {
  const [share, low, high] = ["", "_low", "_high"].map((end) => row[measure + end]);
  if (share === null) return h("span.quiet", "–");
  return h(
    "span.glyph",
    h("span", percent(share), h("span.quiet", ` ${Math.round(100 * low)}–${percent(high)}`)),
    h("span.range", { style: { "--share": share, "--low": low, "--high": high } }),
  );
}

/** The columns of queries, with a note that names the predictions in the answer. */
export const withModel = ({ model }) =>
  ofQueries().map((column) => (column.note ? { ...column, note: `Model: ${model}` } : column));

/** `isHome` is true on the Labels page, where its links change the list of queries in place. */
export function details(row, isHome) {
  function listed(changes, count) {
    const all = { label: row.label, show: "", other: "", group: "", ...changes };
    return isHome ? link(all, queries(count)) : h("a", { href: href(all, "labels") }, queries(count));
  }
  const rival = (show) => (entry) => {
    const [other, count] = entry;
    const buttons = h("span.row", merge(row.label, other, "Merge into it"), mute([row.label, other]));
    return h("li", label(other), listed({ show, other }, count), buttons);
  };
  const group = (one, i) =>
    h(
      "li",
      h("div", h("b", one.name), h("p.brief", { dir: "auto" }, one.examples.join(" · "))),
      listed({ group: i + 1 }, one.queries),
      split(row.label, one),
    );
  const section = (title, items) => items.length > 0 && h("section", h("h3", title), h("ul.remedies", items));
  return [
    figures(
      ["Recall", interval(row, "recall")],
      ["Precision", interval(row, "precision")],
      ["Queries", number(row.queries)],
      ["Different texts", number(row.texts)],
    ),
    section("It would split into", row.groups.map(group)),
    section(["Another label fits ", listed({}, row.missed), " better"], Object.entries(row.read_as).map(rival(""))),
    section(
      ["It attracts ", listed({ show: "attracted" }, row.attracted), " of other labels"],
      Object.entries(row.attracts).map(rival("attracted")),
    ),
  ];
}

export const mergeOrRename = (name) =>
  h("button", { ariaLabel: `Merge or rename ${name}`, onclick: () => replaceLabel(name) }, "Merge or rename…");
