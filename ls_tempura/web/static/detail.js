// Draws the flag under review, and the queries that speak for and against it.
import { byId, element, label, marked, template } from "./parts.js";

const KINDS = { conflict: "Conflict", duplicate: "Duplicate", misfit: "Fits no label", disagreement: "Annotators disagree" };

export function showFlag(flag) {
  byId("kind").textContent = KINDS[flag.kind];
  const facts = [`Query ${flag.id}`, `score ${flag.score.toFixed(2)}`, flag.deferred && `deferred: ${flag.deferred}`];
  byId("score").textContent = facts.filter(Boolean).join(" · ");
  byId("query").textContent = flag.text;
  byId("reason").replaceChildren(...withTemplate(flag.reason, flag.template));
  byId("change").replaceChildren(fact("Labelled", flag.label), flag.suggestion && fact("Suggested", flag.suggestion));
  byId("task").hidden = true;
  byId("evidence").replaceChildren();
}

export function showEvidence(flag, evidence) {
  byId("query").replaceChildren(...marked(flag.text, evidence.marks));
  Object.assign(byId("task"), { href: evidence.url, hidden: !evidence.url });
  const votes = evidence.votes.map((vote) => ({ text: vote.annotator, label: vote.label }));
  byId("evidence").replaceChildren(
    section("Annotators", { rows: votes, total: flag.kind === "disagreement" ? votes.length : 0 }),
    section("Same form, with the suggested label", evidence.agreeing),
    section("Same form, with another label", evidence.disagreeing),
    section("Nearest in meaning", evidence.nearest),
  );
}

function fact(title, name) {
  return element("div", {}, element("dt", {}, title), element("dd", {}, label(name)));
}

function withTemplate(sentence, text) {
  if (!text) return [sentence];
  return sentence.split(`\`${text}\``).flatMap((piece, i) => (i ? [template(text), piece] : [piece]));
}

function section(title, { rows, total }) {
  if (!total) return "";
  const count = total > rows.length ? ` · ${rows.length} of ${total.toLocaleString()}` : "";
  const items = rows.map((row) => element("li", {}, element("span", { dir: "auto" }, row.text), label(row.label)));
  return element("section", {}, element("h3", {}, title, count), element("ul", {}, ...items));
}
