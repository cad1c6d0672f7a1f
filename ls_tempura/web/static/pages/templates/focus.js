// The focused template, with a way up to wider templates and down to narrower ones at each position.
import { href, link, picked, state, watch } from "../../shared/address.js";
import { route } from "../../shared/api.js";
import { queryTable } from "../../shared/choosing.js";
import { coverage, hasLabels, hasPredictions, ofQueries, ofTemplates, statistics } from "../../shared/columns.js";
import { byId, fill, h } from "../../shared/dom.js";
import { columns, errorRate, figures, mix } from "../../shared/glyphs.js";
import { table } from "../../shared/table.js";
import { counted, explain, number, template, term } from "../../shared/text.js";
import { view } from "../../shared/view.js";
import { focusLink } from "./focusing.js";

const SPLITS = {
  text: "by wording",
  lemma: "by word",
  entity: "by kind",
  pos: "by class",
  determiner: "by my, the…",
  anchor: "end here",
};
const TERMS = /"(?:\\.|[^"\\])*"|(?:\\.|\{[^}]*\}|[^\s\\])+/g;

function moveName({ way, move, term: first }) {
  if (way === "up") return { anchor: "more words", edge: "drop it", determiner: "drop it" }[move] ?? first;
  return move === "edge" ? "one more" : SPLITS[move];
}

function arrow(move, { position, term: from }, best) {
  const [key, name, isUp] = [`${position}-${move.way}-${move.move}`, moveName(move), move.way === "up"];
  const hint = `${isUp ? "Widen" : "Narrow"} ${from}: ${name}. ${counted(move.count, isUp ? "sibling" : "template")}, score ${move.score.toFixed(2)}`;
  const strength = move.score / best;
  const sign = h("span.arrow", {
    className: strength > 0.6 ? "strong" : "",
    style: { "--score": strength },
    ariaHidden: "true",
  });
  const node = link(
    { move: key, neighbour: "" },
    { className: `move ${move.way}`, title: hint, ariaLabel: hint },
    sign,
    h("span", columns(move.sizes), name),
  );
  node.dataset.key = key;
  return node;
}

function markChosenMove() {
  for (const node of document.querySelectorAll(".move")) node.ariaCurrent = String(node.dataset.key === state.move);
}

function ladder({ rows }) {
  const best = Math.max(1e-9, ...rows.flatMap((row) => row.moves.map((move) => move.score)));
  const arrows = (row, way) =>
    h(
      `div.moves.${way}`,
      row.moves.filter((move) => move.way === way).map((move) => arrow(move, row, best)),
    );
  queueMicrotask(markChosenMove);
  return rows.map((row) =>
    h(
      "div.position",
      arrows(row, "up"),
      h("div.token", term(row.term), h("small", explain(row.term).meaning)),
      arrows(row, "down"),
    ),
  );
}

function summary(found) {
  const subject = () => template(found.pattern);
  return figures(
    ["Queries", number(found.coverage)],
    hasLabels() && ["Errors", errorRate(found.error_rate)],
    hasLabels() && ["Labels", mix(found.labels, found.purity, "Labels", subject)],
    hasPredictions() && ["Predictions", mix(found.predictions, found.agreement, "Predictions", subject)],
    hasLabels() && ["Flags", number(found.flags)],
    found.coverage > 0 &&
      hasLabels() && ["Test it", h("a", { href: href({ template: found.pattern }, "diagnostics") }, "Build a set")],
  );
}

/** A neighbour, with the position at which it differs marked. */
function contrasted(row) {
  const [terms, own] = [row.template, row.term].map((text) => text.match(TERMS) ?? []);
  const at = own.length ? terms.indexOf(own[0], row.position - 1) : terms.length;
  const part = (start, end) => template(terms.slice(start, end).join(" "));
  const text = [
    part(0, at),
    " ",
    own.length > 0 && h("mark.differs", part(at, at + own.length)),
    " ",
    part(at + own.length),
  ];
  return [focusLink(row.template, text), row.direction === "parent" && h("span.tag", "wider")];
}

function neighbours() {
  const [position, way, move] = state.move.split("-");
  const direction = way === "up" ? ["parent", "sibling"] : "child";
  fill(byId("neighbours-title"), way === "up" ? "The wider template, and the others under it" : "Narrower templates");
  return (
    state.pattern &&
    state.move &&
    route("traverse", { template: state.pattern, position, direction, move, stats: true })
  );
}

const examples = ({ template: pattern }) =>
  queryTable(h("div"), {
    name: "examples",
    url: () => route("match", { pattern }),
    limit: 4,
    columns: () => ofQueries(),
  });

view(byId("figures"), () => state.pattern && route("stats", picked("pattern")), summary);
view(byId("ladder"), () => state.pattern && route("positions", picked("pattern")), ladder);
table(byId("neighbours"), {
  name: "neighbours",
  url: neighbours,
  limit: 6,
  empty: "This template has no such neighbour.",
  expand: { param: "neighbour", key: (row) => row.template, draw: examples, resets: { examples_offset: "" } },
  columns: () => [...ofTemplates(contrasted, "template"), coverage, ...statistics(false)],
});
byId("neighbours-head").append(link({ move: "", neighbour: "" }, "Close"));
watch(() => {
  byId("focus").hidden = !state.pattern;
  byId("no-focus").hidden = Boolean(state.pattern);
  byId("neighbours-head").hidden = !state.move;
  markChosenMove();
});
