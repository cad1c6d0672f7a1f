// A query's dependency tree: an arc from each word to those that depend on it. Each word links to its cluster.
import { go, href } from "../../shared/address.js";
import { svg } from "../../shared/dom.js";
import { readNode } from "../../shared/glossary.js";

const [LEVEL, LETTER, PADDING, LINE] = [15, 6, 18, 15];

/** The height of each word's arc, in levels, so that it clears the arcs under it. */
function heights(words) {
  const spans = words.map(({ head }, i) => ({ i, from: Math.min(head, i), to: Math.max(head, i), height: 0 }));
  for (const span of spans.toSorted((a, b) => a.to - a.from - (b.to - b.from))) {
    const under = spans.filter(({ from, to }) => from >= span.from && to <= span.to);
    if (span.from < span.to) span.height = 1 + Math.max(...under.map(({ height }) => height));
  }
  return spans.map(({ height }) => height);
}

export function tree({ rows: words }) {
  const nodes = words.map(({ node }) => readNode(node));
  const widths = nodes.map(
    ({ word, tag, role }) => PADDING + LETTER * Math.max(1.35 * word.length, tag.length, role.length),
  );
  const edges = widths.reduce((sums, width) => [...sums, sums.at(-1) + width], [0]);
  const x = (i) => edges[i] + widths[i] / 2;
  const levels = heights(words);
  const base = LEVEL * (Math.max(0, ...levels) + 0.5);

  function arc({ head }, i) {
    const [side, top] = [Math.sign(i - head), base - LEVEL * levels[i]];
    const from = x(head) + side * Math.max(4, 14 - 3 * levels[i]);
    const line = `M${from} ${base} V${top + 6} q0 -6 ${6 * side} -6 H${x(i) - 6 * side} q${6 * side} 0 ${6 * side} 6 V${base}`;
    return head !== i && svg("path", { d: `${line} m-3 -5 l3 5 l3 -5` });
  }

  function caption({ lemma_path: path, head }, i) {
    const lines = Object.entries(nodes[i]).map(([part, text], n) =>
      svg("text", { class: part, x: x(i), y: base + 3 + LINE * (n + 1) }, text),
    );
    const anchor = svg("a", { href: href({ path }), class: head === i ? "root" : "" }, lines);
    anchor.onclick = (event) => {
      event.preventDefault();
      go({ path, word: "" });
    };
    return anchor;
  }

  return svg(
    "svg",
    { width: edges.at(-1), height: base + 3.7 * LINE, role: "group", "aria-label": "Dependency tree" },
    words.map(arc),
    words.map(caption),
  );
}
