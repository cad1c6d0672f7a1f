// What a source is busy with, or waits for.
import { route, send } from "./api.js";
import { h } from "./dom.js";
import { number } from "./text.js";
import { complain } from "./toast.js";
import { view } from "./view.js";

/** `path` is the source's route. */
export function progress({ progress: step, needs_control }, path) {
  if (needs_control) return controlPicker(`${path}/control`);
  if (!step) return null;
  const extent = step.total ? { max: step.total, value: step.done } : {};
  const count = step.total ? `: ${number(step.done)} of ${number(step.total)}` : "";
  return h("label.progress", h("progress", extent), step.stage + count);
}

function controlPicker(path) {
  const choice = (control) => h("button", { onclick: () => send("PUT", path, { control }).catch(complain) }, control);
  return view(
    h("div.row"),
    () => route(path),
    ({ controls }) => ["The project has several controls. Take the labels from", controls.map(choice)],
  );
}
