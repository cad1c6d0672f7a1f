// Draws the flag under review, and the queries that speak for and against it.
import { href } from "../../shared/address.js";
import { byId, fill, h } from "../../shared/dom.js";
import { figures } from "../../shared/glyphs.js";
import { label, marked, number, sentence } from "../../shared/text.js";

export const KINDS = {
  conflict: "Conflict",
  duplicate: "Duplicate",
  misfit: "Fits no label",
  disagreement: "Annotators disagree",
};

const MEMBERS = 50;

/** The labels that a duplicate's queries have. */
export const sides = (flag) =>
  flag?.kind === "duplicate" ? [...new Set((flag.members ?? []).map((one) => one.label))].sort() : [];

/** `settle` gives all the queries of a duplicate one label. */
export function showFlag(flag, settle) {
  const side = (name, at) =>
    h("button", { onclick: (event) => settle(name, event) }, "All are", label(name), at < 9 && h("kbd", at + 1));
  fill(byId("sides"), sides(flag).map(side));
  const facts = [`Query ${flag.id}`, `score ${flag.score.toFixed(2)}`, flag.deferred && `deferred: ${flag.deferred}`];
  fill(byId("kind"), KINDS[flag.kind] ?? "Not flagged");
  fill(byId("score"), facts.filter(Boolean).join(" · "));
  fill(byId("query"), flag.text);
  fill(
    byId("reason"),
    sentence(flag.reason),
    " ",
    flag.template && h("a", { href: href({ pattern: flag.template }, "templates") }, "Explore it"),
  );
  fill(
    byId("change"),
    figures(["Labelled", label(flag.label)], flag.suggestion && ["Suggested", label(flag.suggestion)]),
  );
  fill(byId("evidence"));
  byId("task").hidden = true;
}

export function showEvidence(flag, evidence) {
  const alike = Map.groupBy(flag.members ?? [], (one) => JSON.stringify([one.text, one.label]));
  const members = [...alike.values()].map(([one, ...more]) =>
    more.length ? { ...one, text: `${one.text} (${number(more.length + 1)} times)` } : one,
  );
  const listed = [...(flag.members ?? []), ...evidence.agreeing.rows, ...evidence.disagreeing.rows];
  const shown = new Set(listed.map(({ id }) => id));
  const unseen = (list) => {
    const rows = list.rows.filter(({ id }) => !shown.has(id) && shown.add(id));
    return { rows, total: rows.length };
  };
  const votes = evidence.votes.map((vote) => ({ text: vote.annotator, label: vote.label }));
  fill(byId("query"), marked(flag.text, evidence.marks));
  Object.assign(byId("task"), { href: evidence.url, hidden: !evidence.url });
  fill(
    byId("evidence"),
    flag.members?.length > 1 && section("Your answer covers", { rows: members.slice(0, MEMBERS), total: members.length }),
    flag.kind === "disagreement" && section("Annotators", { rows: votes, total: votes.length }),
    section("Same form, with the suggested label", evidence.agreeing),
    section("Same form, with another label", evidence.disagreeing),
    section("Nearest with the given label", unseen(evidence.with_label)),
    !evidence.agreeing.total && section("Nearest with the suggested label", unseen(evidence.with_suggestion)),
    section("Others nearby", unseen(evidence.nearest)),
  );
}

function section(title, { rows, total }) {
  const count = total > rows.length && ` · ${rows.length} of ${number(total)}`;
  return (
    total > 0 &&
    h(
      "section",
      h("h3", title, count),
      h(
        "ul.pairs",
        rows.map((row) => h("li", marked(row.text), label(row.label))),
      ),
    )
  );
}
