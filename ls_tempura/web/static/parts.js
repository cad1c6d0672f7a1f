// The pieces that pages are drawn from. Strings only ever become text nodes, never markup.

const PARTS_OF_SPEECH = /^\$(ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|SCONJ|SYM|VERB|X)$/;

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** A label's name, beside a colour that depends on the name alone. */
export function label(name) {
  const node = element("span", { className: name ? "label" : "label none" }, name || "no label");
  node.style.setProperty("--hue", [...name].reduce((hue, char) => (hue * 31 + char.codePointAt(0)) % 359, 7));
  return node;
}

function slotClass(slot) {
  if (PARTS_OF_SPEECH.test(slot)) return "slot pos";
  return slot === slot.toUpperCase() ? "slot entity" : "slot lemma";
}

export function template(text) {
  const pieces = text.split(/((?<!\\)\$\p{L}[^\s"()|{]*)/u);
  return element("code", {}, ...pieces.map((piece, i) => (i % 2 ? element("span", { className: slotClass(piece) }, piece) : piece)));
}

/** A query with its slots marked. The server counts code points, where JavaScript counts UTF-16 units. */
export function marked(text, marks) {
  const chars = [...text];
  const pieces = [];
  let at = 0;
  for (const { start, end, slot } of marks) {
    const words = chars.slice(start, end).join("");
    pieces.push(chars.slice(at, start).join(""), element("mark", { className: slotClass(slot), title: slot }, words));
    at = end;
  }
  return [...pieces, chars.slice(at).join("")];
}
