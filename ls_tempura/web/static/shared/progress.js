import { h } from "./dom.js";
import { number } from "./text.js";

/** How far a source's analysis has come, if one is under way. */
export function progress({ progress: step }) {
  if (!step) return null;
  const extent = step.total ? { max: step.total, value: step.done } : {};
  const count = step.total ? `: ${number(step.done)} of ${number(step.total)}` : "";
  return h("label.progress", h("progress", extent), step.stage + count);
}
