// How labels, templates, queries and numbers are written.
import { h } from "./dom.js";
import { ENTITIES, PARTS_OF_SPEECH } from "./glossary.js";

export const number = (value) => value.toLocaleString("en");
/** Only all reads 100%. */
export const percent = (share) => (share === null ? "–" : `${share > 0.99 && share < 1 ? 99 : Math.round(100 * share)}%`);
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const queries = (count) => counted(count, "query", "queries");
export const moment = (iso) => new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** A colour that depends on the label's name alone. */
export function colour(name) {
  const hash = [...name].reduce((sum, char) => Math.imul(sum ^ char.codePointAt(0), 16777619) >>> 0, 2166136261);
  return `oklch(${0.6 + 0.08 * ((hash >>> 20) % 3)} 0.13 ${hash % 360})`;
}

export function label(name) {
  if (!name) return h("span.label.none", "none");
  return h("span.label", { title: name, style: { "--colour": colour(name) } }, name);
}

/** Which of the four forms a term has, and what it stands for. */
export function explain(term) {
  const name = term.match(/^\$([^\d{][^{]*)/)?.[1].replace("-PRON-", "PRON");
  if (term === "...") return { form: "gap", meaning: "any words" };
  if (!name) return { form: "text", meaning: term.startsWith("(") ? "one of these" : "as written" };
  if (Object.hasOwn(PARTS_OF_SPEECH, name)) return { form: "pos", meaning: `any ${PARTS_OF_SPEECH[name]}` };
  if (name !== name.toUpperCase()) return { form: "lemma", meaning: `any form of “${name}”` };
  return { form: "entity", meaning: `any ${ENTITIES[name] ?? name.toLowerCase()}` };
}

export function term(text) {
  const { form, meaning } = explain(text);
  return h(`span.term.${form}`, form === "text" ? {} : { title: meaning }, text);
}

/** A slot in a pattern's text. */
export const SLOT = /(?<!\\)\$[\p{L}-][^\s"()|{]*/gu;
const SLOT_OR_GAP = new RegExp(`(${SLOT.source}|${/(?<!\S)\.\.\.(?!\S)/.source})`, "u");

export function template(text) {
  const pieces = text.split(SLOT_OR_GAP);
  return h(
    "span.template",
    pieces.map((piece, i) => (i % 2 ? term(piece) : piece)),
  );
}

/** "$VERB: play, hear; $NOUN: jazz", with its slots coloured. */
export const slotWords = (text) =>
  text.split(/(?<=^|; )(\$\S+)(?=: )/).map((piece, i) => (i % 2 ? term(piece) : piece));

/** A sentence of the server's, whose templates stand between backticks. */
export const sentence = (text) =>
  text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? h("code", template(piece)) : piece));

/** A query with its slots marked. The server counts code points, where JavaScript counts UTF-16 units. */
export function marked(text, marks = []) {
  const chars = [...text];
  const cut = (start, end) => chars.slice(start, end).join("");
  const pieces = marks.map(({ start, end, slot }, i) => {
    const { form, meaning } = explain(slot);
    return [
      cut(marks[i - 1]?.end ?? 0, start),
      h(`mark.term.${form}`, { title: `${slot}: ${meaning}` }, cut(start, end)),
    ];
  });
  return h("span", { dir: "auto" }, pieces, cut(marks.at(-1)?.end ?? 0));
}
