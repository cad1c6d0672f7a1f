// Small pictures of numbers. Each comes with its number or name, so that colour is never the only cue.
import { link } from "./address.js";
import { byId, fill, h } from "./dom.js";
import { colour, label, number, percent } from "./text.js";

const SEGMENTS = 5;
const LEADING = 0.4;
const sum = (values) => values.reduce((total, value) => total + value, 0);

const bar = (share, paint) => h("span.bar", { style: { "--share": share, ...(paint && { "--colour": paint }) } });
export const amount = (count, largest) => h("span.glyph", number(count), bar(count / largest));
export const rate = (share, paint) => h("span.glyph", percent(share), share !== null && bar(share, paint));
export const errorRate = (share) => rate(share, "var(--bad)");

/** Upright bars, one for each size. */
export const columns = (sizes) =>
  h(
    "span.columns",
    sizes.map((size) => h("i", { style: { "--share": size / sizes[0] } })),
  );

/**
 * A bar of labels, under the leading one or else their number. It opens to a chart, under this title and subject.
 * `share` is the leading label's share of the queries. The counts cannot tell it, since a query may have several.
 */
export function mix(counts, share, title, subject) {
  const [names, sizes] = [Object.keys(counts).sort((a, b) => counts[b] - counts[a]), Object.values(counts)];
  if (!names.length) return h("span.quiet", "–");
  const segments = names.slice(0, SEGMENTS).map((name) => [counts[name], colour(name)]);
  if (names.length > SEGMENTS) segments.push([sum(sizes) - sum(segments.map(([size]) => size)), "var(--faint)"]);
  function open() {
    fill(byId("chart-title"), title);
    fill(byId("chart-body"), h("p", subject()), histogram(counts, share));
    byId("chart").showModal();
  }
  const hint = `${title}: ${percent(share)} ${names[0]}. Open the chart`;
  const caption = share >= LEADING ? h("span", names[0]) : h("span.quiet", `${number(names.length)} labels`);
  const stack = h(
    "span.stack",
    segments.map(([flex, background]) => h("i", { style: { flex, background } })),
  );
  return h("button.glyph.mix", { title: hint, onclick: open }, caption, stack);
}

/** A bar for each label, the longest for this `share`. With a `param`, each is a link that filters by its label. */
export function histogram(counts, share, { limit = Infinity, param } = {}) {
  const entries = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const [total, rest] = [Math.round(entries[0]?.[1] / share), entries.slice(limit)];
  const [others, isOneEach] = [h("span.quiet", `${number(rest.length)} more`), sum(Object.values(counts)) === total];
  const line = (name, count, paint) =>
    h("li", name, bar(count / total, paint), h("span", number(count)), h("span.quiet", percent(count / total)));
  const named = (name) => (param ? link({ [param]: name }, label(name)) : label(name));
  return h(
    "ul.histogram",
    entries.slice(0, limit).map(([name, count]) => line(named(name), count, colour(name))),
    rest.length > 0 &&
      (isOneEach ? line(others, sum(rest.map(([, count]) => count)), "var(--faint)") : h("li", others)),
  );
}

/** Figures side by side, from [name, value] pairs. */
export const figures = (...pairs) =>
  h(
    "dl.figures",
    pairs.filter(Boolean).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
