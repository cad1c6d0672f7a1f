// The three ways to get a set: build one, upload one, or fetch one that people checked in Label Studio.
import { go, state } from "../../shared/address.js";
import { post } from "../../shared/api.js";
import { byId, fill, h, onSubmit } from "../../shared/dom.js";
import { SLOT, explain, term } from "../../shared/text.js";
import { refresh } from "../../shared/view.js";

const form = byId("build").querySelector("form");
const slotsOf = (pattern) => [...new Set(pattern.match(SLOT))];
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

/** A field for each slot of the template, which keeps what was typed in it. */
function offerSlots() {
  const [typed, slots] = [new FormData(form), slotsOf(form.elements.template.value)];
  const words = (name) =>
    h("input", { name, value: typed.get(name) ?? "", placeholder: "Comma-separated words. Leave empty to use the data's" });
  fill(
    byId("fillers"),
    slots.map((slot) => h("label", h("span", term(slot), h("span.quiet", ` ${explain(slot).meaning}`)), words(slot))),
  );
  fill(
    form.elements.vary,
    h("option", { value: "" }, "Every slot"),
    slots.map((slot) => h("option", slot)),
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
  return post("sets", {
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
offerSlots();
if (state.template) byId("build").showModal();

onSubmit(form, build);
onSubmit(byId("upload").querySelector("form"), (given) => post("sets/upload", given).then(show));
onSubmit(byId("fetch").querySelector("form"), (given) =>
  post("sets/fetch", { name: given.get("name"), project: +given.get("project") }).then(show),
);
