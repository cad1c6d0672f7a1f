// One label's health: its figures, the labels that it is confused with and the groups that it would split into.
import { href, link } from "../../shared/address.js";
import { ofQueries } from "../../shared/columns.js";
import { h } from "../../shared/dom.js";
import { figures } from "../../shared/glyphs.js";
import { replaceLabel } from "../../shared/labelling.js";
import { label, number, percent, queries } from "../../shared/text.js";
import { merge, mute, split } from "./remedies.js";

const RIVALS_OF_A_FINDING = 3;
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

/** With a `kind` of finding, only what bears on it is shown, and the links lead to the Labels page. */
export function details(row, kind) {
  function listed(changes, count) {
    const all = { label: row.label, show: "", other: "", group: "", ...changes };
    return kind ? h("a", { href: href(all, "labels") }, queries(count)) : link(all, queries(count));
  }
  const rivals = (counts, show) =>
    Object.entries(counts)
      .slice(0, kind ? RIVALS_OF_A_FINDING : undefined)
      .map(([other, count]) => {
        const allow = row.muted_with.includes(other) ? h("span.quiet", "Both allowed") : mute([row.label, other]);
        const buttons = h("span.row", merge(row.label, other, "Merge into it"), allow);
        return h("li", label(other), listed({ show, other }, count), buttons);
      });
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
    kind !== "weak_label" && section("It would split into", row.groups.map(group)),
    kind !== "grab_bag" && [
      section(["Another label fits ", listed({}, row.missed), " better"], rivals(row.read_as, "")),
      section(
        ["It attracts ", listed({ show: "attracted" }, row.attracted), " of other labels"],
        rivals(row.attracts, "attracted"),
      ),
    ],
  ];
}

export const mergeOrRename = (name) =>
  h("button", { ariaLabel: `Merge or rename ${name}`, onclick: () => replaceLabel(name) }, "Merge or rename…");
