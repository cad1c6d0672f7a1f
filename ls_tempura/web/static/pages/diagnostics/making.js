// The three ways to get a set: build one, upload one, or fetch one that people checked in Label Studio.
import { go, state } from "../../shared/address.js";
import { post } from "../../shared/api.js";
import { byId, fill, h, onSubmit } from "../../shared/dom.js";
import { explain, term } from "../../shared/text.js";
import { refresh } from "../../shared/view.js";
import { watched } from "./watching.js";

const form = byId("build").querySelector("form");
const typed = new Map();
const SLOT_NAME = /(?<![^\s(|"}])\$(-PRON-|\p{L}[\p{L}\p{N}_]*)/gu;

/** The names of a pattern's slots. Those of a repeated one are numbered: "$GPE#2". */
function slotsOf(pattern) {
  const slots = pattern.match(SLOT_NAME) ?? [];
  const alike = (slot, some) => some.filter((other) => other.replaceAll("-", "") === slot.replaceAll("-", "")).length;
  return slots.map((slot, i) => (alike(slot, slots) > 1 ? `${slot}#${alike(slot, slots.slice(0, i + 1))}` : slot));
}

const wordsOf = (text) =>
  text
    .split(",")
    .map((word) => word.trim())
    .filter(Boolean);

export const choose = (name) => ({ name, run: "", against: "", test: "", template: "" });

function show({ name }) {
  go(choose(name));
  refresh();
}

/** A field for each slot of the template. What was typed for a slot outlasts the editing of the template. */
function offerSlots() {
  const [slots, { vary }] = [slotsOf(form.elements.template.value), form.elements];
  const varied = vary.value;
  const words = (name) =>
    h("input", {
      name,
      value: typed.get(name) ?? typed.get(name.replace(/#1$/, "")) ?? "",
      placeholder: "Comma-separated words. Leave empty to use the data's",
      oninput: ({ target }) => typed.set(name, target.value),
    });
  const meaning = (slot) => h("span.quiet", ` ${explain(slot.split("#")[0]).meaning}`);
  fill(
    byId("fillers"),
    slots.map((slot) => h("label", h("span", term(slot), meaning(slot)), words(slot))),
  );
  fill(
    vary,
    h("option", { value: "" }, "Every slot"),
    slots.map((slot) => h("option", { selected: slot === varied }, slot)),
  );
  byId("own-test").hidden = !form.elements.template.value.trim();
}

function build(given) {
  const { name, template, kind, expected, vary, yaml, size, per_template, seed } = Object.fromEntries(given);
  const fillers = slotsOf(template).map((slot) => [slot, wordsOf(given.get(slot))]);
  const test = {
    template,
    kind,
    expected,
    vary,
    fill: Object.fromEntries(fillers.filter(([, words]) => words.length)),
  };
  return watched(form, "sets", {
    name,
    yaml,
    tests: template.trim() ? [test] : [],
    size: +size,
    per_template: +per_template,
    seed: +seed,
  }).then(show);
}

form.elements.template.oninput = offerSlots;
form.elements.template.value = state.template;
form.elements.name.value = state.template;
offerSlots();
if (state.template) byId("build").showModal();

onSubmit(form, build);
onSubmit(byId("upload").querySelector("form"), (given) => post("sets/upload", given).then(show));
onSubmit(byId("fetch").querySelector("form"), (given) =>
  post("sets/fetch", { name: given.get("name"), project: +given.get("project") }).then(show),
);
