// What a source is busy with, or waits for.
import { offerControls } from "./controls.js";
import { h } from "./dom.js";
import { number } from "./text.js";

/** `path` is the source's route. */
export function progress({ progress: step, needs_control, error, version, url }, path) {
  // A first analysis may also fail because the wrong control was picked.
  if (needs_control || (url && error && !version)) return offerControls(h("div"), `${path}/control`);
  if (!step) return null;
  const extent = step.total ? { max: step.total, value: step.done } : {};
  const count = step.total ? `: ${number(step.done)} of ${number(step.total)}` : "";
  return h("label.progress", h("progress", extent), step.stage + count);
}
